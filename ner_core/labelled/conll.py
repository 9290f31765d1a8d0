"""CoNLL columns: a token per line, and blank lines between sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain

from ner_core.files.lines import lines_before, seek_line
from ner_core.files.streams import TextStream, decode
from ner_core.labelled.builder import LONGEST_SENTENCE, TOO_LONG, SentenceBuilder
from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.layout import Columns, Layout
from ner_core.labelled.rows import Line, RowParser
from ner_core.labelled.sentence import Sentence
from ner_core.messages import RecordError, error_at

LONGEST_LINE = 1 << 20
LINE_TOO_LONG = f"a line is longer than the limit of {LONGEST_LINE >> 20} MB; write one token on each line"

_TEXT_COMMENT = re.compile(r"# ?text ?= ?(.*)")
_REMEMBERED_LINES = 1 << 16
_REMEMBERED_LENGTH = 100


class ConllReader:
    """Reads one byte range. Both its ends move on to the next place where a sentence has just ended."""

    def __init__(self, source: TextStream, layout: Layout, columns: Columns, notes: Diagnostics) -> None:
        self._source = source
        self._notes = notes
        self._builder = SentenceBuilder(layout, notes)
        self._parser = RowParser(columns, self._builder.tags, is_ragged=layout.tags.notation == "brackets")
        self._lines = iter(partial(source.stream.readline, LONGEST_LINE + 1), b"")
        self._known: dict[bytes, tuple[str, str]] = {}  # most lines of a corpus have been seen before
        self._skipped_lines = columns.skipped_lines
        self._body = source.bom_length + sum(
            len(source.stream.readline()) for _ in range(columns.skipped_lines)
        )
        self._start = 0

    def read(self, start: int, end: int | None) -> Iterator[Sentence]:
        stop = None if end is None else self._cut_after(end)
        self._start = self._cut_after(start)
        if stop is not None and self._start >= stop:
            return
        if self._source.is_seekable:
            self._source.stream.seek(max(self._start, self._body))
        if not self._start and self._skipped_lines:
            self._notes.count(Line.HEADER.value, self._skipped_lines)
        yield from self._sentences(float("inf") if stop is None else stop)

    def _sentences(self, stop: float) -> Iterator[Sentence]:
        known, position = self._known, max(self._start, self._body)
        tokens: list[str] = []
        tags: list[str] = []
        gaps: list[int] = []  # where within the sentence lines were skipped
        starts_document, text = not self._start, None
        first_position = first_index = index = 0
        try:
            # A last blank line ends the last sentence.
            for index, line in enumerate(chain(self._lines, [b""])):
                row = known.get(line) or self._parse(line)
                if isinstance(row, tuple):
                    if not tokens:
                        first_position, first_index = position, index
                    elif len(tokens) == LONGEST_SENTENCE:
                        raise RecordError(TOO_LONG)
                    tokens.append(row[0])
                    tags.append(row[1])
                elif row in (Line.BLANK, Line.MARKER):
                    if tokens:
                        line_of = partial(self._line_of_token, first_index, gaps)
                        if sentence := self._builder.build(tokens, tags, line_of):
                            sentence.position, sentence.text = first_position, text
                            sentence.starts_document = starts_document
                            sentence.line = 0 if self._start else line_of(0)
                            yield sentence
                        tokens, tags, gaps, starts_document, text = [], [], [], False, None
                    if position >= stop:
                        return
                    if row is Line.MARKER:
                        self._notes.count(row.value)
                        starts_document = True
                else:
                    self._notes.count(str(row.value))
                    if tokens:
                        gaps.append(len(tokens))
                    elif comment := _TEXT_COMMENT.match(line.decode().rstrip("\r\n")):
                        text = comment[1]
                position += len(line)
        except RecordError as error:
            raise error_at(self._source.uri, self._first_line + index, error) from None

    def _parse(self, line: bytes) -> tuple[str, str] | Line:
        if line in (b"\n", b"\r\n"):
            return Line.BLANK
        if len(line) > LONGEST_LINE:
            raise RecordError(LINE_TOO_LONG)
        row = self._parser.parse_line(decode(line).rstrip("\r\n"))
        if isinstance(row, tuple) and len(line) < _REMEMBERED_LENGTH:
            if len(self._known) == _REMEMBERED_LINES:
                self._known.clear()
            self._known[line] = row
        return row

    def _cut_after(self, offset: int) -> int:
        """The first blank line or marker past `offset` that follows a token. Nothing carries over it."""
        if not offset:
            return 0
        position, follows_token = seek_line(self._source, max(offset, self._body)), False
        for line in iter(partial(self._source.stream.readline, LONGEST_LINE + 1), b""):
            try:
                row = self._parse(line)
            except RecordError:  # the range that owns the line reports it
                row = Line.COMMENT
            if follows_token and row in (Line.BLANK, Line.MARKER):
                break
            follows_token = not isinstance(row, Line)
            position += len(line)
        return position

    @cached_property
    def _first_line(self) -> int:
        return 1 + (lines_before(self._source.uri, self._start) if self._start else self._skipped_lines)

    def _line_of_token(self, first_index: int, gaps: list[int], token: int) -> int:
        return self._first_line + first_index + token + bisect_right(gaps, token)
