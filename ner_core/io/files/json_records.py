"""Read JSON Lines and JSON arrays, one record at a time.

Arrays are streamed with the standard library's decoder. ijson (3.6) cannot take its place: it gives no line
numbers and has no size limit, and it refuses NaN and raw tabs, which real exports hold. Its C backend also
changes a lone surrogate into another character, and crashes on an integer of 5,000 digits.
"""

import codecs
import json
import re
import string
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, partial
from typing import Any

import msgspec

from ner_core.base.messages import RecordError, error_at
from ner_core.io.files.lines import lines_before, lines_between
from ner_core.io.files.records import Record
from ner_core.io.files.streams import (
    CHUNK_BYTES,
    MAX_RECORD_BYTES,
    TOO_LARGE,
    WRONG_ENCODING,
    TextStream,
    TooLargeError,
    decode,
    suffix_of,
)

LINE_SUFFIXES = (".jsonl", ".ndjson", ".jsonlines")
SUFFIXES = (".json", *LINE_SUFFIXES)


class JsonNumber(Decimal):
    """A number that prints as it was written: `1e3` as `1e3`, and `1.10` as `1.10`."""

    __slots__ = ("_literal",)

    def __init__(self, literal: str) -> None:
        self._literal = literal

    def __str__(self) -> str:
        return self._literal


_DECODER = json.JSONDecoder(
    parse_float=JsonNumber,
    parse_int=lambda literal: JsonNumber(literal) if literal == "-0" else int(literal),
    parse_constant=lambda _: None,  # Python's own writer emits NaN for a missing value
    strict=False,
)
_STRICT_DECODER = msgspec.json.Decoder(float_hook=JsonNumber)
_MINUS_ZERO = re.compile(rb"-0(?![^\s,\]}])")  # which that one reads as 0
_PARSE_ERRORS = (ValueError, ArithmeticError, RecursionError)
_BLANK = object()  # the value of an empty line
_JSON_SPACE = " \t\n\r"
_SPACE = re.compile(r"[\s\ufeff]*")
_CONTROLS_TO_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)
_STRICT_SUBSTITUTES = ((b"NaN", b"0"), (b"Infinity", b"0"), (rb"\u", rb"\n"))  # \u: lone surrogates
_UNFINISHED_SCALAR = f"{string.ascii_letters}.+-".encode()


def parse_json(text: str) -> Any:
    """Parse one JSON value, with fractions as Decimal and NaN as None, or raise RecordError."""
    text = text.lstrip(_JSON_SPACE)
    try:
        value, end = _DECODER.raw_decode(text)  # `decode` would take twice as long on a short line
        if text[end:].strip(_JSON_SPACE):
            raise json.JSONDecodeError("Extra data", text, end)
    except _PARSE_ERRORS as error:
        raise _record_error(error) from None
    return value


def is_json_lines(source: TextStream) -> bool:
    """Whether each line is a record. Exports confuse .json and .jsonl, so the content decides."""
    head = source.head.strip()
    first, _, rest = head.partition(b"\n")
    if suffix_of(source.uri) in LINE_SUFFIXES:
        is_indented = first.strip() == b"{" and bool(rest)  # a brace alone is a log's half-written line
        return not is_indented and not re.match(rb"\[\s*[{\]]", head)
    return bool(rest) and first.startswith(b"{") and first.rstrip().endswith(b"}")


def read_json(
    source: TextStream, is_record: Callable[[dict[str, Any]], bool], start: int = 0, end: int | None = None
) -> Iterator[Record]:
    """Yield the records of a JSON file. `start` and `end` are byte offsets, for JSON Lines only.

    An object that fails `is_record` and holds one list of records, such as `{"rows": […]}`, yields that list.
    """
    if is_json_lines(source):
        return _read_lines(source, start, end)
    values = _JsonStream(source).values(is_record)
    return (Record(index, value, partial(int, line)) for index, (line, value) in enumerate(values))


def _record_error(error: Exception) -> RecordError:
    if isinstance(error, RecursionError):
        return RecordError("the JSON is nested too deeply (500 levels are safe); flatten it")
    cause = getattr(error, "msg", "a number is too large").removesuffix(" at")
    return RecordError(f"not valid JSON ({cause}); fix the record, or export the file again")


def _read_lines(source: TextStream, start: int, end: int | None) -> Iterator[Record]:
    @cache
    def first_line() -> int:
        return 1 if start <= source.bom_length else lines_before(source.uri, start - 1) + 2

    def line_number(index: int) -> int:
        return first_line() + index

    for index, (position, line) in enumerate(lines_between(source, start, end)):
        try:
            value = _parse_line(line)
        except RecordError as error:
            value = error
        if value is not _BLANK:
            yield Record(position, value, partial(line_number, index))


def _parse_line(line: bytes | None) -> Any:
    """Do as `parse_json`. msgspec is five times as fast, but only for lines that keep to the standard."""
    if line is None:
        raise TooLargeError(TOO_LARGE)
    try:
        if not _MINUS_ZERO.search(line):
            return _STRICT_DECODER.decode(line)
    except (msgspec.DecodeError, *_PARSE_ERRORS):
        pass
    text = decode(line).strip().lstrip("\ufeff")  # concatenated files keep their BOMs
    return parse_json(text) if text else _BLANK


class _JsonStream:
    """Parses top-level values, or the items of top-level arrays, with about one of them in memory."""

    def __init__(self, source: TextStream) -> None:
        self._source = source
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._buffer = ""
        self._offset = 0  # of the first unparsed character in the buffer
        self._line = 1  # of that character

    def values(self, is_record: Callable[[dict[str, Any]], bool]) -> Iterator[tuple[int, Any]]:
        """Yield each record with the line on which it starts."""
        while char := self._peek():
            if char == "[":
                yield from self._array_items()
                continue
            line, value = self._next_value()
            wrapped = _wrapped_records(value) if isinstance(value, dict) and not is_record(value) else None
            yield from ((line, record) for record in wrapped or [value])

    def _array_items(self) -> Iterator[tuple[int, Any]]:
        self._offset += 1
        while self._peek() != "]":
            yield self._next_value()
            if self._peek() == ",":
                self._offset += 1
            elif self._peek() != "]":
                problem = "not valid JSON (expecting ',' or ']'); fix it, or copy it again if cut short"
                raise error_at(self._source.uri, self._line, problem)
        self._offset += 1

    def _next_value(self) -> tuple[int, Any]:
        line = self._line
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._offset)
            except _PARSE_ERRORS as error:
                if self._complete_value():
                    continue
                self._advance(getattr(error, "pos", self._offset))
                raise error_at(self._source.uri, self._line, _record_error(error)) from None
            # A number at the end of the buffer may go on, as `1` does in `1e+5`.
            if end + 2 < len(self._buffer) or not self._read_more():
                self._advance(end)
                return line, value

    def _complete_value(self) -> bool:
        """Read on until the buffer holds a whole value or a syntax error. Return whether it grew."""
        has_grown = False
        while is_incomplete(self._buffer[self._offset :]) and self._read_more():
            has_grown = True
        return has_grown

    def _peek(self) -> str:
        """Skip whitespace, and return the next character, or "" at the end of the file."""
        while True:
            self._advance(_SPACE.match(self._buffer, self._offset).end())  # type: ignore[union-attr]
            if self._offset < len(self._buffer) or not self._read_more():
                return self._buffer[self._offset : self._offset + 1]

    def _advance(self, offset: int) -> None:
        self._line += self._buffer.count("\n", self._offset, offset)
        self._offset = offset

    def _read_more(self) -> bool:
        """Double the unparsed text, so that retries on a large value take linear time. False at the end."""
        unparsed = self._buffer[self._offset :]
        size = len(unparsed.encode())
        if size > MAX_RECORD_BYTES:
            raise error_at(self._source.uri, self._line, TOO_LARGE)
        chunk = self._source.stream.read(max(CHUNK_BYTES, min(size, MAX_RECORD_BYTES + 1 - size)))
        try:
            text = self._decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            line = self._line + unparsed.count("\n") + chunk.count(b"\n", 0, error.start)
            raise error_at(self._source.uri, line, WRONG_ENCODING) from None
        if chunk:
            self._buffer = unparsed + text
            self._offset = 0
        return bool(chunk)


def is_incomplete(text: str) -> bool:
    """Whether `text` ends in the middle of its first JSON value.

    This builds no objects, which for a value past the size limit could take twenty times its size.
    """
    # msgspec is stricter than `_DECODER`, and only the nesting matters here.
    outline = text.encode().translate(_CONTROLS_TO_SPACES)
    for lenient, strict in _STRICT_SUBSTITUTES:
        outline = outline.replace(lenient, strict)
    try:
        msgspec.json.decode(outline.rstrip(_UNFINISHED_SCALAR), type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        return "truncated" in str(error)
    return False


def _wrapped_records(wrapper: dict[str, Any]) -> list[Any] | None:
    """Return the object's list of records, if it has exactly one."""
    lists = [value for value in wrapper.values() if isinstance(value, list)]
    of_records = [value for value in lists if any(isinstance(item, dict | list) for item in value)]
    return of_records[0] if len(of_records) == 1 else None
