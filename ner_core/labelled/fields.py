"""Labelled records come in many outlines. These functions bring each to one: a dictionary of lists."""

import ast
import re
from typing import Any

from ner_core.files.json_records import parse_json
from ner_core.messages import RecordError, quoted

_QUOTED_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|(?<![\w.])-?\d{1,9}(?![\w.])""")
_LONGEST_PRINTED_LIST = 1 << 20  # Python's parser takes hundreds of times the memory


def as_fields(record: Any, is_table: bool = False) -> dict[str, Any]:
    match record:
        case RecordError():
            raise record
        case dict() if is_table:
            return {name: _cell_value(cell) for name, cell in record.items()}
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
    """Tokens or tags, from a list of them or from a string of them parted by spaces."""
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
    return as_list(value.replace(",", " ") if isinstance(value, str) else value)


def _by_key(tokens: list[Any]) -> dict[str, Any]:
    """An object per token becomes a list per key."""
    if not all(isinstance(token, dict) for token in tokens):
        raise RecordError("some tokens are objects and some are not; write them all alike")
    keys = list(tokens[0])[:32]
    return {"tokens": None} | {key: [token.get(key) for token in tokens] for key in keys}


def _cell_value(cell: str) -> Any:
    """The list that JSON, Python or NumPy printed into a table's cell. Any other cell is text."""
    printed = cell.strip()
    if not (printed.endswith("]") and re.match(r"""\[\s*[]['"({\d]""", printed)):
        return cell
    try:
        return parse_json(printed)
    except RecordError:
        if len(printed) > _LONGEST_PRINTED_LIST:
            raise RecordError(
                f"the cell {quoted(printed)} is too long for a Python list; write JSON"
            ) from None
    try:
        # NumPy prints no commas, and Python would join its strings into one.
        if not _QUOTED_ITEM.sub("", printed)[1:-1].strip(", \r\n"):
            return [ast.literal_eval(item) for item in _QUOTED_ITEM.findall(printed)]
        return ast.literal_eval(printed)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell
