"""Labelled sentences for a corpus whose unit is the character."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from ner_core.labelled.sentence import Sentence
from ner_core.schemes import spans_to_tags, tags_to_spans

_CHARACTER_AND_POSITION = re.compile(r".[0-9]{1,3}")


def carry_positions(tokens: Sequence[str]) -> bool:
    """Whether tokens look like a character followed by its place in its word, as in `科0 技1`."""
    return sum(bool(_CHARACTER_AND_POSITION.fullmatch(token)) for token in tokens) > 0.9 * len(tokens)


def in_characters(sentence: Sentence) -> Sentence:
    """The same entities over one token per character. Spaces inside a token only part its characters."""
    pieces = ["".join(token.split()) or token for token in sentence.tokens]
    starts = [0, *accumulate(map(len, pieces))]
    spans = [(starts[start], starts[end], label) for start, end, label in tags_to_spans(sentence.tags)]
    return replace(sentence, tokens=list("".join(pieces)), tags=spans_to_tags(spans, starts[-1]))
