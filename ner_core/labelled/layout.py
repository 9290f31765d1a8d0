"""What the user may say about a labelled file, and what was decided about it."""

from typing import Literal

import msgspec

from ner_core.messages import printable

FORMATS = ("conll", "csv", "json", "parquet")
SCHEMES = ("io", "iob1", "iob2", "ioe", "iobes", "bilou", "bmes")

# How a cell writes a tag: B-PER, PER-B, PER, B, (PER* or SpaceAfter=No|NER=B-PER.
Notation = Literal["prefix", "suffix", "type only", "prefix only", "brackets", "features"]
Shape = Literal["token rows", "token lists", "character spans"]

_SEPARATOR_NAMES = {" ": "spaces", "\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True):
    """None means that the file decides. A column is a name, or a number counted from 1."""

    encoding: str = "utf-8"
    format: str | None = None
    scheme: str | None = None
    token_column: str | None = None
    tag_column: str | None = None
    sentence_column: str | None = None
    tag_names: tuple[str, ...] = ()


class TagStyle(msgspec.Struct, frozen=True, kw_only=True):
    scheme: str = "iob2"
    notation: Notation = "prefix"
    outside: str = "O"  # a file that never writes O may write a filler such as _
    names: tuple[str, ...] = ()  # of integer tags
    types: tuple[str, ...] = ()  # those of the sample, each in its commonest letter case


class Columns(msgspec.Struct, frozen=True, kw_only=True):
    """A file with a row per token. Columns are counted from 0."""

    separator: str
    width: int
    token: int
    tag: int
    sentence: int | None = None
    document: int | None = None
    counter: int | None = None  # numbers the tokens of each sentence
    header: tuple[str, ...] = ()
    skipped_lines: int = 0  # the header, and any title above it
    quoted: bool = False
    language_prefix: bool = False  # en:Ana


class Fields(msgspec.Struct, frozen=True, kw_only=True):
    """A file with a record per sentence or document."""

    content: str  # the path of the tokens or the text
    labels: str  # the path of the tags or the spans
    by_character: bool = False  # each character of the text is a token
    counting: str = ""  # the repair that offsets usually need
    first_position: int = 0
    separator: str = ""  # of a table, as are the next two
    header: tuple[str, ...] = ()
    header_line: int = 0


class Layout(msgspec.Struct, frozen=True, kw_only=True):
    uri: str
    format: str
    shape: Shape
    encoding: str = "utf-8"
    splittable: bool = False  # into byte ranges, at any offsets
    tags: TagStyle = TagStyle()
    columns: Columns | None = None
    fields: Fields | None = None  # neither this nor `columns` for an empty file

    def describe(self) -> str:
        if columns := self.columns:
            kind = "CoNLL columns" if self.format == "conll" else "a table"
            parts = [
                f"{kind} split by {_SEPARATOR_NAMES[columns.separator]}",
                f"tokens in {_column(columns, columns.token)}"
                + (" without their language prefix" if columns.language_prefix else ""),
                f"tags in {_column(columns, columns.tag)}",
            ]
            if columns.sentence is not None:
                parts.append(f"sentences by {_column(columns, columns.sentence)}")
        elif fields := self.fields:
            kind = {"json": "JSON", "parquet": "Parquet", "csv": "a table"}[self.format]
            content, labels = ("text", "spans") if self.shape == "character spans" else ("tokens", "tags")
            parts = [
                f"{kind} of {self.shape}",
                f"{content} in {fields.content!r}",
                f"{labels} in {fields.labels!r}",
            ]
        else:
            return "an empty file"
        if self.shape != "character spans":
            notation = "" if self.tags.notation == "prefix" else f" written as {self.tags.notation}"
            # They read alike, and the first B- of an IOB1 file may come long after the sample.
            scheme = "IO or IOB1" if self.tags.scheme == "io" else self.tags.scheme.upper()
            parts.append(scheme + notation)
        return printable(", ".join(parts))


def _column(columns: Columns, index: int) -> str:
    name = f" ({columns.header[index].strip()})" if index < len(columns.header) else ""
    return f"column {index + 1}{name}"
