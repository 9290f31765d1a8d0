"""Character spans as annotation tools export them: Doccano, Prodigy, Label Studio, spaCy and CLUENER."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from ner_core.files.records import MISSING
from ner_core.files.wording import RecordError, listed, quoted
from ner_core.labelled import names
from ner_core.labelled.schemes import Span
from ner_core.labelled.tags import TYPE

_STARTS = ("start", "startoffset", "startchar", "charstart", "startidx", "startindex", "startpos", "begin")
_ENDS = ("end", "endoffset", "endchar", "charend", "endidx", "endindex", "endpos")
_LABELS = ("label", "labels", "type", "entitytype", "entitygroup", "tag", "category", "entity")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")

Note = Callable[[str], None]
Claim = tuple[Any, Any, Any, Any]  # start, end, label and quoted text, none of them checked yet


def exported_spans(record: dict[str, Any], labels: Any, text: str, note: Note) -> list[Span] | None:
    """The spans of a record, or None if the tool marks it as not to be learnt from."""
    if record.get("answer") in ("reject", "ignore"):
        note("records rejected or skipped in the annotation tool dropped")
        return None
    if is_task(record, labels):
        done = [work for work in labels if not work.get("was_cancelled") and not work.get("skipped")]
        if not done:
            note("records not yet annotated dropped")
            return None
        if len(done) > 1:
            note("further annotations of one text dropped")
        labels = [next((work for work in done if work.get("ground_truth")), done[0])]
    astral = cache(lambda: [match.start() + count for count, match in enumerate(_ASTRAL.finditer(text))])
    return [_checked(claim, text, astral, note) for claim in claims_of(labels, note)]


def is_task(record: dict[str, Any], labels: Any) -> bool:
    """Whether `labels` are Label Studio's annotations, each one person's reading of the whole text."""
    is_list = isinstance(labels, list) and all(isinstance(work, dict) and "result" in work for work in labels)
    return is_list and (bool(labels) or isinstance(record.get("data"), dict))


def claims_of(labels: Any, note: Note) -> Iterator[Claim]:
    if labels is None or labels is MISSING or labels == "":
        return
    if isinstance(labels, dict):
        yield from _claims_of_object(labels, note)
        return
    if not isinstance(labels, list):
        raise _not_a_span(labels)
    for item in labels:
        match item:
            case [str(label), int(start), int(end)] | [start, end, label]:
                yield start, end, label, None
            case [start, end, label, str()]:
                yield start, end, label, None
            case {"result": list(regions)}:
                spans = [region["value"] for region in regions if _is_region(region)]
                for _ in range(len(regions) - len(spans)):
                    note("annotations other than spans dropped")
                yield from claims_of(spans, note)
            case dict():
                yield from _claims_of_span(item)
            case _:
                raise _not_a_span(item)


def _is_region(region: Any) -> bool:
    match region:
        case {"value": {"start": _, "end": _, "labels": _}}:
            return True
    return False


def _claims_of_span(span: dict[str, Any]) -> Iterator[Claim]:
    start, end, label = (names.usual(map(str, span), known) for known in (_STARTS, _ENDS, _LABELS))
    if start is None or end is None or label is None:
        raise RecordError(f"a span has the fields {listed(map(str, span))}; give it start, end and label")
    several = span[label] if isinstance(span[label], list) and span[label] else [span[label]]
    for one in several:
        yield span.get(start), span.get(end), one, span.get("text")


def _claims_of_object(labels: dict[str, Any], note: Note) -> Iterator[Claim]:
    columns = list(labels.values())
    if isinstance(labels.get("entities"), list):
        yield from claims_of(labels["entities"], note)
    elif columns and all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        # Hugging Face stores a list of objects as an object of lists.
        yield from claims_of(
            [dict(zip(labels, row, strict=True)) for row in zip(*columns, strict=True)], note
        )
    else:
        for label, mentions in labels.items():  # CLUENER, whose ends are inclusive
            if not isinstance(mentions, dict) or not all(isinstance(at, list) for at in mentions.values()):
                raise _not_a_span(labels)
            for mention, place in ((mention, place) for mention, at in mentions.items() for place in at):
                match place:
                    case [int(start), int(last)]:
                        yield start, last + 1, label, mention
                    case _:
                        raise _not_a_span(place)


def _not_a_span(value: Any) -> RecordError:
    shown = quoted(value) if isinstance(value, str) else f"a value of type {type(value).__name__}"
    return RecordError(f'{shown} is not a span; write spans as [[0, 3, "PER"]], or give --tag-column')


def _checked(claim: Claim, text: str, astral: Callable[[], list[int]], note: Note) -> Span:
    start, end, label, mention = _offset(claim[0]), _offset(claim[1]), claim[2], claim[3]
    if isinstance(label, bool) or not isinstance(label, str | int) or not TYPE.fullmatch(str(label).strip()):
        raise RecordError(f"the span {start} to {end} has no usable label; give it one such as PER")
    if isinstance(mention, str) and mention and not _is_same(mention, text[start:end]):
        # Browsers count a character beyond U+FFFF as two.
        moved = [offset - bisect_left(astral(), offset) for offset in (start, end)]
        if not _is_same(mention, text[moved[0] : moved[1]]):
            raise RecordError(
                f"the span {start} to {end} covers {quoted(text[start:end])}, not {quoted(mention)}; "
                "offsets count characters from 0, and the end is exclusive"
            )
        start, end = moved
        note("spans counted in UTF-16 units moved")
    if not 0 <= start <= end <= len(text):
        raise RecordError(
            f"the span {start} to {end} is not within its text of {len(text)} characters; "
            "offsets count characters from 0, and the end is exclusive"
        )
    return Span(start, end, str(label).strip())


def _offset(value: Any) -> int:
    if type(value) is int and abs(value) < 10**12:
        return value
    if isinstance(value, list | dict) or not (match := re.fullmatch(r"\s*(\d{1,12})(\.0+)?\s*", str(value))):
        raise RecordError('a span\'s offsets are not whole numbers; write spans as [[0, 3, "PER"]]')
    return int(match[1])


def _is_same(mention: str, covered: str) -> bool:
    """Label Studio writes a line break within a mention as a backslash and an n."""
    return mention.replace("\\n", " ").split() == covered.replace("\\n", " ").split()
