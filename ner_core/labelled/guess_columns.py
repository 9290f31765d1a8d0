"""Work out the layout of a file with a row per token, from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ner_core.files import tables
from ner_core.files.records import plain_name
from ner_core.files.streams import CHUNK_BYTES, Source, decode, suffix_of
from ner_core.files.wording import RecordError, error_at, quoted
from ner_core.labelled import names
from ner_core.labelled.conll import LINE_TOO_LONG, LONGEST_LINE
from ner_core.labelled.guess_tags import TagColumn, as_tags, choose_tags, is_tag_column, settle_style
from ner_core.labelled.layout import Columns, Layout, ReadOptions
from ner_core.labelled.rows import LANGUAGE_PREFIX, QUOTED_CELL, Line, cells_of, kind_of, unquoted

_SEPARATORS = {None: ("\t", ",", ";", " ", "|"), "conll": ("\t", " "), "csv": tables.SEPARATORS}
_SEPARATOR_SAMPLE = 200  # lines
_HEADER_WITHIN = 30
_WIDEST = 64
_NUMBER = re.compile(r"\d{1,9}(?:[-.]\d+)?")


class _Row(NamedTuple):
    line: int
    cells: list[str]


def guess_columns(source: Source, options: ReadOptions) -> Layout:
    lines, is_whole_file = _sample(source)
    kinds = [kind_of(text) for text in lines]
    texts = [(number, text) for number, text in enumerate(lines, 1) if not kinds[number - 1]]
    # A line that starts with # may be either a token or a comment, so it is poor evidence.
    texts = [(number, text) for number, text in texts if text[0] != "#" or "\t" in text[:2]] or texts
    if not texts:
        if not is_whole_file:
            raise error_at(
                source.uri, 1, "the file begins with no tokens; remove the comments or blank lines"
            )
        return Layout(uri=source.uri, format="conll", shape="token rows")
    separator = max(_SEPARATORS[options.format], key=lambda sign: _fitness(texts, sign, options))
    rows = [_Row(number, cells_of(text, separator)) for number, text in texts]
    is_quoted = separator not in " \t" or (separator == "\t" and _is_quoted(source.uri, rows))
    if is_quoted and separator == "\t":
        rows = [_Row(row.line, [unquoted(cell) for cell in row.cells]) for row in rows]
    rows = [row for row in rows if any(map(str.strip, row.cells))] or rows
    try:
        header = _header(source.uri, rows, separator, options)
        body = [row.cells for row in rows if row.line > header.line and row.cells != header.cells]
        if not body:
            return Layout(uri=source.uri, format="csv", shape="token rows")
        has_breaks = Line.BLANK in kinds[rows[-len(body)].line : rows[-1].line]
        table = _Table(body, header.cells, separator, options)
        tag, tags = table.tag_column(is_whole_file)
        token = table.token_column(tag)
        sentence, document, counter = table.grouping(token, tag, has_breaks)
    except RecordError as error:
        raise error_at(source.uri, rows[0].line, error) from None
    is_table = separator not in " \t" or sentence is not None or (counter is not None and not has_breaks)
    is_table &= separator != " " and not (separator == "\t" and Line.COMMENT in kinds)
    columns = Columns(
        separator=separator,
        width=table.width,
        token=token,
        tag=tag,
        sentence=sentence if is_table else None,
        document=document if is_table else None,
        counter=counter,
        header=tuple(header.cells),
        skipped_lines=header.line,
        quoted=is_quoted,
        language_prefix=len(body) > 1 and all(map(LANGUAGE_PREFIX.match, table.columns[token])),
    )
    return Layout(
        uri=source.uri,
        format="csv" if is_table else "conll",
        shape="token rows",
        encoding=options.encoding,
        splittable=source.is_plain and not is_table,
        tags=settle_style(tags, options.scheme),
        columns=columns,
    )


def _sample(source: Source) -> tuple[list[str], bool]:
    content = source.stream.read(CHUNK_BYTES) + (last := source.stream.readline(LONGEST_LINE + 1))
    lines = []
    for number, line in enumerate(content.split(b"\n"), 1):
        try:
            if len(line) > LONGEST_LINE:
                raise RecordError(LINE_TOO_LONG)
            lines.append(decode(line).rstrip("\r"))
        except RecordError as error:
            raise error_at(source.uri, number, error) from None
    return lines, not last


def _fitness(texts: list[tuple[int, str]], separator: str, options: ReadOptions) -> int:
    """How many of the first lines this separator splits into a tag and something else."""
    rows = [cells_of(text, separator) for _, text in texts[:_SEPARATOR_SAMPLE] if separator in text]
    rows = [[unquoted(cell) for cell in row] for row in rows if sum(map(bool, row)) > 1]
    readings = [as_tags(column, options.tag_names) for column in _transposed(rows)]
    valid = max((reading.valid for reading in readings if is_tag_column(reading)), default=0)
    return valid * _SEPARATOR_SAMPLE + (0 if valid else len(rows))


def _transposed(rows: Sequence[list[str]]) -> list[list[str]]:
    width = min(_WIDEST, max(map(len, rows), default=0))
    return [[row[index].strip() if index < len(row) else "" for row in rows] for index in range(width)]


def _is_quoted(uri: str, rows: list[_Row]) -> bool:
    """Spreadsheets quote every cell that holds a quote. A corpus leaves its quotes bare."""
    cells = [cell for row in rows for cell in row.cells if '"' in cell]
    if not cells:
        return suffix_of(uri) in tables.SUFFIXES
    is_needed = any(re.search('""|[,;]|^"(O|[BI]-.+)"$', cell) for cell in cells if cell != '""')
    return is_needed and all(map(QUOTED_CELL.fullmatch, cells))


def _header(uri: str, rows: list[_Row], separator: str, options: ReadOptions) -> _Row:
    """The row that names the columns, or an empty one at line 0."""
    asked = {
        plain_name(name) for name in (options.tag_column, options.token_column) if name and not name.isdigit()
    }
    readings = [
        as_tags(column, options.tag_names) for column in _transposed([row.cells for row in rows[:500]])
    ]
    tagged = [
        reading for reading in readings if is_tag_column(reading) and reading.style.notation != "type only"
    ]
    first_tagged = next(
        (index for index in range(len(rows[:500])) if any(r.tags[index] for r in tagged)), None
    )
    above = rows[: _HEADER_WITHIN if first_tagged is None else min(first_tagged, _HEADER_WITHIN)]
    for row in reversed(above) if tagged else above:
        cells = {plain_name(cell) for cell in row.cells}
        has_tags, has_tokens = bool(cells & {*names.TAGS}), bool(cells & {*names.TOKENS, *names.TEXT})
        if len(row.cells) > 1 and (cells & asked or (has_tags and (has_tokens or tagged))):
            return row
    # In a spreadsheet, words above the tags are their heading, in whatever language.
    if tagged and above and (separator not in " \t" or suffix_of(uri) in tables.SUFFIXES):
        cells = above[-1].cells
        headings = [
            cells[index] for index in range(len(cells)) if index < len(readings) and readings[index] in tagged
        ]
        if headings and all(
            re.match(r"\s*[^\W\d_]{2}", cell) and cell not in tagged[0].types for cell in headings
        ):
            return above[-1]
    return _Row(0, [])


class _Table:
    """The sample below the header, by column."""

    def __init__(
        self, rows: list[list[str]], header: list[str], separator: str, options: ReadOptions
    ) -> None:
        self._options = options
        self._header = header
        self._example = separator.join(rows[0])
        widths = Counter(len(row) for row in rows if len(row) > 1)
        usual = max(widths, key=lambda width: (widths[width], -width), default=1)
        self.width = len(header) or (max(widths, default=1) if separator == "\t" else usual)
        if separator == " " and not any("*" in row for row in rows):  # bracket columns vary in number
            rows = [row for row in rows if len(row) == self.width] or rows
        self.columns = _transposed(rows)
        self._readings = [as_tags(column, options.tag_names) for column in self.columns]

    def tag_column(self, is_whole_file: bool) -> tuple[int, TagColumn]:
        tag = self._asked(self._options.tag_column, "--tag-column")
        if tag is None and len(self.columns) > 1:
            token = self._asked(self._options.token_column, "--token-column")
            token = self._named(names.TOKENS) if token is None else token
            if (
                token is None
                and len(self.columns) == 2
                and self._readings[1].valid >= self._readings[0].valid
            ):
                token = 0  # the usual order settles a token such as B-52
            candidates = {index: reading for index, reading in enumerate(self._readings) if index != token}
            tag = choose_tags(candidates, is_whole_file)
        if tag is None and all(cell.isdecimal() for cell in self.columns[-1]) and len(self.columns) > 1:
            raise RecordError("the tags are numbers; say what they mean with --tag-names O,B-PER,I-PER,…")
        if tag is None:
            raise RecordError(
                f"no column of {quoted(self._example)} and the rows below holds tags such as O or B-PER; "
                "write a token and its tag on each line, or give --tag-column"
            )
        return tag, self._readings[tag]

    def token_column(self, tag: int) -> int:
        token = self._asked(self._options.token_column, "--token-column")
        if token == tag or len(self.columns) < 2:
            raise RecordError("tokens and tags need a column each; check --token-column and --tag-column")
        token = self._named(names.TOKENS) if token is None else token
        if token is not None and token != tag:
            return token
        others = [index for index in range(len(self.columns)) if index != tag]
        variety = {index: len(set(self.columns[index])) for index in others}
        for is_unlikely in (
            lambda index: not any(self.columns[index]),
            lambda index: _is_numeric(self.columns[index]) or _is_in_runs(self.columns[index]),
            lambda index: (
                self._readings[index].valid == len(self.columns[index]) and self._is_prefixed(index)
            ),
            lambda index: (
                3 * variety[index] < max(variety[other] for other in others) > 200
            ),  # parts of speech
        ):
            others = [index for index in others if not is_unlikely(index)] or others
        named = self._named(names.TEXT)
        return named if named in others else others[0]

    def grouping(self, token: int, tag: int, has_breaks: bool) -> tuple[int | None, int | None, int | None]:
        """The columns that tell sentences apart, tell documents apart, and number the tokens."""
        others = [index for index in range(len(self.columns)) if index not in (token, tag)]
        counter = next((index for index in others if _is_counter(self.columns[index])), None)
        sentence = self._asked(self._options.sentence_column, "--sentence-column")
        if sentence is None and self._named(names.SENTENCE) in others:
            sentence = self._named(names.SENTENCE)
        if sentence is None and not has_breaks and counter is None:
            in_runs = [index for index in others if index < token and _is_in_runs(self.columns[index])]
            sentence = max(in_runs, key=lambda index: len(set(self.columns[index])), default=None)
        document = self._named(names.DOCUMENT)
        return sentence, document if document in others else None, counter if sentence is None else None

    def _is_prefixed(self, index: int) -> bool:
        return self._readings[index].style.notation != "type only"

    def _asked(self, wanted: str | None, option: str) -> int | None:
        width = len(self.columns)
        return None if wanted is None else names.named_column(wanted, option, self._header[:width], width)

    def _named(self, known: Sequence[str]) -> int | None:
        name = names.usual(self._header[: len(self.columns)], known)
        return None if name is None else self._header.index(name)


def _is_numeric(column: list[str]) -> bool:
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in column)
    return 10 * numbers >= 9 * len(column) and (len(column) > 3 or column[0] in ("0", "1"))


def _is_in_runs(column: list[str]) -> bool:
    """Whether it names something longer than a token: each value fills one unbroken run of rows."""
    filled = [cell for cell in column if cell]
    runs = 1 + sum(above != below for above, below in pairwise(filled))
    is_unbroken = runs == len(set(filled)) or 4 * runs < len(column)
    return bool(filled) and is_unbroken and 3 * runs <= 2 * len(column)


def _is_counter(column: list[str]) -> bool:
    """Whether it counts up from 0 or 1, and starts again. A row index never does."""
    if not _is_numeric(column):
        return False
    numbers = [int(cell) for cell in column if cell.isdecimal() and len(cell) < 10]
    steps = sum(below == above + 1 or below == numbers[0] < above for above, below in pairwise(numbers))
    starts_again = numbers.count(numbers[0]) > 1 if numbers else False
    return 5 * steps >= 4 * (len(numbers) - 1) and (starts_again or len(numbers) < len(column))
