"""Brings the many shapes of a labelled record to one: a dictionary of lists."""

import re
from typing import Any

from ner_core.messages import RecordError


def as_fields(record: Any) -> dict[str, Any]:
    """A record as a dictionary, whether it is an object, a list of tokens or a spaCy training example."""
    match record:
        case RecordError():
            raise record
        case {"tokens": [{}, *_] as tokens} if "text" not in record:
            return record | _by_key(tokens)
        case dict():
            return record
        case [str(text), dict(labels)]:  # spaCy's training examples
            return {"text": text} | labels
        case [[str(), str()], *_] if all(isinstance(pair, list) and len(pair) == 2 for pair in record):
            return {"tokens": [pair[0] for pair in record], "tags": [pair[1] for pair in record]}
        case [{}, *_]:
            return _by_key(record)
    raise RecordError('the record is not an object; write it as {"tokens": […], "tags": […]}')


def as_list(value: Any) -> list[str] | None:
    """Tokens or tags, from a list or from a string that separates them with spaces. Otherwise None."""
    if isinstance(value, str):
        return [item for item in re.split("[ \t\r\n]", value) if item]
    if not isinstance(value, list):
        return None
    if all(type(item) is str for item in value):
        return value
    if any(isinstance(item, list | dict | bytes) for item in value):
        return None
    return ["" if item is None else str(item) for item in value]


def as_tag_list(value: Any) -> list[str] | None:
    """Like `as_list`, but a string may also separate its tags with commas."""
    return as_list(value.replace(",", " ") if isinstance(value, str) else value)


def _by_key(tokens: list[Any]) -> dict[str, Any]:
    """An object per token becomes a list per key."""
    if not all(isinstance(token, dict) for token in tokens):
        raise RecordError("some tokens are objects and some are not; write them all alike")
    keys = list(tokens[0])[:32]
    return {"tokens": None} | {key: [token.get(key) for token in tokens] for key in keys}
