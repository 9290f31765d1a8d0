"""Tables with a row per token, whose sentences are told apart by a column or by empty rows."""

from collections.abc import Iterator

from ner_core.files.streams import TextStream
from ner_core.files.tables import read_rows
from ner_core.labelled.builder import LONGEST_SENTENCE, TOO_LONG, SentenceBuilder
from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.layout import Columns, Layout
from ner_core.labelled.rows import Line, RowParser
from ner_core.labelled.sentence import Sentence
from ner_core.messages import RecordError, error_at


def read_spreadsheet(
    source: TextStream, layout: Layout, columns: Columns, notes: Diagnostics
) -> Iterator[Sentence]:
    builder = SentenceBuilder(layout, notes)
    parser = RowParser(columns, builder.tags)
    for starts_document, rows in _groups(source, columns, parser, notes):
        lines, tokens, tags = map(list, zip(*rows, strict=True))
        if sentence := builder.build(tokens, tags, lines.__getitem__):
            sentence.position = sentence.line = lines[0]
            sentence.starts_document = starts_document
            yield sentence


def _groups(
    source: TextStream, columns: Columns, parser: RowParser, notes: Diagnostics
) -> Iterator[tuple[bool, list[tuple[int, str, str]]]]:
    """For each sentence, whether it starts a document, and the line, token and tag of its rows."""
    if columns.skipped_lines:
        notes.count(Line.HEADER.value, columns.skipped_lines)
    documents, sentences = _Runs(columns.document), _Runs(columns.sentence)
    group: list[tuple[int, str, str]] = []
    starts_document, last_number = True, -1
    rows = read_rows(source, columns.separator, columns.skipped_lines, columns.width, quoting=columns.quoted)
    for line, cells in rows:
        try:
            if isinstance(cells, RecordError):
                raise cells
            row = parser.parse_row(cells)
        except RecordError as error:
            raise error_at(source.uri, line, error) from None
        if isinstance(row, Line):
            new_document = row is Line.MARKER
            new_sentence = row is Line.BLANK and columns.sentence is None and columns.counter is None
        else:
            number = _number(cells, columns.counter)
            new_document = documents.changes(cells)
            new_sentence = sentences.changes(cells) or 0 <= number <= last_number
            last_number = number
        if group and (new_document or new_sentence):
            yield starts_document, group
            group, starts_document = [], False
        starts_document |= new_document
        if not isinstance(row, Line):
            group.append((line, *row))
        elif row is not Line.BLANK:
            notes.count(str(row.value))
        if len(group) > LONGEST_SENTENCE:
            raise error_at(source.uri, line, TOO_LONG)
    if group:
        yield starts_document, group


def _cell(cells: list[str], column: int | None) -> str:
    return cells[column].strip() if column is not None and column < len(cells) else ""


def _number(cells: list[str], column: int | None) -> int:
    cell = _cell(cells, column)
    return int(cell) if cell.isdecimal() and len(cell) < 10 else -1


class _Runs:
    """Follows a column in which an empty cell repeats the value above it."""

    def __init__(self, column: int | None) -> None:
        self._column = column
        self._value = ""

    def changes(self, cells: list[str]) -> bool:
        previous, self._value = self._value, _cell(cells, self._column) or self._value
        return self._value != previous
