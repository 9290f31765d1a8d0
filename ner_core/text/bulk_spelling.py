"""What a network sees of many tokens at once. It is apart from `spelling`, which must not import NumPy."""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter

import numpy as np

from ner_core.text import bulk
from ner_core.text.spelling import DIGIT

LOWER, UPPER, TITLE, MIXED = range(4)


def zero_all_digits(tokens: Sequence[str]) -> list[str]:
    """`zero_digits` of each token."""
    return bulk.change_where(~bulk.passes(str.isalpha, tokens), partial(DIGIT.sub, "0"), tokens)


def capitalisations(tokens: Sequence[str]) -> np.ndarray:
    """[tokens]: each one's case, which is LOWER (also if it has no letters), UPPER, TITLE or MIXED."""
    initials = list(map(itemgetter(slice(1)), tokens))
    cases = np.where(bulk.are_equal(initials, map(str.lower, initials)), MIXED, TITLE)
    cases[bulk.are_equal(tokens, map(str.upper, tokens))] = UPPER
    cases[bulk.are_equal(tokens, map(str.lower, tokens))] = LOWER
    return cases
