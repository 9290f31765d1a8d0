"""Finds where sentences start, for all the tokens of a block at once."""

from enum import IntEnum, auto

import numpy as np

from ner_core.arrays import IntSet
from ner_core.text.words import COMMON_ABBREVIATIONS


class _Role(IntEnum):
    OTHER = auto()
    STOP = auto()
    EXCLAMATION = auto()  # also a question mark or an ellipsis: the sentence may go on in lower case
    WIDE_STOP = auto()  # needs no space after it
    CLOSER = auto()
    BULLET = auto()
    NUMBER = auto()  # small enough to number a list
    LOWER = auto()
    ABBREVIATION = auto()
    OPENER = auto()  # capitalised only to open a sentence, so it shows one after an abbreviation


_ROLES = {
    token: role
    for role, tokens in [
        (_Role.STOP, ".।۔։።"),
        (_Role.WIDE_STOP, "。！？｡"),
        (_Role.CLOSER, "\"'”’)]»」』）》】"),
        (_Role.BULLET, "-*•·‣▪●◦–"),
        (
            _Role.OPENER,
            ["The", "He", "She", "It", "They", "We", "This", "That", "But", "In", "There", "However"],
        ),
    ]
    for token in tokens
}
_ENDINGS = IntSet([_Role.STOP, _Role.EXCLAMATION, _Role.WIDE_STOP, _Role.ABBREVIATION])
_AFTER_LIST_NUMBER = IntSet([ord("."), ord(")")])
_LINE_BREAKS = IntSet([0x0A, 0x0B, 0x0C, 0x0D, 0x85, 0x2028, 0x2029])
_MIN_WRAP, _MAX_WRAP = 30, 130  # a text whose longest line is in this range may be hard-wrapped


def _role(word: str) -> _Role:
    if word in _ROLES:
        return _ROLES[word]
    if word[0] in "!?….؟" and not word[-1].isalnum():
        return _Role.EXCLAMATION
    if word[-1] == ".":
        return _Role.ABBREVIATION
    if word[0].islower():
        return _Role.LOWER
    return _Role.NUMBER if len(word) <= 3 and word.isdecimal() else _Role.OTHER


def sentence_starts(
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    words: list[str],
    word_index: np.ndarray,
    doc_index: np.ndarray,
    stops_are_split: bool,
) -> np.ndarray:
    """Whether each token starts a sentence, as bool [tokens].

    `codes` are the code points of all the texts, joined. `starts` and `ends` [tokens] point into them,
    `word_index` [tokens] into the distinct `words`, and `doc_index` [tokens] says which text each token is
    from. With `stops_are_split`, an abbreviation's full stop is a token of its own.
    """
    roles = np.fromiter(map(_role, words), np.int8, len(words))[word_index]
    is_spaced = np.append(True, starts[1:] > ends[:-1])
    if stops_are_split:
        is_stem = np.fromiter(map(_is_abbreviation_stem, words), bool, len(words))[word_index]
        roles[(roles == _Role.STOP) & ~is_spaced & np.append(False, is_stem[:-1])] = _Role.ABBREVIATION

    lines, opens_paragraph = _lines(codes, starts, doc_index)
    numbers = lines[(roles[lines] == _Role.NUMBER) & _AFTER_LIST_NUMBER.among(codes[ends[lines]])]
    roles[numbers] = _Role.BULLET
    roles[numbers + 1] = _Role.OTHER  # the stop of "1." ends nothing

    # A sentence's closing quotes and brackets come after its stop, so look back past them.
    closes = ~is_spaced & (roles == _Role.CLOSER)
    last_mark = roles[np.maximum.accumulate(np.where(closes, 0, np.arange(len(roles))))]
    before = np.append(_Role.OTHER, last_mark[:-1])
    opens = is_spaced & (
        (before == _Role.STOP)
        | ((before == _Role.EXCLAMATION) & (roles != _Role.LOWER))
        | ((before == _Role.ABBREVIATION) & (roles == _Role.OPENER))
    )
    opens |= (before == _Role.WIDE_STOP) & ~closes & (roles != _Role.WIDE_STOP)

    opens[0] = True
    if len(lines) == 1:  # the rest is about line breaks, and is much of the cost of one short text
        return opens

    is_lower = roles[lines] == _Role.LOWER
    is_wrapped, may_be_wrapped = _wrapped_lines(starts, ends, lines, doc_index[lines])
    may_continue = ~opens_paragraph & (roles[lines] != _Role.BULLET)
    continues = may_continue & (is_wrapped | (may_be_wrapped & is_lower))
    opens[lines[~continues]] = True

    # The rows of a list can fill their lines too, but only prose goes on to a full stop.
    is_finished = _ENDINGS.among(last_mark[np.append(opens[1:], True)])
    sentence_index = np.cumsum(opens)[lines] - 1
    opens[lines[~is_lower & ~is_finished[sentence_index]]] = True
    return opens


def _is_abbreviation_stem(word: str) -> bool:
    """Whether a stop after this word is likelier to shorten it than to end a sentence."""
    return (len(word) == 1 and word.isupper()) or f"{word.lower()}." in COMMON_ABBREVIATIONS


def _lines(codes: np.ndarray, starts: np.ndarray, doc_index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first token of each line, and whether that line follows a blank one or opens its text."""
    breaks = np.flatnonzero(_LINE_BREAKS.among(codes))
    if len(breaks) == 1:  # only the one that `tokenise` puts after a single text
        return np.zeros(1, np.int64), np.ones(1, bool)
    breaks = breaks[(codes[breaks] != 0x0A) | (codes[breaks - 1] != 0x0D)]  # CR LF is one break
    lines, break_counts = np.unique(np.append(0, np.searchsorted(starts, breaks)), return_counts=True)
    has_tokens = lines < len(starts)
    lines = lines[has_tokens]
    return lines, (break_counts[has_tokens] > 1) | (np.diff(doc_index[lines], prepend=-1) > 0)


def _wrapped_lines(
    starts: np.ndarray, ends: np.ndarray, lines: np.ndarray, doc_index: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each line, whether it continues a hard-wrapped line, and whether it at least could."""
    last_tokens = np.append(lines[1:], len(starts)) - 1
    widths = ends[last_tokens] - starts[lines]
    longest = np.zeros(doc_index[-1] + 1, np.int64)
    can_wrap = last_tokens > lines  # a lone token, such as a URL, never wraps
    np.maximum.at(longest, doc_index, widths * can_wrap)
    limits = longest[doc_index]
    needed = np.append(0, widths[:-1]) + 1 + ends[lines] - starts[lines]
    did_not_fit = needed >= 0.85 * limits
    is_wrap_width = (limits >= _MIN_WRAP) & (limits <= _MAX_WRAP)
    return did_not_fit & is_wrap_width, did_not_fit | (needed >= _MIN_WRAP)
