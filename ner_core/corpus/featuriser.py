"""Sentences as numbers, in the same way for every split and for tagging."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from ner_core.corpus.layout import Corpus
from ner_core.corpus.vocabulary import Kind, Vocabulary
from ner_core.errors import InputError
from ner_core.schemes import Scheme, spans_to_tags, tags_to_spans
from ner_core.storage import Location
from ner_core.text.settings import TextSettings
from ner_core.text.spelling import capitalisation, plain


@dataclass(frozen=True)
class EncodedSentence:
    str_words: list[str]  # as written
    words: list[int]
    chars: list[list[int]]
    caps: list[int]
    tags: list[int] | None


class Featuriser:
    def __init__(self, text: TextSettings, scheme: Scheme, vocabularies: Mapping[Kind, Vocabulary]) -> None:
        self.text, self.scheme, self.vocabularies = text, scheme, vocabularies
        self._characters = frozenset(vocabularies["chars"].tokens)

    @classmethod
    def load(cls, corpus: Location) -> Self:
        opened = Corpus.open(corpus)
        return cls(opened.manifest.text, opened.manifest.scheme, opened.vocabularies())

    def encode(self, tokens: Sequence[str], tags: Sequence[str] | None = None) -> EncodedSentence:
        """Number one sentence. Its tags may be in any scheme; the ids are those of the corpus's scheme."""
        if isinstance(tokens, str):
            raise TypeError("encode takes a sentence's tokens, not one string")
        spellings = self.respell(tokens)
        return EncodedSentence(
            str_words=list(tokens),
            words=self.word_ids(spellings),
            chars=[self.vocabularies["chars"].encode(self.text.chars(token)) for token in spellings],
            caps=list(map(capitalisation, spellings)),
            tags=None if tags is None else self._tag_ids(tags, len(tokens)),
        )

    def respell(self, tokens: Sequence[str]) -> list[str]:
        """Replace typography that the corpus never showed (curly quotes, ligatures) with what it did."""
        knows = self._characters.issuperset
        return [token if token.isascii() or knows(token) else plain(token) for token in tokens]

    def word_ids(self, spellings: Sequence[str]) -> list[int]:
        return self.vocabularies["words"].encode(list(map(self.text.word, spellings)))

    def _tag_ids(self, tags: Sequence[str], length: int) -> list[int]:
        if len(tags) != length:
            raise InputError(f"{length} tokens but {len(tags)} tags; give one tag per token")
        ids = self.vocabularies["tags"].ids
        for tag in tags:
            if tag != "O" and (tag[:1] not in "BIESMLU" or f"B{tag[1:]}" not in ids):
                raise InputError(f"the tag {tag!r} is not one of this corpus's: {', '.join(sorted(ids))}")
        return [ids[tag] for tag in spans_to_tags(tags_to_spans(tags), length, self.scheme)]
