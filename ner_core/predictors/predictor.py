"""The protocol that tagging, evaluating and annotating are written against."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from ner_core.entities import ENTITY_TYPE, ENTITY_WITH_ID_TYPE, Entity, LinkedEntity, SpanArrays
from ner_core.text.encoded import Sentences
from ner_core.text.profile import TextProfile
from ner_core.text.settings import TextSettings

if TYPE_CHECKING:
    from ner_core.model.model import Model
    from ner_core.text.tokeniser import Tokens


class ModelInfo(NamedTuple):
    """What is known of a predictor without loading it."""

    identity: str
    labels: list[str]  # empty if only running it shows them
    training_profile: TextProfile = TextProfile()  # of the text that it was chosen on, if known
    rules: str | None = None  # a hash of the content of its rules, which `identity` covers too


@dataclass
class Predictions:
    """The entities of a batch of texts, in order of text and position."""

    columns: Sequence[Sequence[Any]]  # one per field of `Entity` and, only with rules, one of ids
    offsets: np.ndarray  # [texts + 1]: where each text's entities start
    sentences: Sentences  # the texts, tokenised
    tokens: "Tokens | None" = None  # their offsets, if they are the predictor's own

    @property
    def has_ids(self) -> bool:
        return len(self.columns) > len(ENTITY_TYPE)

    def to_entities(self) -> list[list[Entity]]:
        """A list of `Entity` per text."""
        entities = list(map(_entity if self.has_ids else Entity, *self.columns))
        return [entities[start:end] for start, end in pairwise(self.offsets.tolist())]

    def to_arrow(self) -> pa.ListArray:
        """A list of `ENTITY_TYPE` per text or, with rules, of `ENTITY_WITH_ID_TYPE`."""
        fields = list(ENTITY_WITH_ID_TYPE if self.has_ids else ENTITY_TYPE)
        arrays = [pa.array(column, field.type) for column, field in zip(self.columns, fields, strict=True)]
        entities = pa.StructArray.from_arrays(arrays, fields=fields)
        return pa.ListArray.from_arrays(self.offsets.astype(np.int32), entities)


def _entity(start: int, end: int, label: str, text: str, score: float, id_: str | None) -> Entity:
    """A plain `Entity` if there is no id, so that it equals what the model gives without rules."""
    if id_ is None:
        return Entity(start, end, label, text, score)
    return LinkedEntity(start, end, label, text, score, id_)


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
