"""What a document store yields, and how one record becomes a document."""

import json
from datetime import date, time
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from ner_core.files.records import MISSING, look_up, match_name
from ner_core.files.streams import MAX_RECORD_BYTES, TOO_LARGE, decode
from ner_core.messages import RecordError, listed, quoted

DEFAULT_ID_COLUMN = "id"

_TYPE_NAMES = {type(None): "null", bool: "true or false", list: "a list", dict: "an object", str: "a string"}


class DocumentOptions(msgspec.Struct, frozen=True):
    """Which columns hold the text, the id and the values to keep, and how the files are written."""

    text_column: str = "text"
    id_column: str | None = None  # None: `id` where there is one, otherwise the file and position
    keep: tuple[str, ...] = ()
    encoding: str = "utf-8"
    quoting: str = "auto"  # or "none": a quote in a CSV or TSV file is always text

    def named_columns(self) -> list[tuple[str, str]]:
        """Return (column, option) for each column that has to exist, such as ("text", "--text-column")."""
        ids = [(self.id_column, "--id-column")] if self.id_column is not None else []
        return [(self.text_column, "--text-column"), *ids, *((name, "--keep") for name in self.keep)]


class Document(NamedTuple):
    """One text to tag."""

    id: str
    text: str
    kept: tuple[str | None, ...] = ()  # a value for each `--keep` column
    warning: str | None = None  # for the user, with the file and line: the document may be misread


class Reject(msgspec.Struct, frozen=True):
    """A record that could not be read, and why. It is stored as a line of `_rejects/*.jsonl`."""

    file: str
    line: int  # in Parquet, the row
    reason: str


def no_such_column(name: str, option: str, names: Any) -> RecordError:
    """Return the error for a missing column, listing the `names` that exist."""
    return RecordError(
        f"there is no column {quoted(name)} among {listed(names) or 'none'}; name one with {option}"
    )


def required_columns(names: list[str], options: DocumentOptions) -> list[str]:
    """Return those of a table's columns that the options need. Raise RecordError if a named one is absent."""
    columns = []
    for path, option in [*options.named_columns(), (options.id_column or DEFAULT_ID_COLUMN, None)]:
        name = match_name(path, names) or match_name(path.partition(".")[0], names)
        if name is not None:
            columns.append(name)
        elif option:
            raise no_such_column(path, option, names)
    return list(dict.fromkeys(columns))


def document_from_columns(record: Any, fallback_id: str, options: DocumentOptions) -> Document:
    """Return the document in a JSON object or a table's row, or raise RecordError."""
    if not isinstance(record, dict):
        raise RecordError(f'the record is {_type_name(record)}, not an object; write it as {{"text": …}}')
    text = look_up(record, options.text_column)
    if text is MISSING:
        raise no_such_column(options.text_column, "--text-column", record)
    if not isinstance(text, str | bytes):
        raise RecordError(
            f"{quoted(options.text_column)} is {_type_name(text)}, not text; fix or remove the record"
        )
    if len(text) > MAX_RECORD_BYTES:
        raise RecordError(TOO_LARGE)
    identifier = _to_string(look_up(record, options.id_column or DEFAULT_ID_COLUMN))
    if not identifier and options.id_column is not None:
        raise RecordError(f"the record has no id under {quoted(options.id_column)}; give it one")
    kept = tuple(_to_string(look_up(record, name)) for name in options.keep)
    text = decode(text) if isinstance(text, bytes) else _valid_unicode(text)
    return Document(identifier or fallback_id, text, kept)


def _type_name(value: Any) -> str:
    return _TYPE_NAMES.get(
        type(value), "a number" if isinstance(value, int | float | Decimal) else "another type"
    )


def _valid_unicode(text: str) -> str:
    """Return `text`, unless it holds a lone surrogate, which JSON allows and Parquet cannot store."""
    try:
        text.isascii() or text.encode()  # ASCII is checked without a copy
    except UnicodeEncodeError as error:
        half = ascii(text[error.start])
        raise RecordError(
            f"the text holds a lone surrogate ({half}), half of a character; remove it"
        ) from None
    return text


def _to_string(value: Any) -> str | None:
    """Return an id or a kept value as a string: a number as written, a list or an object as JSON."""
    if value is None or value is MISSING:
        return None
    if isinstance(value, bool | list | dict):
        try:
            return _valid_unicode(_to_json(value))
        except (RecursionError, TypeError):
            raise RecordError("an id or kept value cannot be written as JSON; flatten it") from None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.isoformat() if isinstance(value, date | time) else _valid_unicode(str(value))


def _to_json(value: Any) -> str:
    """Do as `json.dumps`, which cannot write a number as it was read. Loops halve the recursion's depth."""
    items = []
    if isinstance(value, dict):
        for key, item in value.items():
            items.append(f"{_to_json(_to_string(key))}: {_to_json(item)}")
        return f"{{{', '.join(items)}}}"
    if isinstance(value, list | tuple):
        for item in value:
            items.append(_to_json(item))
        return f"[{', '.join(items)}]"
    if isinstance(value, Decimal):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=_to_string)
