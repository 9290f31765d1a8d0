"""Entities: one as a Python object, many as arrays, and their Arrow type."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

ENTITY_TYPE = pa.struct(
    [
        ("start", pa.int64()),
        ("end", pa.int64()),
        ("label", pa.string()),
        ("text", pa.string()),
        ("score", pa.float64()),
        ("id", pa.string()),
    ]
)


@dataclass(frozen=True, slots=True)
class Entity:
    """A named entity. `start` and `end` count code points, so `text[start:end] == entity.text`."""

    start: int
    end: int
    label: str
    text: str
    score: float
    id: str | None = None  # of the rule that found it, if that has one


class _Draft:
    """An entity that is not yet frozen."""

    __slots__ = Entity.__slots__


def make_entities(*fields: Iterable[object]) -> list[Entity]:
    """`map(Entity, *fields)`. A frozen class's own constructor takes several times as long."""
    entities = []
    for values in zip(*fields, strict=False):
        entity: Any = _Draft()
        entity.start, entity.end, entity.label, entity.text, entity.score, entity.id = values
        entity.__class__ = Entity
        entities.append(entity)
    return entities


class SpanArrays(NamedTuple):
    """Entities as ranges, one array per field. They count tokens through a batch, unless stated otherwise."""

    starts: np.ndarray
    ends: np.ndarray  # exclusive
    labels: np.ndarray  # indices into the model's labels
    scores: np.ndarray

    @staticmethod
    def join(parts: "Iterable[SpanArrays]") -> "SpanArrays":
        """The spans of all the parts, of which there is at least one."""
        return SpanArrays(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, index: np.ndarray) -> "SpanArrays":
        """The spans that an index array or a mask selects."""
        return SpanArrays(*(column[index] for column in self))

    def shifted(self, shifts: np.ndarray) -> "SpanArrays":
        return self._replace(starts=self.starts + shifts, ends=self.ends + shifts)

    def in_tokens(self, token_starts: np.ndarray) -> "SpanArrays":
        """Spans of characters as spans of tokens. Each takes every token that it touches and that is free."""
        ends = np.searchsorted(token_starts, self.ends)
        starts = np.maximum(np.searchsorted(token_starts, self.starts, "right") - 1, np.append(0, ends)[:-1])
        return self._replace(starts=starts, ends=ends).take(starts < ends)
