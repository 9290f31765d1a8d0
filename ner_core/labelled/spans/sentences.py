"""Texts with character spans become tagged sentences. No span is lost to the tokeniser."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ner_core.labelled.sentence import Sentence
from ner_core.schemes import Span, spans_to_tags


class SpanText(NamedTuple):
    text: str
    spans: list[Span]
    note: Callable[[str], None]


def sentences_of(texts: Sequence[SpanText], by_character: bool) -> Iterator[list[Sentence]]:
    """The sentences of each text. They are tokenised together, which is many times faster."""
    from ner_core.text.settings import TextSettings
    from ner_core.text.tokeniser import tokenise  # brings in NumPy and Arrow

    found = tokenise([item.text for item in texts], TextSettings(unit="char" if by_character else "word"))
    starts, ends = found.starts.tolist(), found.ends.tolist()
    openers = set(found.sentence_offsets.tolist())
    for item, (first, last) in zip(texts, pairwise(found.document_offsets.tolist()), strict=True):
        opening = {starts[index] for index in range(first, last) if index in openers}
        yield list(_sentences(item, list(zip(starts[first:last], ends[first:last], strict=True)), opening))


def _sentences(item: SpanText, tokens: list[tuple[int, int]], opening: set[int]) -> Iterator[Sentence]:
    spans = _without_overlaps(item)
    tokens = _split_at_edges(tokens, spans, item.note)
    starts = [start for start, _ in tokens]
    entities = []
    for span in spans:
        first, last = bisect_left(starts, span.start), bisect_left(starts, span.end)
        if first < last:
            entities.append((first, last, span.label))
        else:
            item.note("spans of no visible text dropped")
    tags = spans_to_tags(entities, len(tokens))
    cuts = [
        index
        for index, start in enumerate(starts)
        if not index or (start in opening and tags[index][0] != "I")
    ]
    for first, last in pairwise([*cuts, len(tokens)]):
        words = [item.text[start:end] for start, end in tokens[first:last]]
        yield Sentence(words, tags[first:last], text=item.text[starts[first] : tokens[last - 1][1]])


def _without_overlaps(item: SpanText) -> list[Span]:
    """The spans in order, less the spaces at their edges. Of two that overlap, the longer stays."""
    trimmed = []
    for start, end, label in item.spans:
        while start < end and item.text[start].isspace():
            start += 1
        while start < end and item.text[end - 1].isspace():
            end -= 1
        if start < end:
            trimmed.append(Span(start, end, label))
        else:
            item.note("spans of no visible text dropped")
    kept, taken = [], bytearray(len(item.text))
    for span in sorted(trimmed, key=lambda span: (span.start - span.end, span.start)):
        # A kept span is no shorter than this one, so it cannot lie strictly within it.
        if taken[span.start] or taken[span.end - 1]:
            item.note("overlapping spans dropped")
        else:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return sorted(kept)


def _split_at_edges(
    tokens: list[tuple[int, int]], spans: list[Span], note: Callable[[str], None]
) -> list[tuple[int, int]]:
    edges = sorted({edge for span in spans for edge in span[:2]})
    pieces: list[tuple[int, int]] = []
    for start, end in tokens:
        if inside := edges[bisect_right(edges, start) : bisect_left(edges, end)]:
            note("tokens split at the edge of a span")
        pieces += pairwise([start, *inside, end])
    return pieces
