"""A record's values as strings, and their types in words."""

import json
from datetime import date, time
from decimal import Decimal
from typing import Any

from ner_core.base.messages import RecordError
from ner_core.io.files.records import MISSING

_TYPE_NAMES = {type(None): "null", bool: "true or false", list: "a list", dict: "an object", str: "a string"}


def type_name(value: Any) -> str:
    """Return the value's type in JSON's words, for a message."""
    return _TYPE_NAMES.get(
        type(value), "a number" if isinstance(value, int | float | Decimal) else "another type"
    )


def valid_unicode(text: str) -> str:
    """Return `text`, unless it holds a lone surrogate, which JSON allows and Parquet cannot store."""
    try:
        text.isascii() or text.encode()  # ASCII is checked without a copy
    except UnicodeEncodeError as error:
        half = ascii(text[error.start])
        raise RecordError(
            f"the text holds a lone surrogate ({half}), half of a character; remove it"
        ) from None
    return text


def to_string(value: Any) -> str | None:
    """Return an id or a kept value as a string: a number as written, a list or an object as JSON."""
    if type(value) is str:
        return value if value.isascii() else valid_unicode(value)
    if type(value) is int:
        return str(value)
    if value is None or value is MISSING:
        return None
    if isinstance(value, bool | list | dict):
        try:
            return valid_unicode(_to_json(value))
        except (RecursionError, TypeError):
            raise RecordError("an id or kept value cannot be written as JSON; flatten it") from None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.isoformat() if isinstance(value, date | time) else valid_unicode(str(value))


def _to_json(value: Any) -> str:
    """Do as `json.dumps`, which cannot write a number as it was read. Loops halve the recursion's depth."""
    items = []
    if isinstance(value, dict):
        for key, item in value.items():
            items.append(f"{_to_json(to_string(key))}: {_to_json(item)}")
        return f"{{{', '.join(items)}}}"
    if isinstance(value, list | tuple):
        for item in value:
            items.append(_to_json(item))
        return f"[{', '.join(items)}]"
    if isinstance(value, Decimal):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=to_string)
