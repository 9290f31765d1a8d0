"""The protocol that tagging, evaluating and annotating are written against."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from ner_core.entities import ENTITY_TYPE, Entity, SpanArrays
from ner_core.text.encoded import Sentences
from ner_core.text.profile import TextProfile
from ner_core.text.settings import TextSettings

if TYPE_CHECKING:
    from ner_core.model.model import Model


class ModelInfo(NamedTuple):
    """What is known of a predictor without loading it."""

    identity: str
    labels: list[str]  # empty if only running it shows them
    training_profile: TextProfile = TextProfile()  # of the text that it was chosen on, if known
    rules: str | None = None  # a hash of the content of its rules, which `identity` covers too


@dataclass
class Predictions:
    """The entities of a batch of texts, in order of text and position."""

    columns: Sequence[Sequence[Any]]  # one per field of `Entity`
    offsets: np.ndarray  # [texts + 1]: where each text's entities start
    sentences: Sentences  # the texts, tokenised

    def to_entities(self) -> list[list[Entity]]:
        """A list of `Entity` per text."""
        entities = list(map(Entity, *self.columns))
        return [entities[start:end] for start, end in pairwise(self.offsets.tolist())]

    def to_arrow(self) -> pa.ListArray:
        """A list of `ENTITY_TYPE` per text."""
        fields = list(ENTITY_TYPE)
        arrays = [pa.array(column, field.type) for column, field in zip(self.columns, fields, strict=True)]
        entities = pa.StructArray.from_arrays(arrays, fields=fields)
        return pa.ListArray.from_arrays(self.offsets.astype(np.int32), entities)


class Predictor(Protocol):
    """Finds entities. Callers pass some hundred kilobytes at a time, which bounds its memory."""

    identity: str  # a hash of all that decides its predictions
    labels: list[str]
    text: TextSettings  # what it takes for a token

    @property
    def model(self) -> "Model | None":
        """Its network and training history, if Tagmill trained it."""

    def predict(self, texts: Sequence[str], min_score: float = 0.0) -> Predictions:
        """The entities of raw texts, without those that score below `min_score`."""

    def predict_tokens(self, sentences: Sequence[Sequence[str]], with_scores: bool = True) -> SpanArrays:
        """The entities of tokenised sentences. Without scores it may be faster."""

    def profile(self, sentences: Sentences) -> TextProfile:
        """Counts of the tokens, and of those that the predictor does not know."""
