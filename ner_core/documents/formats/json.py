"""JSON Lines and JSON arrays: each line or item is a document."""

from functools import partial

from ner_core.documents.document import DocumentOptions
from ner_core.documents.formats.base import DocumentFormat, Records
from ner_core.files.json_records import SUFFIXES, is_json_lines, read_json
from ner_core.files.listing import StoredFile
from ner_core.files.records import has_column
from ner_core.files.streams import open_text


class JsonFormat(DocumentFormat):
    """Split points are byte offsets. Only uncompressed UTF-8 JSON Lines has any."""

    suffixes = SUFFIXES

    def records(self, uri: str, options: DocumentOptions, start: int, end: int | None) -> Records:
        with open_text(uri, options.encoding, by_line=True) as source:
            yield from read_json(source, partial(has_column, name=options.text_column), start, end)

    def split_points(self, file: StoredFile, options: DocumentOptions, target_bytes: int) -> list[int]:
        with open_text(file.uri, options.encoding, by_line=True) as source:
            can_split = source.is_seekable and is_json_lines(source)
        return list(range(target_bytes, file.size, target_bytes)) if can_split else []
