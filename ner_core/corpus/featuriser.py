"""Tokens as vocabulary ids, in the same way for every split and for tagging."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ner_core.arrays import lengths_to_offsets
from ner_core.corpus.layout import Corpus
from ner_core.corpus.vocabulary import Kind, Vocabulary
from ner_core.errors import InputError
from ner_core.schemes import Scheme, spans_to_tags, tags_to_spans
from ner_core.storage import Location
from ner_core.text.settings import TextSettings
from ner_core.text.spelling import capitalisation, plain


@dataclass(frozen=True)
class EncodedSentence:
    """One sentence as ids, with an item per token in each field."""

    str_words: list[str]  # as written
    words: list[int]
    chars: list[list[int]]
    caps: list[int]
    tags: list[int] | None


class EncodedWords(NamedTuple):
    """Many words as ids, in arrays."""

    ids: np.ndarray  # [words]
    caps: np.ndarray  # [words]
    chars: np.ndarray  # [characters], word after word
    char_counts: np.ndarray  # [words]


class Featuriser:
    """A corpus's text settings and vocabularies, which together give each token its ids."""

    def __init__(self, text: TextSettings, scheme: Scheme, vocabularies: Mapping[Kind, Vocabulary]) -> None:
        self.text = text
        self.scheme = scheme
        self.vocabularies = vocabularies
        chars = vocabularies["chars"]
        self._known_chars = frozenset(chars.tokens)
        code_points = list(map(ord, chars.tokens))
        self._char_ids = np.full(max(code_points, default=0) + 2, chars.unknown)  # by code point
        self._char_ids[code_points] = np.arange(len(code_points))

    @classmethod
    def load(cls, corpus: Location) -> Self:
        """The featuriser of a corpus folder, by path or URI."""
        opened = Corpus.open(corpus)
        return cls(opened.manifest.text, opened.manifest.scheme, opened.vocabularies())

    def encode(self, tokens: Sequence[str], tags: Sequence[str] | None = None) -> EncodedSentence:
        """One sentence as ids. Its tags may be in any scheme; the ids are those of the corpus's scheme."""
        if isinstance(tokens, str):
            raise TypeError("encode takes a sentence's tokens, not one string")
        words = self.encode_words(self.respell(tokens))
        offsets = lengths_to_offsets(words.char_counts)
        return EncodedSentence(
            str_words=list(tokens),
            words=words.ids.tolist(),
            chars=[words.chars[start:end].tolist() for start, end in pairwise(offsets)],
            caps=words.caps.tolist(),
            tags=None if tags is None else self._tag_ids(tags, len(tokens)),
        )

    def respell(self, tokens: Sequence[str]) -> list[str]:
        """The tokens with plain forms for any typography (curly quotes, ligatures) that the corpus lacks."""
        knows = self._known_chars.issuperset
        return [token if token.isascii() or knows(token) else plain(token) for token in tokens]

    def encode_words(self, spellings: Sequence[str], end_chars: int | None = None) -> EncodedWords:
        """Respelled words as ids. With `end_chars`, a long word keeps only so many characters at each end."""
        chars = list(map(self.text.chars, spellings))
        if end_chars:
            chars = [w if len(w) <= 2 * end_chars else w[:end_chars] + w[-end_chars:] for w in chars]
        code_points = np.frombuffer("".join(chars).encode("utf-32-le", "surrogatepass"), np.uint32)
        return EncodedWords(
            ids=np.array(self.vocabularies["words"].encode(list(map(self.text.word, spellings)))),
            caps=np.array(list(map(capitalisation, spellings))),
            chars=self._char_ids.take(code_points, mode="clip"),
            char_counts=np.fromiter(map(len, chars), np.int64, len(chars)),
        )

    def _tag_ids(self, tags: Sequence[str], length: int) -> list[int]:
        if len(tags) != length:
            raise InputError(f"{length} tokens but {len(tags)} tags; give one tag per token")
        ids = self.vocabularies["tags"].ids
        for tag in tags:
            if tag != "O" and (tag[:1] not in "BIESMLU" or f"B{tag[1:]}" not in ids):
                raise InputError(f"the tag {tag!r} is not one of this corpus's: {', '.join(sorted(ids))}")
        return [ids[tag] for tag in spans_to_tags(tags_to_spans(tags), length, self.scheme)]
