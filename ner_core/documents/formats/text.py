"""Plain text: the file is one document, and its path is the id."""

from ner_core.documents.document import Document, DocumentOptions
from ner_core.documents.formats.base import DocumentFormat, Records
from ner_core.files.records import Record
from ner_core.files.streams import MAX_RECORD_BYTES, TOO_LARGE, decode, open_text
from ner_core.messages import RecordError


class TextFormat(DocumentFormat):
    """The text keeps its line endings, so that offsets refer to the file as it is."""

    name = "text"
    suffixes = (".txt", ".text")
    has_columns = False

    def records(self, uri: str, options: DocumentOptions, start: int, end: int | None) -> Records:
        with open_text(uri, options.encoding) as source:
            content = source.stream.read(MAX_RECORD_BYTES + 1)
        try:
            value = decode(content) if len(content) <= MAX_RECORD_BYTES else RecordError(TOO_LARGE)
        except RecordError as error:
            value = error
        yield Record(0, value, lambda: 1)

    def to_document(self, record: Record, file_name: str, options: DocumentOptions) -> Document:
        return Document(file_name, record.value, (None,) * len(options.keep))
