"""How unsure a student is of each passage. The teacher labels the worst, and the student's best are free."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from math import sqrt
from typing import NamedTuple

import regex

from tagmill import Tagger

from ..texts import Labelled, Span, passages
from .conventions import NAME_TYPES
from .recorded import Place
from .sources import Document

_WORTH = {  # of a source's passages, by the start of its name, where the others' have 1
    "wikinews": 1.5,
    "wikipedia_current_events": 1.5,
    "world_factbook": 0.6,
}
_INNER_CAPITALISED = regex.compile(r"(?<=[\p{L},] )\p{Lu}\p{L}+")
_MAX_DOUBT = 2  # more is the mark of a list or of broken text
_FIXED_CHARACTERS = 80  # what a passage costs the teacher beside its length


class Guess(NamedTuple):
    """A passage as the student labels it."""

    source: str
    place: Place
    labelled: Labelled
    doubts: dict[str, float]  # for each phrase, about the chance that it is labelled wrongly

    @property
    def doubt(self) -> float:
        """About the number of mistakes to expect."""
        return sum(self.doubts.values())


def guesses(student: Tagger, documents: Sequence[Document]) -> Iterator[Guess]:
    """Each distinct passage of the documents. The student reads them whole, so it has their context."""
    seen = set()
    found = student.tag([document.text for document in documents])
    for document, entities in zip(documents, found, strict=True):
        for start, end in passages(document.text):
            text = document.text[start:end]
            spans = [
                Span(entity.start - start, entity.end - start, entity.label, entity.score)
                for entity in entities
                if start <= entity.start and entity.end <= end
            ]
            if text not in seen:
                seen.add(text)
                place = Place(document.id, start, end)
                yield Guess(document.source, place, Labelled(text, spans), _doubts(text, spans))


def most_useful_first(every: Sequence[Guess], done: Collection[Place]) -> list[Guess]:
    """The passages that are not `done`, by what the teacher's answer is worth for the time that it takes.

    A doubtful phrase is worth more if the text often has it, and less each time that it has been taught.
    """
    frequencies = Counter(phrase for guess in every for phrase in guess.doubts)
    taught = Counter(phrase for guess in every if guess.place in done for phrase in guess.doubts)
    waiting = [guess for guess in every if guess.place not in done]
    priorities = {}
    for guess in sorted(waiting, key=lambda guess: -_priority(guess, guess.doubt)):
        gain = sum(
            doubt * (1 + sqrt(frequencies[phrase]) / (1 + taught[phrase])) / 2
            for phrase, doubt in guess.doubts.items()
        )
        priorities[guess.place] = _priority(guess, gain)
        taught.update(guess.doubts.keys())
    return sorted(waiting, key=lambda guess: -priorities[guess.place])


def _priority(guess: Guess, gain: float) -> float:
    worth = next((worth for start, worth in _WORTH.items() if guess.source.startswith(start)), 1)
    return worth * min(gain, _MAX_DOUBT) / (len(guess.labelled.text) + _FIXED_CHARACTERS)


def _doubts(text: str, spans: list[Span]) -> dict[str, float]:
    """Unsure spans count, names above numbers, and so do a few capitalised words that are in no span."""
    unexplained = [
        word[0]
        for word in _INNER_CAPITALISED.finditer(text)
        if not any(span.start <= word.start() < span.end for span in spans)
    ]
    doubts = dict.fromkeys(unexplained[:3], 0.1)
    for start, end, label, score in spans:
        doubts[text[start:end]] = min(1 - score, 0.5) * (1 if label in NAME_TYPES else 0.6)
    return doubts
