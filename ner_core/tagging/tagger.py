"""The tagger that users hold: texts or tokens in, entities out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa

from ner_core.arrays import bounds_of, ranges
from ner_core.model.model import Model
from ner_core.schemes import Span, tag_set
from ner_core.storage import Location
from ner_core.tagging.decoder import Found
from ner_core.tagging.entities import ENTITY_TYPE, Entity
from ner_core.tagging.finder import Finder
from ner_core.text.encoded import Sentences
from ner_core.text.profile import TextProfile
from ner_core.text.tokeniser import tokenise

Item = TypeVar("Item", bound=Sequence[str])

_BLOCK_CHARACTERS = 500_000
_BLOCK_TOKENS = 100_000


@dataclass
class TaggedBlock:
    entities: pa.ListArray  # of ENTITY_TYPE, a list per text
    profile: TextProfile


class Tagger:
    def __init__(self, model: Model, device: str = "cpu") -> None:
        self.model = model
        self._text = model.features.featuriser.text
        self._finder = Finder(model, None if device == "cpu" else device)

    @classmethod
    def load(cls, model: Location, device: str = "cpu") -> Self:
        """Open a model folder, by path or URI. `device` may be `"cuda"`."""
        return cls(Model.load(model), device)

    @property
    def identity(self) -> str:
        return self.model.identity

    @property
    def labels(self) -> list[str]:
        return list(self._finder.labels)

    def tag(self, texts: Iterable[str], min_score: float = 0.0) -> list[list[Entity]]:
        """The entities of each text, in order of position."""
        if isinstance(texts, str):
            raise TypeError("tag takes a list of texts; for one, call tag([text])")
        if isinstance(texts, Mapping) or hasattr(texts, "columns"):  # it would give its keys
            raise TypeError("tag takes a list of texts; of a table, pass one column")
        if not 0 <= min_score <= 1:
            raise ValueError(f"min_score is {min_score}; give a probability, from 0 to 1")
        tagged: list[list[Entity]] = []
        for block in _blocks(_only_strings(texts), _BLOCK_CHARACTERS):
            columns, bounds, _ = self._find_in_texts(block, min_score)
            entities = list(map(Entity, *columns))
            tagged += (entities[start:end] for start, end in pairwise(bounds.tolist()))
        return tagged

    def tag_tokens(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """An IOB2 tag for each token of each sentence."""
        names = np.array(tag_set(self.labels, "iob2"), object)  # O, then each label's B and I
        tagged: list[list[str]] = []
        for block in _blocks(sentences, _BLOCK_TOKENS):
            (starts, ends, labels, _), bounds = self._find_in_tokens(block, is_scored=False), _bounds(block)
            ids = np.zeros(bounds[-1], np.int64)
            ids[ranges(starts, ends - starts)] = np.repeat(2 * labels + 2, ends - starts)
            ids[starts] -= 1
            tags = names[ids].tolist()
            tagged += (tags[start:end] for start, end in pairwise(bounds.tolist()))
        return tagged

    def tag_block(self, texts: Sequence[str], min_score: float = 0.0) -> TaggedBlock:
        """As `tag`, in Arrow, for some hundred kilobytes of text."""
        columns, bounds, sentences = self._find_in_texts(texts, min_score)
        arrays = [pa.array(column, field.type) for column, field in zip(columns, ENTITY_TYPE, strict=True)]
        entities = pa.StructArray.from_arrays(arrays, fields=list(ENTITY_TYPE))
        return TaggedBlock(
            pa.ListArray.from_arrays(bounds.astype(np.int32), entities), self._finder.profile(sentences)
        )

    def find_spans(self, sentences: Iterable[Sequence[str]]) -> list[dict[Span, float]]:
        """For each sentence, its entities as ranges of its tokens, with their scores."""
        spans: list[dict[Span, float]] = []
        for block in _blocks(sentences, _BLOCK_TOKENS):
            found, bounds = self._find_in_tokens(block, is_scored=True), _bounds(block)
            homes = np.searchsorted(bounds, found.starts, "right") - 1
            found = found._replace(starts=found.starts - bounds[homes], ends=found.ends - bounds[homes])
            homes += len(spans)
            spans += ({} for _ in block)
            for home, start, end, label, score in zip(*(c.tolist() for c in (homes, *found)), strict=True):
                spans[home][Span(start, end, self._finder.labels[label])] = score
        return spans

    def profile(self, sentences: Iterable[Sequence[str]]) -> TextProfile:
        return self._finder.profile(Sentences.of(sentences))

    def _find_in_tokens(self, block: list[Sequence[str]], is_scored: bool) -> Found:
        if any(isinstance(tokens, str) for tokens in block):
            raise TypeError("each sentence must be a list of tokens; for plain text, call tag")
        sentences = Sentences.of(block)
        sentences.words = [word or " " for word in sentences.words]  # an empty token has no letter to encode
        widths = np.array(list(map(len, sentences.words)))
        if self._text.unit == "word" or (widths == 1).all():
            return self._finder.find(sentences, is_scored)
        # A model of characters was given words. An entity takes every word that it touches and that is free.
        characters = Sentences.of("".join(word or " " for word in tokens) for tokens in block)
        found = self._finder.find(characters, is_scored)
        owners = np.repeat(np.arange(len(sentences.word_index)), widths[sentences.word_index])
        ends = owners[found.ends - 1] + 1
        starts = np.maximum(owners[found.starts], np.append(0, ends)[:-1])
        return found._replace(starts=starts, ends=ends).take(starts < ends)

    def _find_in_texts(
        self, texts: Sequence[str], min_score: float
    ) -> tuple[list[list[Any]], np.ndarray, Sentences]:
        """The fields of `Entity` as columns, where each text's entities start, and the tokenised texts."""
        tokens = tokenise(texts, self._text)
        sentences = Sentences(tokens.words, tokens.word_index, np.diff(tokens.sentence_bounds))
        found = self._finder.find(sentences)
        found = found.take(found.scores >= min_score)
        homes = (np.searchsorted(tokens.document_bounds, found.starts, "right") - 1).tolist()
        starts, ends = tokens.starts[found.starts].tolist(), tokens.ends[found.ends - 1].tolist()
        labels = [self._finder.labels[label] for label in found.labels.tolist()]
        surfaces = [texts[home][start:end] for home, start, end in zip(homes, starts, ends, strict=True)]
        bounds = np.searchsorted(found.starts, tokens.document_bounds)
        return [starts, ends, labels, surfaces, found.scores.tolist()], bounds, sentences


def _bounds(sentences: list[Sequence[str]]) -> np.ndarray:
    return bounds_of(np.array(list(map(len, sentences))))


def _only_strings(texts: Iterable[object]) -> Iterator[str]:
    for place, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"text {place} is {type(text).__name__}, not str; drop or fill missing values")
        yield text


def _blocks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    block: list[Item] = []
    filled = 0
    for item in items:
        block.append(item)
        filled += len(item) + 1
        if filled >= size:
            yield block
            block, filled = [], 0
    if block:
        yield block
