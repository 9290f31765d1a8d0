"""Tokens and tags as read become a well-formed sentence, with a note of each repair."""

from collections.abc import Callable
from functools import partial

from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.layout import Layout
from ner_core.labelled.sentence import Sentence
from ner_core.labelled.tags import TagReader, without_brackets
from ner_core.messages import RecordError
from ner_core.schemes import Span, spans_to_tags, tags_to_spans

LONGEST_SENTENCE = 10_000
TOO_LONG = (
    f"a sentence is longer than the limit of {LONGEST_SENTENCE:,} tokens; part sentences with blank lines "
    "or separate records, or in a table give --sentence-column"
)
RESPELLED = "types changed to their usual letter case"

# The prefixes with which a scheme writes an entity of one token, and the first and last of a longer one.
_EDGES = {
    "io": ("IB", "IB", "I"),
    "iob1": ("IB", "IB", "I"),
    "iob2": ("B", "B", "I"),
    "ioe": ("IE", "I", "IE"),
    "iobes": ("S", "B", "E"),
    "bmes": ("S", "B", "E"),
    "bilou": ("U", "B", "L"),
}


class SentenceBuilder:
    def __init__(self, layout: Layout, notes: Diagnostics) -> None:
        self.tags = TagReader(layout.tags)
        self._layout = layout
        self._notes = notes

    def build(self, tokens: list[str], tags: list[str], line_of: Callable[[int], int]) -> Sentence | None:
        """`tags` come from `self.tags.read`. `line_of` gives the line of a token by its index."""
        if len(tokens) > LONGEST_SENTENCE:
            raise RecordError(TOO_LONG)
        if self._layout.tags.notation == "brackets":
            tags = without_brackets(tags)
        if tags.count("O") < len(tags):
            if self.tags.has_met_unusual_spelling:
                tags = self._respelled(tags, line_of)
            spans = tags_to_spans(tags)
            for span in spans:
                if not self._is_legal(span, tags):
                    self._note("illegal tag sequences repaired", line_of, span.start)
            tags = spans_to_tags(spans, len(tags))
        if "" in tokens:
            tokens, tags = self._without_empty(tokens, tags, line_of)
        if not tokens:
            self._note("empty sentences dropped", line_of, 0)
            return None
        return Sentence(tokens, tags)

    def _respelled(self, tags: list[str], line_of: Callable[[int], int]) -> list[str]:
        usual = {tag: tag[:2] + self.tags.usual_spelling(tag[2:]) for tag in set(tags)}
        for index, tag in enumerate(tags):
            if tag != usual[tag]:
                self._note(RESPELLED, line_of, index)
        return [usual[tag] for tag in tags]

    def _is_legal(self, span: Span, tags: list[str]) -> bool:
        single, first, last = _EDGES[self._layout.tags.scheme]
        if span.end - span.start == 1:
            return tags[span.start][0] in single
        return tags[span.start][0] in first and tags[span.end - 1][0] in last

    def _without_empty(
        self, tokens: list[str], tags: list[str], line_of: Callable[[int], int]
    ) -> tuple[list[str], list[str]]:
        kept_before = [0]
        for index, token in enumerate(tokens):
            kept_before.append(kept_before[-1] + bool(token))
            if not token:
                self._note("empty tokens dropped", line_of, index)
        spans = [(kept_before[start], kept_before[end], label) for start, end, label in tags_to_spans(tags)]
        return list(filter(None, tokens)), spans_to_tags(
            (span for span in spans if span[0] < span[1]), kept_before[-1]
        )

    def _note(self, reason: str, line_of: Callable[[int], int], index: int) -> None:
        self._notes.add(reason, self._layout.uri, partial(line_of, index))
