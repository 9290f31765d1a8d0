"""What each token means for the end of a sentence: first by itself, then among its neighbours."""

import re
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from ner_core.base.arrays import concat_ranges
from ner_core.text import bulk, lexicon
from ner_core.text.lexicon import Lexicon
from ner_core.text.words import SUPERSCRIPTS


class Role:
    """The roles. They are plain numbers, since NumPy is slow to compare an array with an enum's member."""

    OTHER = 0
    STOP = 1
    EXCLAMATION = 2  # also a question mark or an ellipsis: the sentence may go on in lower case
    WIDE_STOP = 3  # needs no space after it
    CLOSER = 4  # a closing quote or bracket, or a footnote mark
    QUOTE = 5  # opens a quotation in some languages, and closes one in others
    BRACKET = 6  # may open a footnote mark
    BULLET = 7
    NUMBER = 8  # small enough to be an ordinal or to number a list
    LOWER = 9
    ABBREVIATION = 10
    OPENER = 11  # capitalised only to open a sentence, so it shows one after an abbreviation


_STOPS, _WIDE_STOPS, _EXCLAMATIONS = ".।॥۔։።", "。！？｡", "!?….؟\u037e"
ENDING_MARKS = _STOPS + _WIDE_STOPS + _EXCLAMATIONS  # a token with none of them ends no sentence

_ROLES = {
    token: role
    for role, tokens in [
        (Role.STOP, _STOPS),
        (Role.EXCLAMATION, ["etc."]),
        (Role.WIDE_STOP, _WIDE_STOPS),
        (Role.CLOSER, "\"'”’)]}»›」』）》】〉〕†‡"),
        (Role.QUOTE, "“‘«‹"),
        (Role.BRACKET, "["),
        (Role.BULLET, "-*•·‣▪●◦–"),
    ]
    for token in tokens
}
_CLOSES_AFTER_SPACE = frozenset("»›”)]")
_ORDINAL = re.compile(r"\d{1,3}|[IVX]{2,6}")
_MAY_TAKE_STOP = re.compile(
    rf"I|{_ORDINAL.pattern}|(?i:{'|'.join(stem[:-1] for stem in lexicon.BEFORE_NUMBER)})"
)
_BARE_FOOTNOTE = re.compile(r"\d{1,3}(?:[,\-]\d{1,3}){0,9}|\*{1,3}")
_MAX_FOOTNOTE_TOKENS = 10
_NO_DOCUMENT = np.full(_MAX_FOOTNOTE_TOKENS, -1)


@cache
def _listed_roles(lists: Lexicon) -> dict[str, int]:
    return _ROLES | dict.fromkeys(lists.openers, Role.OPENER)


def _word_roles(words: list[str], lists: Lexicon) -> np.ndarray:
    """int8 [words]. Those of letters alone, which are most, are settled by their first."""
    listed = _listed_roles(lists)
    roles = bytearray()
    for word in words:
        if word in listed:
            roles.append(listed[word])
        elif word.isalpha():
            roles.append(_letter_role(word[0]))
        else:
            roles.append(_unlisted_role(word, lists))
    return np.frombuffer(roles, np.int8)


@cache
def _letter_role(initial: str) -> int:
    return Role.CLOSER if initial in SUPERSCRIPTS else Role.LOWER if initial.islower() else Role.OTHER


def _unlisted_role(word: str, lists: Lexicon) -> int:
    if word[-1] == "." and word[0] != ".":
        return Role.OTHER if word.lower() in lists.non_final_abbreviations else Role.ABBREVIATION
    if word[0] in SUPERSCRIPTS:
        return Role.CLOSER
    if word[0].islower():
        return Role.LOWER
    if word[0] in _EXCLAMATIONS and not word[-1].isalnum():
        return Role.EXCLAMATION
    return Role.NUMBER if len(word) <= 3 and word.isdecimal() else Role.OTHER


class TokenRoles:
    """The role of each token of a block. Each method settles one kind of mark by its neighbours."""

    def __init__(
        self,
        words: list[str],
        word_index: np.ndarray,
        is_spaced: np.ndarray,
        doc_index: np.ndarray,
        lists: Lexicon,
    ) -> None:
        self._lists = lists
        self._words = words
        self._word_index = word_index  # [tokens] into `words`
        self.is_spaced = np.concatenate([is_spaced, [True]])  # [tokens + 1]: whether a space comes before it
        self._doc_index = np.concatenate([doc_index, _NO_DOCUMENT])  # padded for looking around
        word_roles = _word_roles(words, lists)
        self._present = set(word_roles.tobytes())  # most of the work can be skipped for one short text
        self.roles = word_roles[word_index]

    def join_split_abbreviations(self) -> None:
        """Give the stop of `Dr .` the role that `Dr.` has, for tokens that are split that way."""
        stops = np.flatnonzero((self.roles == Role.STOP) & ~self.is_spaced[:-1])
        stops = stops[self.word_is(stops, -1, self._is_abbreviation_stem)]
        is_non_final = self.word_is(stops, -1, _is_stem_in(self._lists.non_final_abbreviations))
        self.roles[stops] = np.where(is_non_final, Role.OTHER, Role.ABBREVIATION)
        openers = np.flatnonzero(self.roles == Role.OPENER)
        self.roles[openers[self.word_is(openers, 0, _is_initial)]] = Role.OTHER

    def _is_abbreviation_stem(self, word: str) -> bool:
        """Whether a stop after this word is likelier to shorten it than to end a sentence."""
        return _is_initial(word) or self._lists.is_abbreviation(f"{word}.")

    def settle_stops(self) -> None:
        """Find the full stops that end nothing: `. . .`, `No. 10`, `der 1. FC` and `V. I. Lenin`."""
        stops = np.flatnonzero(self.roles == Role.STOP)
        if not len(stops) or stops[0] == len(self.roles) - 1:
            return
        if len(pairs := stops[:-1][stops[1:] == stops[:-1] + 1]):
            pairs = pairs[self.role_is(pairs, 1, Role.STOP) & self.is_spaced[pairs + 1]]
            self.roles[np.append(pairs, pairs + 1)] = Role.EXCLAMATION

        stops = stops[~self.is_spaced[stops]]
        stops = stops[self.word_is(stops, -1, _MAY_TAKE_STOP.fullmatch)]
        if not len(stops):
            return
        is_shortened = self.word_is(stops, -1, _is_stem_in(lexicon.BEFORE_NUMBER))
        self.roles[stops[is_shortened & self.word_is(stops, 1, _has_digit)]] = Role.OTHER
        numbered = stops[self.word_is(stops, -1, _ORDINAL.fullmatch)]
        self.roles[numbered[self._is_ordinal(numbered)]] = Role.OTHER
        initials = stops[self.word_is(stops, -1, "I".__eq__) & self.role_is(stops, -2, Role.ABBREVIATION)]
        self.roles[initials - 1] = Role.OTHER
        self.roles[initials] = Role.ABBREVIATION

    def _is_ordinal(self, stops: np.ndarray) -> np.ndarray:
        """Whether each of these stops, which follow a number, makes it an ordinal or numbers a list."""
        has_article = self.word_is(stops, -2, lambda word: word.lower() in lexicon.BEFORE_ORDINAL)
        has_article &= ~self.word_is(stops, -3, lambda word: word in ("I", "i"))  # I am 25.
        opens_sentence = self.role_is(stops, -2, Role.STOP) & self.is_spaced[stops - 1]
        return (
            (has_article & ~self.role_is(stops, 1, Role.OPENER))
            | opens_sentence
            | self.role_is(stops, 1, Role.LOWER)
            | self.word_is(stops, 1, lexicon.AFTER_ORDINAL.__contains__)
        )

    def settle_exclamations(self) -> None:
        """Find the `?` that ends a sentence even before lower case, and the `!` in `Yahoo! News`."""
        if Role.EXCLAMATION not in self._present:
            return
        marks = np.flatnonzero(self.roles == Role.EXCLAMATION)
        questions = marks[self.word_is(marks, 0, lambda word: "?" in word)]
        is_in_prose = self.role_is(questions, -1, Role.LOWER)  # so not the end of a title
        self.roles[questions[is_in_prose & self.role_is(questions, 1, Role.LOWER)]] = Role.STOP

        marks = marks[self.word_is(marks, 0, "!".__eq__)]
        is_name = self.word_is(marks, -1, lambda word: word.lower() in lexicon.EXCLAIMED_NAMES)
        is_name |= self.word_is(marks, 1, _is_company_suffix)
        self.roles[marks[is_name]] = Role.ABBREVIATION

    def settle_list_numbers(self, lines: np.ndarray) -> None:
        """Find the `1.` or `1)` that opens one of these lines. It is a bullet, and its stop ends nothing."""
        if Role.NUMBER not in self._present:
            return
        numbers = lines[(self.roles[lines] == Role.NUMBER) & ~self.is_spaced[lines + 1]]
        numbers = numbers[self.word_is(numbers, 1, lambda word: word[0] in ".)")]
        self.roles[numbers] = Role.BULLET
        self.roles[numbers + 1] = Role.OTHER

    def trailing_marks(self, lines: np.ndarray) -> np.ndarray:
        """[tokens]: whether it trails what came before, as a closing quote, a bracket or a footnote does.

        `lines` holds the first token of each line.
        """
        is_glued = ~self.is_spaced[:-1]
        ends_chunk = self.is_spaced[1:]
        trails = np.zeros(len(self.roles), bool)
        if Role.CLOSER in self._present:
            closers = np.flatnonzero(self.roles == Role.CLOSER)
            may_be_spaced = self.word_is(closers, 0, _CLOSES_AFTER_SPACE.__contains__)
            trails[closers] = is_glued[closers] | (may_be_spaced & ends_chunk[closers])
        if Role.QUOTE in self._present:
            trails |= (self.roles == Role.QUOTE) & is_glued & ends_chunk
        if Role.BRACKET in self._present:
            trails[self._bracketed_footnotes()] = True
        if len(notes := self._glued_to_stops):  # Quito.12 and Quito.*
            is_note = self.word_is(notes, 0, _BARE_FOOTNOTE.fullmatch) & ends_chunk[notes]
            trails[notes[is_note & ~self.role_is(notes, 1, Role.LOWER)]] = True
        trails[lines] = False
        return trails

    def _bracketed_footnotes(self) -> np.ndarray:
        """The tokens of marks such as `[1]` and `[citation needed]`, but not those of `[...]` or `[.]`."""
        brackets = np.flatnonzero((self.roles == Role.BRACKET) & ~self.is_spaced[:-1])
        brackets = brackets[self.word_is(brackets, 1, lambda word: word[0].isalnum())]
        distances = range(1, _MAX_FOOTNOTE_TOKENS)
        is_end = np.array([self.word_is(brackets, distance, "]".__eq__) for distance in distances])
        return concat_ranges(brackets, np.where(is_end.any(axis=0), is_end.argmax(axis=0) + 2, 0))

    def unspaced_starts(self) -> np.ndarray:
        """The tokens that open a sentence though the space before them was left out: `left.Then`."""
        return self._glued_to_stops[self.roles[self._glued_to_stops] == Role.OPENER]

    @cached_property
    def _glued_to_stops(self) -> np.ndarray:
        """The tokens that follow a word's full stop with no space."""
        tokens = np.flatnonzero((self.roles == Role.STOP) & ~self.is_spaced[1:]) + 1
        return tokens[self.word_is(tokens, -2, lambda word: len(word) > 1)]

    def are_openers(self, tokens: np.ndarray) -> np.ndarray:
        """Whether each of `tokens` is a word such as `The`, or a quote or bracket just before one."""
        is_quoted = self.role_is(tokens, 1, Role.OPENER) & self.word_is(tokens, 0, "\"'“‘„«(".__contains__)
        return is_quoted | (self.roles[tokens] == Role.OPENER)

    def positions_of(self, word: str) -> np.ndarray:
        """The tokens that are this word."""
        if word not in self._words:
            return np.zeros(0, np.int64)
        return np.flatnonzero(self._word_index == self._words.index(word))

    def role_is(self, tokens: np.ndarray, distance: int, role: int) -> np.ndarray:
        """Whether the token at `distance` from each of `tokens` is in the same text and has the role."""
        if not len(tokens):
            return np.zeros(0, bool)
        has_role = self.roles.take(tokens + distance, mode="clip") == role
        return has_role & (self._doc_index[tokens + distance] == self._doc_index[tokens])

    def word_is(self, tokens: np.ndarray, distance: int, test: Callable[[str], object]) -> np.ndarray:
        """The same for a test of the token's string, which runs once for each distinct one."""
        if not len(tokens):
            return np.zeros(0, bool)
        word_index = self._word_index.take(tokens + distance, mode="clip")
        passes = np.zeros(len(self._words), bool)
        passes[word_index] = True
        asked = passes.nonzero()[0]
        passes[asked] = bulk.passes(test, bulk.take(self._words, asked))
        return passes[word_index] & (self._doc_index[tokens + distance] == self._doc_index[tokens])


def _is_stem_in(abbreviations: frozenset[str]) -> Callable[[str], bool]:
    return lambda word: f"{word.lower()}." in abbreviations


def _is_initial(word: str) -> bool:
    return len(word) == 1 and word.isupper()


def _has_digit(word: str) -> bool:
    return any(map(str.isdecimal, word))


def _is_company_suffix(word: str) -> bool:
    return word.lower().removesuffix(".") in lexicon.COMPANY_SUFFIXES
