"""WARC and WET, the archives of web crawls: each page is a document, and its id is its address."""

import io
from functools import partial
from itertools import count
from typing import Any

from ner_core.documents.document import Document, DocumentOptions
from ner_core.documents.extraction.extracted import Extracted
from ner_core.documents.formats.base import DocumentFormat, Records
from ner_core.documents.formats.extracted import extracted_document
from ner_core.documents.markup.registry import LIBRARIES
from ner_core.files.records import Record
from ner_core.files.streams import CHUNK_BYTES, open_bytes
from ner_core.messages import RecordError, error_at

_FETCHED = ("http:", "https:", "ftp:", "file:")  # a crawler stores its own logs under other schemes


class WarcFormat(DocumentFormat):
    """The file is streamed, and never split. A record's line is its number among all records."""

    name = "warc"
    suffixes = (".warc", ".wet")
    has_columns = False
    libraries = ("warcio", "pypdfium2", *LIBRARIES["markdown"])

    def records(self, uri: str, options: DocumentOptions, start: int, end: int | None) -> Records:
        self.require_libraries()
        # warcio's own iterator takes a truncated file for a whole one, so only its parts are used.
        from warcio.limitreader import LimitReader

        from ner_core.documents.extraction.http import read_headers

        with open_bytes(uri) as stream:
            for number in count(1):
                if not (first_line := _next_line(stream)):
                    return
                headers = read_headers(stream, first_line)
                length = headers.get_header("Content-Length", "")
                if not first_line.startswith(b"WARC/") or not length.isdecimal():
                    raise error_at(uri, number, "is damaged at this record, or is not WARC; copy it again")
                block = LimitReader(stream, int(length))
                record = _record(number, headers, block, options.encoding)
                while block.read(CHUNK_BYTES):
                    pass
                if block.limit:
                    raise error_at(uri, number, "is truncated at this record; copy it again")
                if record:
                    yield record

    def to_document(self, record: Record, file_name: str, options: DocumentOptions) -> Document:
        identifier = record.value["url"] or f"{file_name}#{record.position}"
        return extracted_document(record, identifier, options)


def _next_line(stream: io.BufferedReader) -> bytes:
    """Return the next line that is not blank, or nothing at the end."""
    return next((line for line in iter(partial(stream.readline, CHUNK_BYTES), b"") if line.strip()), b"")


def _record(number: int, headers: Any, block: Any, encoding: str) -> Record | None:
    """Return the record's document or fault, or None if it holds no document."""
    url = headers.get_header("WARC-Target-URI", "").strip("<>")
    try:
        page = _extract(url, headers, block, encoding)
    except RecordError as error:
        return Record(number, RecordError(f"{url}: {error}"), lambda: number)
    if page is None:
        return None
    page = page._replace(url=url, date=headers.get_header("WARC-Date"))
    return Record(number, page.fields(), lambda: number, page.warning)


def _extract(url: str, headers: Any, block: Any, encoding: str) -> Extracted | None:
    from ner_core.documents.extraction.http import extract_body, extract_response

    kind = headers.get_header("WARC-Type", "").lower()
    content_type = headers.get_header("Content-Type", "")
    if kind == "conversion":
        return extract_body(block, headers, f"{content_type or 'text/plain'}; charset=utf-8", encoding)
    if kind not in ("response", "resource") or not url.lower().startswith(_FETCHED) or not block.limit:
        return None
    if kind == "response" and url.lower().startswith("http"):
        return extract_response(
            block, headers.get_header("WARC-Identified-Payload-Type", "text/html"), encoding
        )
    return extract_body(block, headers, content_type, encoding)
