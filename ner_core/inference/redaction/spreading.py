"""Spreading what was found in one place of a record to all its other mentions there."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ner_core.base.schemes import Span
from ner_core.inference.redaction.field import Field
from ner_core.inference.redaction.mentions import Mentions
from ner_core.inference.redaction.passages import ENGLISH
from ner_core.inference.redaction.spans import outside, union
from ner_core.inference.rules.label_kinds import PERSON, kind_of

_HANDLE = re.compile(r"(?<![\w.])@(\w{1,30}(?:[.-]\w{1,30}){0,3})")


def add_mentions(record: Sequence[Field], context: Sequence[Field], person: str | None) -> None:
    """Hide in all of a record's fields what was found in any, and settle each one's spans."""
    languages = {passage.language.code for each in record for passage in each.passages}
    mentions = Mentions(is_inflected=bool(languages - {ENGLISH.code}))
    seen = set()
    for each in (*record, *context):
        each.hidden = outside(each.hidden, each.spared, len(each.text))
        for span in each.hidden:
            found = (each.text[span.start : span.end], span.label, span not in each.doubtful)
            if found not in seen:
                seen.add(found)
                mentions.add_found(*found)
                if person and span.label == "EMAIL":
                    mentions.add_owner(found[0], person)
    for each in record:
        others = outside(list(mentions.find(each.text, each.dates)), each.spared, len(each.text))
        spans = [*each.hidden, *others]
        if person and "@" in each.text:
            spans += _handles_with_names(each.text, spans, person)
        each.hidden = list(_with_names_joined(each.text, union(spans)))


def _handles_with_names(text: str, spans: list[Span], person: str) -> list[Span]:
    """All of each user name, such as `@ana.young84`, of which a part is hidden as a name."""
    starts = {span.start for span in spans if span.label == person}
    handles = (Span(*handle.span(1), person) for handle in _HANDLE.finditer(text))
    return [each for each in handles if not starts.isdisjoint(range(each.start, each.end))]


def _with_names_joined(text: str, spans: list[Span]) -> Iterator[Span]:
    """Yield the spans. Words of a name that were found one by one become one span."""
    if not spans:
        return
    last = spans[0]
    for span in islice(spans, 1, None):
        is_next_word = span.start - last.end <= 1 and text[last.end : span.start] in ("", " ", "-")
        if is_next_word and span.label == last.label and kind_of(span.label) == PERSON:
            last = last._replace(end=span.end)
        else:
            yield last
            last = span
    yield last
