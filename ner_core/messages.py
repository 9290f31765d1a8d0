"""Users' text inside our messages: short, and unable to command a terminal."""

import re
from collections.abc import Iterable
from itertools import islice

from ner_core.errors import InputError

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_QUOTE = 60
_MAX_LISTED = 12


class RecordError(ValueError):
    """What is wrong with one line or record, raised where its place in the file is not known."""


def printable(text: object) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…")


def listed(texts: Iterable[str]) -> str:
    some = [quoted(text) for text in islice(texts, _MAX_LISTED + 1)]
    return ", ".join(some[:_MAX_LISTED] + ["…"] * (len(some) > _MAX_LISTED))


def place(uri: str, line: int | None = None) -> str:
    return printable(uri if line is None else f"{uri}:{line}")


def error_at(uri: str, line: int | None, problem: object) -> InputError:
    return InputError(f"{place(uri, line)}: {printable(problem)}")
