"""From what a user calls a model to its predictor. This is the one place that knows the kinds."""

import msgspec

from ner_core import storage
from ner_core.model import manifest
from ner_core.predictors.predictor import Predictor
from ner_core.text.profile import TextProfile


class ModelSpec(msgspec.Struct, frozen=True):
    """A reference to a model, small enough to send to workers. Only `load` imports anything heavy."""

    name: str

    def absolute(self) -> "ModelSpec":
        """The same model, named so that any process and working folder finds it."""
        return ModelSpec(storage.absolute(self.name))

    def locations(self) -> list[str]:
        """The paths and URIs that a worker has to reach to load it."""
        return [storage.absolute(self.name)]

    def identity(self) -> str:
        """The identity that its predictor will have. Raises InputError if it is missing or damaged."""
        return manifest.verify(self.name)

    def training_profile(self) -> TextProfile:
        """The profile of the text that it was chosen on, or an empty one if that is unknown."""
        return manifest.read(self.name).metrics.dev_profile

    def load(self, device: str = "cpu") -> Predictor:
        """Its predictor, on `"cpu"` or a CUDA device."""
        from ner_core.model.model import Model
        from ner_core.predictors.fast import FastPredictor

        return FastPredictor(Model.load(self.name), device)
