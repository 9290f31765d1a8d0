"""What a document store yields, and how one record becomes a document."""

import json
from datetime import date, time
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from ner_core.files.records import MISSING, look_up
from ner_core.files.streams import MAX_RECORD_BYTES, TOO_LARGE, decode
from ner_core.messages import RecordError, listed, quoted

DEFAULT_ID_COLUMN = "id"

_KINDS = {type(None): "null", bool: "true or false", list: "a list", dict: "an object", str: "a string"}


class DocumentOptions(msgspec.Struct, frozen=True):
    text_column: str = "text"
    id_column: str | None = None  # None: `id` where there is one, otherwise the file and position
    keep: tuple[str, ...] = ()
    encoding: str = "utf-8"

    def named_columns(self) -> list[tuple[str, str]]:
        """Each column that has to exist, with the option that names it."""
        ids = [(self.id_column, "--id-column")] if self.id_column is not None else []
        return [(self.text_column, "--text-column"), *ids, *((name, "--keep") for name in self.keep)]


class Document(NamedTuple):
    id: str
    text: str
    kept: tuple[str | None, ...] = ()


class Reject(msgspec.Struct, frozen=True):
    """A record that could not be read, and why. It is stored as a line of `_rejects/*.jsonl`."""

    file: str
    line: int  # in Parquet, the row
    reason: str


def no_such_column(name: str, option: str, names: Any) -> RecordError:
    return RecordError(
        f"there is no column {quoted(name)} among {listed(names) or 'none'}; name one with {option}"
    )


def document_of(record: Any, fallback_id: str, options: DocumentOptions) -> Document:
    if isinstance(record, RecordError):
        raise record
    if not isinstance(record, dict):
        raise RecordError(f'the record is {_kind(record)}, not an object; write it as {{"text": …}}')
    text = look_up(record, options.text_column)
    if text is MISSING:
        raise no_such_column(options.text_column, "--text-column", record)
    if not isinstance(text, str | bytes):
        raise RecordError(
            f"{quoted(options.text_column)} is {_kind(text)}, not text; mend or remove the record"
        )
    if len(text) > MAX_RECORD_BYTES:
        raise RecordError(TOO_LARGE)
    identifier = _as_written(look_up(record, options.id_column or DEFAULT_ID_COLUMN))
    if not identifier and options.id_column is not None:
        raise RecordError(f"the record has no id under {quoted(options.id_column)}; give it one")
    kept = tuple(_as_written(look_up(record, name)) for name in options.keep)
    return Document(
        identifier or fallback_id, decode(text) if isinstance(text, bytes) else _whole(text), kept
    )


def _kind(value: Any) -> str:
    return _KINDS.get(type(value), "a number" if isinstance(value, int | float | Decimal) else "another type")


def _whole(text: str) -> str:
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError as error:
        half = ascii(text[error.start])
        raise RecordError(
            f"the text holds a lone surrogate ({half}), half of a character; remove it"
        ) from None
    return text


def _as_written(value: Any) -> str | None:
    if value is None or value is MISSING:
        return None
    if isinstance(value, bool | list | dict):
        try:
            return _whole(json.dumps(value, ensure_ascii=False, default=_as_json))
        except (RecursionError, TypeError):
            raise RecordError("an id or kept value cannot be written as JSON; flatten it") from None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.isoformat() if isinstance(value, date | time) else _whole(str(value))


def _as_json(value: Any) -> float | str | None:
    return float(value) if isinstance(value, Decimal) else _as_written(value)
