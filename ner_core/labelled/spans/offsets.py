"""Tools count offsets in several ways. Here each becomes code points from 0, with the end exclusive."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ner_core.messages import RecordError, quoted
from ner_core.schemes import Span

_HOW_TO_COUNT = "offsets count characters from 0, and the end is exclusive"
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
# Only in alphabets that part their words with spaces does an edge between two letters mean anything.
_LETTER = "[A-Za-zÀ-ÖØ-öø-ӿ]"
_INSIDE_WORD = re.compile(f"(?<={_LETTER}){_LETTER}")
_BEFORE_LAST_LETTER = re.compile(f"(?<={_LETTER}){_LETTER}(?!{_LETTER})")
_ENOUGH_SPANS = 10

Note = Callable[[str], None]


class RawSpan(NamedTuple):
    """A span as its file has it."""

    start: int
    end: int
    label: str
    mention: str = ""  # what it says that it covers


def align_spans(claims: Sequence[RawSpan], text: str, counting: str, note: Note) -> list[Span]:
    """The spans of one text, in a file whose usual way of `counting` is known or empty."""
    reason, moved = _best_counted(claims, text, counting)
    for _ in set(moved) - set(claims):
        note(reason)
    for start, end, _, mention in moved:
        if not 0 <= start <= end <= len(text):
            problem = f"is not within its text of {len(text)} characters"
        elif mention and not _is_same(mention, text[start:end]):
            problem = f"covers {quoted(text[start:end])}, not {quoted(mention)}"
        else:
            continue
        raise RecordError(f"the span {start} to {end} {problem}; {_HOW_TO_COUNT}")
    return [Span(claim.start, claim.end, claim.label) for claim in moved]


def counting_of(sample: Sequence[tuple[str, list[RawSpan]]]) -> str:
    """The other way of counting, if any, that more texts need than forbid. Many would fit either way."""
    votes = Counter({"": 0})
    for text, claims in sample:
        if reason := _best_counted(claims, text, "")[0]:
            votes[reason] += 1
        elif not _any_astray(claims, text):
            votes.subtract(reason for reason, moved in _recounted(claims, text) if _any_astray(moved, text))
    counting = max(votes, key=votes.__getitem__)
    _check([(text, claim) for text, claims in sample for claim in _best_counted(claims, text, counting)[1]])
    return counting


def _best_counted(claims: Sequence[RawSpan], text: str, counting: str) -> tuple[str, Sequence[RawSpan]]:
    """In the file's usual way if they fit so. In another only if all fit so, and some do not as given."""
    is_astray = _any_astray(claims, text)
    ways = dict(_recounted(claims, text)) if counting or is_astray else {}
    if counting in ways and not _any_astray(ways[counting], text):
        return counting, ways[counting]
    fitting = (way for way in ways.items() if is_astray and all(_fits_well(claim, text) for claim in way[1]))
    return next(fitting, ("", claims))


def _check(sample: Sequence[tuple[str, RawSpan]]) -> None:
    """Refuse offsets that are wrong throughout. Each alone would pass for a span that splits a token."""
    blind = [(text, claim) for text, claim in sample if not claim.mention and claim.end <= len(text)]
    if len(blind) < _ENOUGH_SPANS:
        return
    if 2 * sum(bool(_INSIDE_WORD.match(text, claim.start)) for text, claim in blind) > len(blind):
        raise RecordError(f"most spans start inside a word; mend them so that {_HOW_TO_COUNT}")
    if 2 * sum(bool(_BEFORE_LAST_LETTER.match(text, claim.end)) for text, claim in blind) > len(blind):
        raise RecordError(f"most spans stop one letter short of a word's end; add 1, since {_HOW_TO_COUNT}")


def _any_astray(claims: Sequence[RawSpan], text: str) -> bool:
    return any(_is_astray(claim, text) for claim in claims)


def _is_astray(claim: RawSpan, text: str) -> bool:
    """Ending inside a word is no sign of that: people label `Ana` in `Anas`."""
    start, end, _, mention = claim
    if not 0 <= start <= end <= len(text):
        return True
    if mention:
        return not _is_same(mention, text[start:end])
    return bool(_INSIDE_WORD.match(text, start)) or text[start:end] != text[start:end].strip()


def _fits_well(claim: RawSpan, text: str) -> bool:
    return not _is_astray(claim, text) and bool(claim.mention or not _INSIDE_WORD.match(text, claim.end))


def _recounted(claims: Sequence[RawSpan], text: str) -> Iterator[tuple[str, list[RawSpan]]]:
    def shifted(marks: list[int], step: int) -> list[RawSpan]:
        return [
            RawSpan(
                start + step * bisect_left(marks, start), end + step * bisect_left(marks, end), label, mention
            )
            for start, end, label, mention in claims
        ]

    # Browsers count a character beyond U+FFFF as two, and a Windows line end as one.
    astral = [match.start() + count for count, match in enumerate(_ASTRAL.finditer(text))]
    yield "spans counted in UTF-16 units moved", shifted(astral, -1)
    returns = [match.start() - count for count, match in enumerate(re.finditer("\r\n", text))]
    yield "spans counted without carriage returns moved", shifted(returns, 1)
    if all(claim.mention for claim in claims):
        yield "spans with an inclusive end widened", [claim._replace(end=claim.end + 1) for claim in claims]


def _is_same(mention: str, covered: str) -> bool:
    """Label Studio writes a line break within a mention as a backslash and an n."""
    return mention.replace("\\n", " ").split() == covered.replace("\\n", " ").split()
