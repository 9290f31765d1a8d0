"""Changing every text inside a kept value: a string, JSON in a string, or Arrow's lists, structs and maps."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.data.documents.values import to_string
from ner_core.inference.redaction.field import KEY

Change = Callable[[str, str], str]  # from a text and the name of its column or field
RowChange = Callable[[int], Change]  # the change for the texts of each row

_SMALLEST, _LARGEST = 10**6, 10**20  # of the numbers that may be a phone's or a card's


def change_string(value: str | None, column: str, change: Change) -> str | None:
    """The changed value. JSON stays JSON, and its escapes hide nothing."""
    if not value:
        return value
    if value.lstrip()[:1] not in ("[", "{", '"'):
        return change(value, column)
    try:
        parsed = json.loads(value, parse_float=Decimal, object_pairs_hook=_without_repeats)
        to_string([parsed])  # which refuses what is too deep to walk, or is not Unicode
    except (ValueError, RecursionError):
        return change(value, column)
    changed = _change_json(parsed, column, change)
    if changed == parsed:
        return value
    return json.dumps(changed, ensure_ascii=False) if isinstance(changed, str) else to_string(changed)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An object, unless a repeated key would keep a value from being seen."""
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


def _change_json(value: Any, name: str, change: Change) -> Any:
    if isinstance(value, str):
        return change_string(value, name, change)
    if isinstance(value, list):
        return [_change_json(item, name, change) for item in value]
    if isinstance(value, dict):
        keys = _distinct(change(key, KEY) for key in value)
        items = [_change_json(item, f"{name}.{key}", change) for key, item in value.items()]
        return dict(zip(keys, items, strict=True))
    return _changed_number(value, name, change) or value


def _changed_number(value: Any, name: str, change: Change) -> str | None:
    """The text that replaces a whole number, if it changes. Spreadsheets store phones as floats."""
    if not isinstance(value, int | float | Decimal) or not _SMALLEST <= value < _LARGEST or value % 1:
        return None
    digits = str(int(value))
    changed = change(digits, name)
    return None if changed == digits else changed


def _distinct(keys: Iterable[Any]) -> list[Any]:
    """The keys, with a number after each repeat, since two names may both become `[PERSON]`."""
    counts: Counter[Any] = Counter()
    distinct = []
    for key in keys:
        counts[key] += 1
        distinct.append(key if counts[key] == 1 else f"{key} {counts[key]}")
    return distinct


def holds(type_: pa.DataType, is_leaf: Callable[[pa.DataType], bool]) -> bool:
    """Whether a type is, or has inside it, one of a kind."""
    return is_leaf(type_) or any(holds(type_.field(n).type, is_leaf) for n in range(type_.num_fields))


def _is_number(type_: pa.DataType) -> bool:
    return bool(pa.types.is_integer(type_) or pa.types.is_floating(type_) or pa.types.is_decimal(type_))


def change_array(array: pa.Array, column: str, rows: np.ndarray, change: RowChange) -> pa.Array:
    """The changed array, whose values belong to these `rows`. Its type is one of `plain_type`.

    A number has no room for a stand-in, so one that would change becomes null.
    """
    type_ = array.type
    if not len(array):
        return array
    if _is_number(type_):
        numbers = zip(array.to_pylist(), rows.tolist(), strict=True)
        is_changed = [bool(_changed_number(value, column, change(row))) for value, row in numbers]
        return pc.if_else(is_changed, pa.scalar(None, type_), array) if any(is_changed) else array
    if pa.types.is_string(type_):
        values = zip(array.to_pylist(), rows.tolist(), strict=True)
        return pa.array([change_string(value, column, change(row)) for value, row in values], type_)
    if pa.types.is_struct(type_) and type_.num_fields:
        children = zip(array.flatten(), type_.names, strict=True)
        arrays = [change_array(child, f"{column}.{name}", rows, change) for child, name in children]
        return pa.StructArray.from_arrays(arrays, fields=list(type_), mask=array.is_null())
    if not (pa.types.is_list(type_) or pa.types.is_map(type_)):
        return array

    bounds = np.array(array.offsets)
    values = array.values[bounds[0] : bounds[-1]]
    offsets = pa.array(bounds - bounds[0])
    rows = rows.repeat(np.diff(bounds))
    if not pa.types.is_map(type_):
        items = change_array(values, column, rows, change)
        return pa.ListArray.from_arrays(offsets, items, type_, mask=array.is_null())
    keys, items = values.flatten()
    if pa.types.is_string(keys.type):
        names = change_array(keys, KEY, rows, change).to_pylist()
        maps = np.split(np.array(names, object), np.array(offsets)[1:-1])
        keys = pa.array([key for each in maps for key in _distinct(each)], keys.type)
    elif holds(keys.type, pa.types.is_string):  # a key cannot be null, so a number stays
        keys = change_array(keys, KEY, rows, change)
    items = change_array(items, column, rows, change)
    return pa.MapArray.from_arrays(offsets, keys, items, type_, mask=array.is_null())
