"""The unit of redaction: a text column, or one value or key of a kept column."""

from dataclasses import dataclass, field

from ner_core.base.schemes import Span
from ner_core.inference.redaction.passages import Passage

KEY = "key"  # the column of the keys of an object or a map


@dataclass
class Field:
    """One text of a record, and what is found in it."""

    text: str
    column: str = ""  # of a kept value, since `phone` or `author` says what it is
    passages: list[Passage] = field(default_factory=list)
    hidden: list[Span] = field(default_factory=list)
    doubtful: set[Span] = field(default_factory=set)  # of those that are hidden
    spared: list[Span] = field(default_factory=list)  # by the user's rules
    dates: set[int] = field(default_factory=set)  # positions
