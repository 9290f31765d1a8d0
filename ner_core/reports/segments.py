"""A text cut at the edges of its entities, ready to be highlighted."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ner_core.entities import Entity


class Segment(NamedTuple):
    text: str
    label: str | None = None  # None between entities
    score: float = 0.0


def stretches_of(text: str, entities: Iterable[Entity]) -> Iterator[Segment]:
    end = 0
    for entity in entities:
        yield Segment(text[end : entity.start])
        yield Segment(entity.text, entity.label, entity.score)
        end = entity.end
    yield Segment(text[end:])
