"""The one reader of labelled files: `detect` chooses a file's format, and `read` gives its sentences."""

from collections.abc import Iterator, Sequence

from ner_core.files.listing import list_files
from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.formats import columns, generic_json, parquet, record_table
from ner_core.labelled.formats.base import LabelledFile, LabelledFormat
from ner_core.labelled.layout import Layout, ReadOptions
from ner_core.labelled.sentence import Sentence
from ner_core.messages import error_at

CORPUS_MARK = "_tagmill-corpus"  # the file that `build-vocab` writes first

# The first to recognise a file reads it, so a labelling tool's module goes before `generic_json`.
DETECTION_ORDER: tuple[LabelledFormat, ...] = (parquet, generic_json, record_table, columns)


def detect(uri: str, options: ReadOptions = ReadOptions()) -> Layout:  # noqa: B008 (it is immutable)
    """Decide the format, columns and scheme from the head of the file."""
    if uri.endswith(f"/{CORPUS_MARK}"):
        corpus = uri.removesuffix(f"/{CORPUS_MARK}")
        raise error_at(corpus, None, "is a whole corpus; name one of its splits, such as its folder dev")
    with LabelledFile(uri, options) as file:
        for candidate in DETECTION_ORDER:
            if options.format in (None, *candidate.NAMES) and (layout := candidate.detect(file)):
                return layout
    raise error_at(uri, None, f"is not in the format {options.format}; leave out --input-format")


def detect_all(locations: Sequence[str], options: ReadOptions) -> list[Layout]:
    """The layout of every file under some paths, folders and globs, in the order given."""
    uris = dict.fromkeys(file.uri for location in locations for file in list_files([location]))
    return [detect(uri, options) for uri in uris]


def read(
    layout: Layout, diagnostics: Diagnostics, start: int = 0, end: int | None = None
) -> Iterator[Sentence]:
    """The sentences of a byte range. A file that cannot be split belongs whole to the range from 0."""
    if layout.splittable:
        return layout.read(diagnostics, start, end)
    return iter(()) if start else layout.read(diagnostics)
