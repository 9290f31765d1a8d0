"""What a network sees of a token. Nothing here changes what the user gets back."""

import re
import unicodedata
from collections.abc import Sequence
from functools import partial
from operator import itemgetter

import numpy as np

from ner_core.text import bulk

LOWER, UPPER, TITLE, MIXED = range(4)

_MAX_NORMALISED = 256  # characters at once: Python sorts a run of combining marks in quadratic time
_DIGIT = re.compile(r"\d")
_PLAIN_MARKS = str.maketrans("‘’‚‛ʼ“”„‟«»‐‑‒–—―−", '\'\'\'\'\'""""""-------')


def zero_digits(token: str) -> str:
    """The token with each digit replaced by 0."""
    return token if token.isalpha() else _DIGIT.sub("0", token)


def zero_all_digits(tokens: Sequence[str]) -> list[str]:
    """`zero_digits` of each token."""
    return bulk.change_where(~bulk.passes(str.isalpha, tokens), partial(_DIGIT.sub, "0"), tokens)


def capitalisations(tokens: Sequence[str]) -> np.ndarray:
    """[tokens]: each one's case, which is LOWER (also if it has no letters), UPPER, TITLE or MIXED."""
    initials = list(map(itemgetter(slice(1)), tokens))
    cases = np.where(bulk.are_equal(initials, map(str.lower, initials)), MIXED, TITLE)
    cases[bulk.are_equal(tokens, map(str.upper, tokens))] = UPPER
    cases[bulk.are_equal(tokens, map(str.lower, tokens))] = LOWER
    return cases


def plain(token: str) -> str:
    """The token without typography: straight quotes, no ligatures, composed accents, nothing invisible."""
    pieces = (token[start : start + _MAX_NORMALISED] for start in range(0, len(token), _MAX_NORMALISED))
    return "".join(map(_plain_piece, pieces)) or token


def _plain_piece(piece: str) -> str:
    if not piece.isprintable():
        piece = "".join(character for character in piece if unicodedata.category(character) != "Cf")
    return unicodedata.normalize("NFKC", piece.translate(_PLAIN_MARKS))
