"""The one reader of labelled files: `detect` decides how a file reads, and `read` reads it."""

import re
from collections.abc import Iterator, Sequence

from ner_core.files import json_records, parquet_records
from ner_core.files.listing import list_files
from ner_core.files.streams import TextStream, open_bytes, open_text, suffix_of
from ner_core.labelled.conll import ConllReader
from ner_core.labelled.detect.columns import guess_columns
from ner_core.labelled.detect.fields import guess_json, guess_parquet, guess_table, header_of_records
from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.layout import Layout, ReadOptions
from ner_core.labelled.records import read_records
from ner_core.labelled.sentence import Sentence
from ner_core.labelled.spreadsheet import read_spreadsheet
from ner_core.messages import error_at

__all__ = ["Layout", "ReadOptions", "detect", "detect_all", "read"]

CORPUS_MARK = "_tagmill-corpus"  # the file that `build-vocab` writes first

# More than a bracket, because a CoNLL file may begin with one as a token.
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*(\[\s*){1,3}"[^\n]*",\s*["{]')


def detect(uri: str, options: ReadOptions = ReadOptions()) -> Layout:  # noqa: B008 (it is immutable)
    """Decide the format, columns and scheme from the head of the file."""
    if uri.endswith(f"/{CORPUS_MARK}"):
        corpus = uri.removesuffix(f"/{CORPUS_MARK}")
        raise error_at(corpus, None, "is a whole corpus; name one of its splits, such as its folder dev")
    if options.format == "parquet" or (options.format is None and _is_parquet(uri)):
        return guess_parquet(uri, options)
    with open_text(uri, options.encoding, by_line=True) as source:
        if options.format == "json" or (options.format is None and _is_json(source)):
            return guess_json(source, options)
        if options.format != "conll" and (header := header_of_records(source, options)):
            return guess_table(source, header, options)
        return guess_columns(source, options)


def detect_all(locations: Sequence[str], options: ReadOptions) -> list[Layout]:
    """The layout of every file under some paths, folders and globs, in the order given."""
    uris = dict.fromkeys(file.uri for location in locations for file in list_files([location]))
    return [detect(uri, options) for uri in uris]


def read(layout: Layout, notes: Diagnostics, start: int = 0, end: int | None = None) -> Iterator[Sentence]:
    """The sentences of a file, with its drops and repairs added to `notes`.

    If the layout is splittable, the ranges of any partition of the file's bytes together give
    exactly what one whole read gives.
    """
    if not layout.splittable:
        if start:
            return
        end = None
    if layout.fields:
        yield from read_records(layout, layout.fields, notes, start, end)
    elif layout.columns:
        with open_text(layout.uri, layout.encoding, by_line=True) as source:
            if layout.format == "conll":
                yield from ConllReader(source, layout, layout.columns, notes).read(start, end)
            else:
                yield from read_spreadsheet(source, layout, layout.columns, notes)
    else:
        notes.add("empty files skipped", layout.uri, lambda: 1)


def _is_parquet(uri: str) -> bool:
    if suffix_of(uri) in parquet_records.SUFFIXES:
        return True
    with open_bytes(uri) as stream:
        return stream.peek().startswith(parquet_records.MAGIC + b"\x15")


def _is_json(source: TextStream) -> bool:
    return suffix_of(source.uri) in json_records.SUFFIXES or bool(_JSON_START.match(source.head[:4096]))
