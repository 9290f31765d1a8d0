"""Whether a corpus is made of words or of characters, and sentences cut into characters."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from ner_core.labelled.schemes import spans_of, tags_of
from ner_core.labelled.sentence import Sentence
from ner_core.text.settings import Unit

_HAN_OR_KANA = re.compile(
    "[\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af]"
)
_LETTER = re.compile(r"[^\W\d_]")
_CHARACTER_AND_POSITION = re.compile(r".[0-9]{1,3}")


def choose_unit(tokens: Sequence[str]) -> Unit:
    """Characters for text that is mostly Han or kana, which raw documents do not part with spaces."""
    words = [token for token in tokens if _LETTER.search(token)]
    return "char" if 2 * sum(bool(_HAN_OR_KANA.search(word)) for word in words) > len(words) else "word"


def carry_positions(tokens: Sequence[str]) -> bool:
    """Whether tokens look like a character followed by its place in its word, as in `科0 技1`."""
    return sum(bool(_CHARACTER_AND_POSITION.fullmatch(token)) for token in tokens) > 0.9 * len(tokens)


def in_characters(sentence: Sentence) -> Sentence:
    """The same entities over one token per character. Spaces inside a token only part its characters."""
    pieces = ["".join(token.split()) or token for token in sentence.tokens]
    starts = [0, *accumulate(map(len, pieces))]
    spans = [(starts[start], starts[end], label) for start, end, label in spans_of(sentence.tags)]
    return replace(sentence, tokens=list("".join(pieces)), tags=tags_of(spans, starts[-1]))
