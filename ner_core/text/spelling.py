"""What a network sees of a token. Nothing here changes what the user gets back."""

import re
import unicodedata

LOWER, UPPER, TITLE, MIXED = range(4)

_MAX_NORMALISED = 256  # characters at once: Python sorts a run of combining marks in quadratic time
_DIGIT = re.compile(r"\d")
_PLAIN_MARKS = str.maketrans("‘’‚‛ʼ“”„‟«»‐‑‒–—―−", '\'\'\'\'\'""""""-------')


def zero_digits(token: str) -> str:
    """The token with each digit replaced by 0."""
    return token if token.isalpha() else _DIGIT.sub("0", token)


def capitalisation(token: str) -> int:
    """The token's case: LOWER (also if it has no letters), UPPER, TITLE or MIXED."""
    if token == token.lower():
        return LOWER
    if token == token.upper():
        return UPPER
    return TITLE if token[0] != token[0].lower() else MIXED


def plain(token: str) -> str:
    """The token without typography: straight quotes, no ligatures, composed accents, nothing invisible."""
    pieces = (token[start : start + _MAX_NORMALISED] for start in range(0, len(token), _MAX_NORMALISED))
    return "".join(map(_plain_piece, pieces)) or token


def _plain_piece(piece: str) -> str:
    visible = "".join(character for character in piece if unicodedata.category(character) != "Cf")
    return unicodedata.normalize("NFKC", visible.translate(_PLAIN_MARKS))
