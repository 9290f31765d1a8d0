"""Tables with a row per token, and a column or empty rows between sentences. `columns.py` detects them."""

from collections.abc import Iterator

from ner_core.files.streams import open_text
from ner_core.files.tables import read_rows
from ner_core.labelled.builder import MAX_SENTENCE_TOKENS, TOO_LONG, SentenceBuilder
from ner_core.labelled.diagnostics import Diagnostics, errors_at
from ner_core.labelled.rows import ColumnLayout, Line, RowParser, integers
from ner_core.labelled.sentence import Sentence
from ner_core.messages import RecordError


class TokenTableLayout(ColumnLayout):
    title = "a table"

    def read(self, diagnostics: Diagnostics, start: int = 0, end: int | None = None) -> Iterator[Sentence]:
        if self.skipped_lines:
            diagnostics.count(Line.HEADER.value, self.skipped_lines)
        builder = SentenceBuilder(self, diagnostics)
        parser = RowParser(self, builder.tags)
        boundaries = _Boundaries(self)
        sentence = Sentence([], [], starts_document=True)
        token_lines: list[int] = []
        with open_text(self.uri, self.encoding, by_line=True) as source, errors_at(self.uri, lambda: line):
            for line, cells in read_rows(
                source, self.separator, self.skipped_lines, self.width, quoting=self.quoted
            ):
                if isinstance(cells, RecordError):
                    raise cells
                row = parser.parse_row(cells)
                new_document, new_sentence = boundaries.at(row, cells)
                if token_lines and (new_document or new_sentence):
                    if builder.repair(sentence, token_lines.__getitem__):
                        yield sentence
                    sentence = Sentence([], [])
                    token_lines.clear()
                sentence.starts_document |= new_document
                if not isinstance(row, Line):
                    sentence.tokens.append(row[0])
                    sentence.tags.append(row[1])
                    token_lines.append(line)
                    sentence.position = sentence.line = token_lines[0]
                elif row is not Line.BLANK:
                    diagnostics.count(row.value)
                if len(token_lines) > MAX_SENTENCE_TOKENS:
                    raise RecordError(TOO_LONG)
        if token_lines and builder.repair(sentence, token_lines.__getitem__):
            yield sentence


class _Boundaries:
    """Follows the columns that name documents and sentences, and that number tokens."""

    def __init__(self, layout: ColumnLayout) -> None:
        self._layout = layout
        self._values: dict[int | None, str] = {}  # the latest of each column
        self._number = -1

    def at(self, row: tuple[str, str] | Line, cells: list[str]) -> tuple[bool, bool]:
        """Whether the row starts a document, and whether it starts a sentence."""
        layout = self._layout
        if isinstance(row, Line):
            return (
                row is Line.MARKER,
                row is Line.BLANK and layout.sentence is None and layout.counter is None,
            )
        previous = self._number
        self._number = max(integers([_cell(cells, layout.counter)]), default=-1)
        new_document = self._changes(cells, layout.document)
        return new_document, self._changes(cells, layout.sentence) or 0 <= self._number <= previous

    def _changes(self, cells: list[str], column: int | None) -> bool:
        """An empty cell repeats the value above it."""
        previous = self._values.get(column, "")
        self._values[column] = _cell(cells, column) or previous
        return self._values[column] != previous


def _cell(cells: list[str], column: int | None) -> str:
    return cells[column].strip() if column is not None and column < len(cells) else ""
