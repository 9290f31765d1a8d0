"""Character spans as annotation tools export them: Doccano, Prodigy, Label Studio, spaCy and CLUENER."""

import re
from collections.abc import Iterator
from typing import Any

from ner_core.files.records import MISSING
from ner_core.labelled import names
from ner_core.labelled.diagnostics import Report
from ner_core.labelled.spans.offsets import RawSpan, align_spans
from ner_core.labelled.tags import TYPE
from ner_core.messages import RecordError, listed, quoted
from ner_core.schemes import Span

_STARTS = ("start", "startoffset", "startchar", "charstart", "startidx", "startindex", "startpos", "begin")
_ENDS = ("end", "endoffset", "endchar", "charend", "endidx", "endindex", "endpos")
_LABELS = ("label", "labels", "type", "entitytype", "entitygroup", "tag", "category", "entity")
_MENTIONS = ("text", "mention", "entity")
_REJECTED = ("reject", "ignore")  # Prodigy's answers


def exported_spans(
    record: dict[str, Any], labels: Any, text: str, repair: str, report: Report
) -> list[Span] | None:
    """The spans of a record, or None if the tool marks it as not to be learnt from."""
    if record.get("answer") in _REJECTED:
        report("records rejected or skipped in the annotation tool dropped")
        return None
    if _is_label_studio_task(record, labels):
        done = [
            annotation
            for annotation in labels
            if not annotation.get("was_cancelled") and not annotation.get("skipped")
        ]
        if not done:
            report("records not yet annotated dropped")
            return None
        if len(done) > 1:
            report("further annotations of one text dropped")
        labels = [next((annotation for annotation in done if annotation.get("ground_truth")), done[0])]
    return align_spans(list(parse_spans(labels, report)), text, repair, report)


def _is_label_studio_task(record: dict[str, Any], labels: Any) -> bool:
    """Whether `labels` are Label Studio's annotations, each one person's reading of the whole text."""
    is_list = isinstance(labels, list) and all(
        isinstance(annotation, dict) and "result" in annotation for annotation in labels
    )
    return is_list and (bool(labels) or isinstance(record.get("data"), dict))


def parse_spans(labels: Any, report: Report) -> Iterator[RawSpan]:
    """The spans in a record's field, in any of the shapes that tools write, with their offsets as given."""
    if isinstance(labels, dict):
        yield from _parse_grouped_spans(labels, report)
    elif isinstance(labels, list):
        yield from _parse_span_list(labels, report)
    elif labels not in (None, MISSING, ""):
        raise _not_a_span(labels)


def _parse_span_list(labels: list[Any], report: Report) -> Iterator[RawSpan]:
    for item in labels:
        match item:
            case [str(label), int(start), int(end)] | [start, end, label]:
                yield _raw_span(start, end, label)
            # With an id before it, or a gloss after.
            case [int(), int(start), int(end), str(label)] | [start, end, label, str()]:
                yield _raw_span(start, end, label)
            case {"answer": answer} if answer in _REJECTED:
                report("spans rejected in the annotation tool dropped")
            case {"result": list(regions)}:
                spans = [region["value"] for region in regions if _is_region(region)]
                for _ in range(len(regions) - len(spans)):
                    report("annotations other than spans dropped")
                yield from parse_spans(spans, report)
            case dict():
                yield from _parse_span_object(item)
            case _:
                raise _not_a_span(item)


def _is_region(region: Any) -> bool:
    value = region.get("value") if isinstance(region, dict) else None
    return isinstance(value, dict) and value.keys() >= {"start", "end", "labels"}


def _parse_span_object(span: dict[str, Any]) -> Iterator[RawSpan]:
    start, end, label = (names.find(map(str, span), known) for known in (_STARTS, _ENDS, _LABELS))
    if start is None or end is None or label is None:
        raise RecordError(f"a span has the fields {listed(map(str, span))}; give it start, end and label")
    labels = span[label] if isinstance(span[label], list) and span[label] else [span[label]]
    mention = next((span[key] for key in _MENTIONS if key in span and key != label), None)
    for one in labels:
        yield _raw_span(span.get(start), span.get(end), one, mention)


def _parse_grouped_spans(labels: dict[str, Any], report: Report) -> Iterator[RawSpan]:
    columns = list(labels.values())
    if isinstance(labels.get("entities"), list):
        yield from parse_spans(labels["entities"], report)
    elif columns and all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        # Hugging Face stores a list of objects as an object of lists.
        rows = [dict(zip(labels, row, strict=True)) for row in zip(*columns, strict=True)]
        yield from parse_spans(rows, report)
    else:
        for label, mentions in labels.items():  # CLUENER, whose ends are inclusive
            if not isinstance(mentions, dict) or not all(isinstance(at, list) for at in mentions.values()):
                raise _not_a_span(labels)
            for mention, place in ((mention, place) for mention, at in mentions.items() for place in at):
                match place:
                    case [int(start), int(last)]:
                        yield _raw_span(start, last + 1, label, mention)
                    case _:
                        raise _not_a_span(place)


def _not_a_span(value: Any) -> RecordError:
    shown = quoted(value) if isinstance(value, str) else f"a value of type {type(value).__name__}"
    return RecordError(f'{shown} is not a span; write spans as [[0, 3, "PER"]], or give --tag-column')


def _raw_span(start: Any, end: Any, label: Any, mention: Any = None) -> RawSpan:
    start, end = map(_offset, (start, end))
    if isinstance(label, bool) or not isinstance(label, str | int) or not TYPE.fullmatch(str(label).strip()):
        raise RecordError(f"the span {start} to {end} has no usable label; give it one such as PER")
    return RawSpan(start, end, str(label).strip(), mention if isinstance(mention, str) else "")


def _offset(value: Any) -> int:
    if type(value) is int and abs(value) < 10**12:
        return value
    if isinstance(value, list | dict) or not (match := re.fullmatch(r"\s*(\d{1,12})(\.0+)?\s*", str(value))):
        raise RecordError('a span\'s offsets are not whole numbers; write spans as [[0, 3, "PER"]]')
    return int(match[1])
