"""JSON Lines and JSON arrays, one record at a time."""

import codecs
import json
import re
import string
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, partial
from typing import Any

import msgspec

from ner_core.files.lines import lines_before, lines_between
from ner_core.files.records import Record
from ner_core.files.streams import (
    CHUNK_BYTES,
    MAX_RECORD_BYTES,
    TOO_LARGE,
    WRONG_ENCODING,
    TextStream,
    decode,
    suffix_of,
)
from ner_core.messages import RecordError, error_at

LINE_SUFFIXES = (".jsonl", ".ndjson", ".jsonlines")
SUFFIXES = (".json", *LINE_SUFFIXES)

# Decimals keep a number as written. Python's own writer emits NaN for a missing value.
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=lambda _: None, strict=False)
_FAILURES = (ValueError, ArithmeticError, RecursionError)
_SPACE = re.compile(r"[\s\ufeff]*")
_CONTROLS_TO_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)
_STAND_INS = ((b"NaN", b"0"), (b"Infinity", b"0"), (rb"\u", rb"\n"))  # the last is for lone surrogates
_UNFINISHED_SCALAR = f"{string.ascii_letters}.+-".encode()


def parse_json(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except _FAILURES as error:
        raise _explain(error) from None


def is_json_lines(source: TextStream) -> bool:
    """Whether each line is a record. Exports confuse the two extensions, so the content decides."""
    head = source.head.strip()
    first, _, rest = head.partition(b"\n")
    if suffix_of(source.uri) in LINE_SUFFIXES:
        return first.strip() != b"{" and not re.match(rb"\[\s*[{\]]", head)
    return bool(rest) and first.startswith(b"{") and first.rstrip().endswith(b"}")


def read_json(
    source: TextStream, is_record: Callable[[dict[str, Any]], bool], start: int = 0, end: int | None = None
) -> Iterator[Record]:
    """A lone object that fails `is_record` and wraps one list of records stands for that list."""
    if is_json_lines(source):
        return _read_lines(source, start, end)
    values = _ValueStream(source).values(is_record)
    return (Record(index, value, partial(int, line)) for index, (line, value) in enumerate(values))


def _explain(error: Exception) -> RecordError:
    if isinstance(error, RecursionError):
        return RecordError("the JSON is nested too deeply (500 levels are safe); flatten it")
    cause = (
        error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else "a number is too large"
    )
    return RecordError(f"not valid JSON ({cause}); mend the record, or export the file again")


def _read_lines(source: TextStream, start: int, end: int | None) -> Iterator[Record]:
    @cache
    def first_line() -> int:
        return 1 if start <= source.bom_length else lines_before(source.uri, start - 1) + 2

    def line_number(index: int) -> int:
        return first_line() + index

    for index, (position, line) in enumerate(lines_between(source, start, end)):
        try:
            if line is None:
                raise RecordError(TOO_LARGE)
            if not (text := decode(line).strip().lstrip("\ufeff")):  # joined files keep their marks
                continue
            value = parse_json(text)
        except RecordError as error:
            value = error
        yield Record(position, value, partial(line_number, index))


class _ValueStream:
    """Top-level values, or the items of top-level arrays, through a window that holds one of them."""

    def __init__(self, source: TextStream) -> None:
        self._source = source
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._window = ""
        self._at = 0
        self._line = 1

    def values(self, is_record: Callable[[dict[str, Any]], bool]) -> Iterator[tuple[int, Any]]:
        while sign := self._next_sign():
            if sign == "[":
                yield from self._items()
                continue
            line, value = self._value()
            wrapped = _wrapped_records(value) if isinstance(value, dict) and not is_record(value) else None
            yield from ((line, record) for record in wrapped or [value])

    def _items(self) -> Iterator[tuple[int, Any]]:
        self._advance(self._at + 1)
        while self._next_sign() != "]":
            yield self._value()
            if self._next_sign() == ",":
                self._advance(self._at + 1)
            elif self._next_sign() != "]":
                problem = "not valid JSON (expecting ',' or ']'); mend it, or copy it again if cut short"
                raise error_at(self._source.uri, self._line, problem)
        self._advance(self._at + 1)

    def _value(self) -> tuple[int, Any]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._at)
            except _FAILURES as error:
                if isinstance(error, json.JSONDecodeError) and self._could_be_cut(error) and self._widen():
                    while _is_cut_short(self._window) and self._widen():
                        pass
                    continue
                line = self._line + self._window.count("\n", self._at, getattr(error, "pos", self._at))
                raise error_at(self._source.uri, line, _explain(error)) from None
            # A number at the window's edge may go on.
            if end + 2 < len(self._window) or not self._widen():
                line = self._line
                self._advance(end)
                return line, value

    def _could_be_cut(self, error: json.JSONDecodeError) -> bool:
        return error.msg.startswith("Unterminated") or error.pos + len("\\ud83d\\ude00") >= len(self._window)

    def _next_sign(self) -> str:
        while True:
            self._advance(_SPACE.match(self._window, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._window) or not self._widen():
                return self._window[self._at : self._at + 1]

    def _advance(self, to: int) -> None:
        self._line += self._window.count("\n", self._at, to)
        self._at = to

    def _widen(self) -> bool:
        """Double what is unparsed, so that the retries on one large value add up to linear time."""
        held = len(self._window[self._at :].encode())
        if held > MAX_RECORD_BYTES:
            raise error_at(self._source.uri, self._line, TOO_LARGE)
        chunk = self._source.stream.read(max(CHUNK_BYTES, min(held, MAX_RECORD_BYTES + 1 - held)))
        try:
            text = self._decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            line = self._line + self._window.count("\n", self._at) + chunk.count(b"\n", 0, error.start)
            raise error_at(self._source.uri, line, WRONG_ENCODING) from None
        if chunk:
            self._window, self._at = self._window[self._at :] + text, 0
        return bool(chunk)


def _is_cut_short(text: str) -> bool:
    """Builds no objects, which for a value past the limit could take twenty times its size."""
    # msgspec is stricter than `_DECODER`, and only the nesting matters here.
    outline = text.encode().translate(_CONTROLS_TO_SPACES)
    for lenient, strict in _STAND_INS:
        outline = outline.replace(lenient, strict)
    try:
        msgspec.json.decode(outline.rstrip(_UNFINISHED_SCALAR), type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        return "truncated" in str(error)
    return False


def _wrapped_records(wrapper: dict[str, Any]) -> list[Any] | None:
    lists = [value for value in wrapper.values() if isinstance(value, list)]
    of_records = [value for value in lists if any(isinstance(item, dict | list) for item in value)]
    return of_records[0] if len(of_records) == 1 else None
