"""An entity, as a Python object and as an Arrow type."""

from dataclasses import dataclass

import pyarrow as pa

ENTITY_TYPE = pa.struct(
    [
        ("start", pa.int64()),
        ("end", pa.int64()),
        ("label", pa.string()),
        ("text", pa.string()),
        ("score", pa.float64()),
    ]
)


@dataclass(frozen=True, slots=True)
class Entity:
    """`start` and `end` count code points of the text as given, so `text[start:end] == entity.text`."""

    start: int
    end: int
    label: str
    text: str
    score: float
