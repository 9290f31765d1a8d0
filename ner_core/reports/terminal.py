"""Tagged texts and tables of scores as lines that cannot command a terminal."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from ner_core.entities import Entity
from ner_core.messages import printable
from ner_core.reports.segments import split_at_entities

_COLOURS = (36, 33, 32, 35, 34, 31)
_COLUMNS = {"precision": ".2f", "recall": ".2f", "f1": ".2f", "gold": ",", "found": ",", "correct": ","}


def highlighted(text: str, entities: Iterable[Entity], coloured_labels: Sequence[str] = ()) -> str:
    """The text with its entities marked: `[Ana Ruiz PER] flew`.

    The brackets stay even with colour, which a copy and paste would lose.
    """
    parts = []
    for segment in split_at_entities(text, entities):
        part = printable(segment.text if segment.label is None else f"[{segment.text} {segment.label}]")
        if segment.label in coloured_labels:
            colour = _COLOURS[coloured_labels.index(segment.label) % len(_COLOURS)]
            part = f"\x1b[1;{colour}m{part}\x1b[0m"
        parts.append(part)
    return "".join(parts)


def json_line(value: object) -> str:
    """One line of JSON. Non-ASCII text is kept, unless the line holds a control character."""
    line = json.dumps(value, ensure_ascii=False)
    return line if printable(line) == line else json.dumps(value)


def score_table(scores: dict[str, Any]) -> str:
    """`EntityCounts.scores` as an aligned table, with a row per label and one overall."""
    rows = [(printable(label), each) for label, each in scores["per_label"].items()] + [("overall", scores)]
    width = max(_width(label) for label, _ in rows)
    lines = [" " * width + "".join(f"{'F1' if name == 'f1' else name:>11}" for name in _COLUMNS)]
    for label, each in rows:
        cells = (f"{each[name]:>11{form}}" for name, form in _COLUMNS.items())
        lines.append(label + " " * (width - _width(label)) + "".join(cells))
    return "\n".join(lines)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
