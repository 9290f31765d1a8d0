"""What one line of a file with a row per token says."""

import re
from enum import Enum, auto

from ner_core.files.tables import repeats_header, split_line
from ner_core.labelled.layout import Columns
from ner_core.labelled.tags import TagReader
from ner_core.messages import RecordError, quoted

LANGUAGE_PREFIX = re.compile(r"[a-z]{2,3}(?:-[a-z]+)*:(?=.)")
QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')

_SPACES = re.compile("[ \t]+")
_MARKER = re.compile(r"[\" ]*(?:\S+\s+)??-DOCSTART-|#\s*(?:newdoc|begin document|##MEDLINE)\b", re.IGNORECASE)
_METADATA = re.compile(
    r"# ?[\w.]{2,}(?: [\w.]+)? ?=(?:\s|$)|# [\w.]+=|#end document|#\t\S+://|#\t.*\t\[[\d-]+\]"
)
_LABEL_STUDIO_FILLER = " -X- _ "
_SUBTOKEN_NUMBER = re.compile(r"\d+[-.]\d+")


class Line(Enum):
    """A line that is not a token. Each value is how the notes count it."""

    BLANK = auto()
    MARKER = "document markers dropped"
    COMMENT = "comment lines dropped"
    HEADER = "header and title rows dropped"
    MULTIWORD = "multi-word and empty-node rows dropped"


def cells_of(text: str, separator: str) -> list[str]:
    if separator == " " or (separator == "\t" and "\t" not in text):  # editors turn tabs into spaces
        if _LABEL_STUDIO_FILLER in text:  # its labels may hold spaces
            token, _, tag = text.partition(_LABEL_STUDIO_FILLER)
            return [token, *_LABEL_STUDIO_FILLER.split(), tag]
        cells = text.split(" ")
        if "" in cells or "\t" in text:  # the regular expression is several times slower
            cells = _SPACES.split(text.strip(" \t"))
        # Files with a character per line have spaces as tokens, or what trimming left of them.
        return [" " * text.startswith("  "), *cells] if len(cells) == 1 and text.startswith(" ") else cells
    return text.split("\t") if separator == "\t" else split_line(text, separator)


def kind_of(text: str) -> Line | None:
    """What a line is whatever the columns are. None means that they decide."""
    text = text.lstrip("\ufeff")  # joined files keep their marks
    if not text.strip() or text == "\x1a":  # the end-of-file mark of old Windows tools
        return Line.BLANK
    if text[0] != "#" and "docstart" not in text.lower():  # as nearly all lines
        return None
    if _MARKER.match(text):
        return Line.MARKER
    return Line.COMMENT if _METADATA.match(text) else None


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if QUOTED_CELL.fullmatch(cell) else cell


class RowParser:
    def __init__(self, columns: Columns, tags: TagReader, is_ragged: bool = False) -> None:
        self._columns = columns
        self._tags = tags
        self._is_ragged = is_ragged
        self._needed = max(columns.token, columns.tag) + 1

    def parse_line(self, text: str) -> tuple[str, str] | Line:
        if kind := kind_of(text):
            return kind
        columns = self._columns
        cells = cells_of(text, columns.separator)
        if columns.quoted:
            cells = [unquoted(cell) for cell in cells]
        if text[0] == "#" and columns.counter == 0:
            return Line.COMMENT
        try:
            if columns.separator == " " and len(cells) < columns.width and not self._is_ragged:
                raise self._wrong_width(cells)
            return self._parse_cells(cells)
        except RecordError:
            if text[0] == "#" and not self._could_be_token(cells):
                return Line.COMMENT
            raise

    def parse_row(self, cells: list[str]) -> tuple[str, str] | Line:
        """A row of a table, which the CSV parser has split."""
        if not any(map(str.strip, cells)):
            return Line.BLANK
        return kind_of(self._columns.separator.join(cells)) or self._parse_cells(cells)

    def _parse_cells(self, cells: list[str]) -> tuple[str, str] | Line:
        columns = self._columns
        is_wider = len(cells) > columns.width and any(map(str.strip, cells[columns.width :]))
        if len(cells) < self._needed or (is_wider and not self._is_ragged):
            raise self._wrong_width(cells)
        if repeats_header(cells, columns.header):
            return Line.HEADER
        if columns.counter == 0 and _SUBTOKEN_NUMBER.fullmatch(cells[0]):
            return Line.MULTIWORD
        token = cells[columns.token].strip(" ") or cells[columns.token][:1]
        if token.upper() == "-DOCSTART-":
            return Line.MARKER
        if columns.language_prefix and (prefix := LANGUAGE_PREFIX.match(token)):
            token = token[prefix.end() :]
        return token, self._tags.read(cells[columns.tag])

    def _could_be_token(self, cells: list[str]) -> bool:
        """Whether a line that starts with # is a hashtag or a # with a faulty tag, and not a comment."""
        if self._columns.token > 0 or len(cells) > self._columns.width:
            return False
        if cells[0].strip("#"):
            return " " not in cells[0] and "=" not in cells[0]
        return len(cells) == self._columns.width and bool(
            re.fullmatch("0|[BIESLUM][-_]?", cells[self._columns.tag])
        )

    def _wrong_width(self, cells: list[str]) -> RecordError:
        separator, width = self._columns.separator, self._columns.width
        if len(cells) < width:
            remedy = "add the missing tag or column"
        elif separator == " ":
            remedy = "if a token holds a space, part the columns with tabs"
        elif separator == "\t":
            remedy = "remove the stray tab"
        else:
            remedy = "put quotes around a token that holds the separator"
        row = quoted(separator.join(cells))
        return RecordError(f"other rows have {width} columns, but {row} has {len(cells)}; {remedy}")
