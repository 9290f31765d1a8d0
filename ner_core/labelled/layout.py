"""What the user may say about a labelled file, and what was decided about it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.sentence import Sentence

FORMATS = ("conll", "csv", "json", "parquet")
SCHEMES = ("io", "iob1", "iob2", "ioe", "iobes", "bilou", "bmes")

# How a cell writes a tag: B-PER, PER-B, PER, B, (PER* or SpaceAfter=No|NER=B-PER.
Notation = Literal["prefix", "suffix", "type only", "prefix only", "brackets", "features"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The reading options. None means that the file decides. A column is a name, or a number from 1."""

    encoding: str = "utf-8"
    format: str | None = None
    scheme: str | None = None
    token_column: str | None = None
    tag_column: str | None = None
    sentence_column: str | None = None
    tag_names: tuple[str, ...] = ()
    by_word: bool = False  # text with character spans is split into words, even if it is Han or kana


@dataclass(frozen=True, kw_only=True)
class TagStyle:
    """How a file writes its tags."""

    scheme: str = "iob2"
    notation: Notation = "prefix"
    outside: str = "O"  # a file that never writes O may write a filler such as _
    names: tuple[str, ...] = ()  # of integer tags
    types: tuple[str, ...] = ()  # those of the sample, each in its commonest letter case

    def describe(self) -> str:
        """The scheme and notation in words, such as `IOB2 written as suffix`."""
        # They read alike, and the first B- of an IOB1 file may come long after the sample.
        scheme = "IO or IOB1" if self.scheme == "io" else self.scheme.upper()
        return scheme if self.notation == "prefix" else f"{scheme} written as {self.notation}"


@dataclass(frozen=True, kw_only=True)
class Layout(ABC):
    """How one file reads. Each format has a subclass, of plain values only: it is pickled to Beam workers."""

    uri: str
    format: str  # as `inspect --json` names it
    encoding: str = "utf-8"
    splittable: bool = False  # into byte ranges, at any offsets
    has_spans: bool = False  # character spans, and not a tag per token
    tags: TagStyle = TagStyle()

    @abstractmethod
    def read(self, diagnostics: Diagnostics, start: int = 0, end: int | None = None) -> Iterator[Sentence]:
        """The file's sentences, with its drops and repairs added to `diagnostics`.

        Only a splittable layout is given a byte range. The ranges of any partition of the file
        must together give exactly what one whole read gives.
        """

    @abstractmethod
    def describe(self) -> str:
        """One printable line that tells the user how the file is read."""


class EmptyLayout(Layout):
    """A file of any format that holds no row or record."""

    def read(self, diagnostics: Diagnostics, start: int = 0, end: int | None = None) -> Iterator[Sentence]:
        diagnostics.add("empty files skipped", self.uri, lambda: 1)
        yield from ()

    def describe(self) -> str:
        return "an empty file"
