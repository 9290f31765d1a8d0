"""Finds where sentences start, for all the tokens of a block at once."""

import numpy as np

from ner_core.text.words import COMMON_ABBREVIATIONS

_OTHER, _STOP, _EXCLAMATION, _WIDE_STOP, _CLOSER, _QUOTE, _BULLET, _LOWER, _ABBREVIATION, _OPENER = range(10)
_ROLES = {
    token: role
    for role, tokens in [
        (_STOP, ".।۔։።"),
        (_EXCLAMATION, [*"!?…؟", "...", "!!", "??", "?!", "!?", "!!!", "???"]),
        (_WIDE_STOP, "。！？｡"),
        (_CLOSER, "”’)]»」』）》】"),
        (_QUOTE, "\"'"),
        (_BULLET, "-*•·‣▪●–"),
        # Words that are capitalised only to open a sentence, so they show one after an abbreviation.
        (_OPENER, ["The", "He", "She", "It", "They", "We", "This", "That", "But", "In", "There", "However"]),
    ]
    for token in tokens
}
_LINE_BREAKS = np.array([0x0A, 0x0B, 0x0C, 0x0D, 0x85, 0x2028, 0x2029])
_WRAP_WIDTHS = (30, 130)  # a text whose longest line is in this range may be hard-wrapped


def _role(word: str) -> int:
    if word in _ROLES:
        return _ROLES[word]
    if word[-1] == ".":
        return _ABBREVIATION
    return _LOWER if word[0].islower() else _OTHER


def sentence_starts(
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    words: list[str],
    word_index: np.ndarray,
    documents: np.ndarray,
    stops_are_split: bool,
) -> np.ndarray:
    """Whether each token opens a sentence. `documents` numbers the text that each token is from."""
    roles = np.fromiter(map(_role, words), np.int8, len(words))[word_index]
    is_spaced = np.r_[True, starts[1:] > ends[:-1]]
    if stops_are_split:
        is_stem = np.array([word.lower() + "." in COMMON_ABBREVIATIONS for word in words])[word_index]
        roles[(roles == _STOP) & ~is_spaced & np.r_[False, is_stem[:-1]]] = _ABBREVIATION

    # A sentence's closing quotes and brackets come after its stop, so look back past them.
    closes = ~is_spaced & ((roles == _CLOSER) | (roles == _QUOTE))
    last_mark = roles[np.maximum.accumulate(np.where(closes, 0, np.arange(len(roles))))]
    before = np.r_[_OTHER, last_mark[:-1]]
    opens = is_spaced & (
        (before == _STOP)
        | ((before == _EXCLAMATION) & (roles != _LOWER))
        | ((before == _ABBREVIATION) & (roles == _OPENER))
    )
    opens |= (before == _WIDE_STOP) & ~closes & (roles != _WIDE_STOP)
    opens[_opening_lines(codes, starts, ends, roles, documents)] = True
    return opens


def _opening_lines(
    codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, roles: np.ndarray, documents: np.ndarray
) -> np.ndarray:
    """The first tokens of lines, except of those that only continue a hard-wrapped line."""
    breaks = np.flatnonzero(np.isin(codes, _LINE_BREAKS, kind="table"))
    breaks = breaks[(codes[breaks] != 0x0A) | (codes[breaks - 1] != 0x0D)]  # CR LF is one break
    firsts, break_counts = np.unique(np.r_[0, np.searchsorted(starts, breaks)], return_counts=True)
    firsts, break_counts = firsts[firsts < len(starts)], break_counts[firsts < len(starts)]

    widths = ends[np.r_[firsts[1:], len(starts)] - 1] - starts[firsts]
    document = documents[firsts]
    longest = np.zeros(document[-1] + 1, np.int64)
    np.maximum.at(longest, document, widths)
    limit = longest[document]
    could_not_fit = np.r_[0, widths[:-1]] + 1 + ends[firsts] - starts[firsts] >= 0.85 * limit
    is_wrapped = could_not_fit & (limit >= _WRAP_WIDTHS[0]) & (limit <= _WRAP_WIDTHS[1])
    continues = (is_wrapped & (roles[firsts] != _BULLET)) | (roles[firsts] == _LOWER)
    continues &= (break_counts == 1) & np.r_[False, document[1:] == document[:-1]]
    return firsts[~continues]
