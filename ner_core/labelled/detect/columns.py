"""Work out the layout of a file with a row per token, from its first lines."""

import re
from itertools import islice, takewhile
from typing import NamedTuple

from ner_core.files import tables
from ner_core.files.records import plain_name
from ner_core.files.streams import CHUNK_BYTES, TextStream, decode, suffix_of
from ner_core.labelled import names
from ner_core.labelled.conll import LINE_TOO_LONG, LONGEST_LINE
from ner_core.labelled.detect.roles import SampledColumns, transposed
from ner_core.labelled.detect.tags import as_tags, is_tag_column, settle_style
from ner_core.labelled.layout import Columns, Layout, ReadOptions
from ner_core.labelled.rows import LANGUAGE_PREFIX, QUOTED_CELL, Line, cells_of, kind_of, unquoted
from ner_core.messages import RecordError, error_at

_SEPARATORS = {None: ("\t", ",", ";", " ", "|"), "conll": ("\t", " "), "csv": tables.SEPARATORS}
_SEPARATOR_SAMPLE = 200  # lines
_HEADER_SAMPLE = 500
_HEADER_WITHIN = 30
_DECLARED_COLUMNS = re.compile(r"# ?global\.columns ?= ?(.+)")  # of CoNLL-U Plus
_INLINE_TAGS = re.compile(r"(?:[^\s,;]+[|/](?:O|[BIESLU]-[\w.-]+)(?: |$)){2}")
_WORD = re.compile(r"\s*[^\W\d_]{2}")


class _Row(NamedTuple):
    line: int
    cells: list[str]


def guess_columns(source: TextStream, options: ReadOptions) -> Layout:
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
    if 2 * sum(bool(_INLINE_TAGS.match(text)) for _, text in texts) > len(texts):
        problem = "each line holds a sentence with its tags inline; write one token and one tag on each line"
        raise error_at(source.uri, texts[0][0], problem)
    separator = max(_SEPARATORS[options.format], key=lambda sign: _fitness(texts, sign, options))
    rows = [_Row(number, cells_of(text, separator)) for number, text in texts]
    is_quoted = separator not in " \t" or (separator == "\t" and _is_quoted(source.uri, rows))
    if is_quoted and separator == "\t":
        rows = [_Row(row.line, [unquoted(cell) for cell in row.cells]) for row in rows]
    rows = [row for row in rows if any(map(str.strip, row.cells))] or rows
    try:
        header = _header(source.uri, rows, separator, options)
        body = [
            row.cells
            for row in rows
            if row.line > header.line and not tables.repeats_header(row.cells, header.cells)
        ]
        if not body:
            return Layout(uri=source.uri, format="csv", shape="token rows")
        has_breaks = Line.BLANK in kinds[rows[-len(body)].line : rows[-1].line]
        declared = _DECLARED_COLUMNS.match(lines[0])
        headings = declared[1].split() if declared else header.cells
        table = SampledColumns(body, headings, separator, options)
        tag, tags = table.tag_column(is_whole_file)
        token = table.token_column(tag)
        sentence, document, counter = table.grouping(token, tag, has_breaks)
    except RecordError as error:
        raise error_at(source.uri, rows[0].line, error) from None
    is_table = separator not in " \t" or sentence is not None or (counter is not None and not has_breaks)
    columns = Columns(
        separator=separator,
        width=table.width,
        token=token,
        tag=tag,
        sentence=sentence,
        document=document if is_table else None,
        counter=counter,
        header=tuple(headings),
        skipped_lines=header.line,
        quoted=is_quoted,
        language_prefix=len(body) > 1 and all(map(LANGUAGE_PREFIX.match, table.columns[token])),
    )
    return Layout(
        uri=source.uri,
        format="csv" if is_table else "conll",
        shape="token rows",
        encoding=options.encoding,
        splittable=source.is_seekable and not is_table,
        tags=settle_style(tags, options.scheme),
        columns=columns,
    )


def _sample(source: TextStream) -> tuple[list[str], bool]:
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
    readings = [as_tags(column, options.tag_names) for column in transposed(rows)]
    valid = max((reading.valid for reading in readings if is_tag_column(reading)), default=0)
    return valid * _SEPARATOR_SAMPLE + (0 if valid else len(rows))


def _is_quoted(uri: str, rows: list[_Row]) -> bool:
    """Spreadsheets quote every cell that holds a quote. A corpus leaves its quotes bare."""
    cells = [cell for row in rows for cell in row.cells if '"' in cell]
    if not cells:
        return suffix_of(uri) in tables.SUFFIXES
    is_needed = any(re.search('""|[,;]|^"(O|[BI]-.+)"$', cell) for cell in cells if cell != '""')
    return is_needed and all(map(QUOTED_CELL.fullmatch, cells))


def _header(uri: str, rows: list[_Row], separator: str, options: ReadOptions) -> _Row:
    """The row that names the columns, or an empty one at line 0."""
    given = (options.tag_column, options.token_column)
    asked = {plain_name(name) for name in given if name and not name.isdigit()}
    columns = transposed([row.cells for row in rows[:_HEADER_SAMPLE]])
    readings = {index: as_tags(column, options.tag_names) for index, column in enumerate(columns)}
    tagged = {
        index: reading
        for index, reading in readings.items()
        if is_tag_column(reading) and reading.style.notation != "type only"
    }
    untagged = takewhile(
        lambda index: not any(reading.tags[index] for reading in tagged.values()), range(len(rows))
    )
    above = [rows[index] for index in islice(untagged, _HEADER_WITHIN)]
    for row in reversed(above) if tagged else above:
        cells = {plain_name(cell) for cell in row.cells}
        has_tags, has_tokens = bool(cells & {*names.TAGS}), bool(cells & {*names.TOKENS, *names.TEXT})
        if len(row.cells) > 1 and (cells & asked or (has_tags and (has_tokens or tagged))):
            return row
    # In a spreadsheet, words above the tags are their heading, in whatever language.
    if above and (separator not in " \t" or suffix_of(uri) in tables.SUFFIXES):
        headings = {index: cell for index, cell in enumerate(above[-1].cells) if index in tagged}
        if headings and all(
            _WORD.match(cell) and cell not in tagged[at].types for at, cell in headings.items()
        ):
            return above[-1]
    return _Row(0, [])
