"""Splits a batch's distinct chunks into tokens, with the rules of `words` only for those that need them.

Most chunks are *simple*: a word, perhaps hyphenated or possessive, between marks that are each a token.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, compress, repeat
from operator import contains, itemgetter

import numpy as np

from ner_core.base.arrays import IntSet, concat_ranges
from ner_core.text import bulk
from ner_core.text.conventions import Conventions
from ner_core.text.words import splitter_for

_OPENERS, _CLOSERS = '(["“‘«„$£€', ',:;)]"“”»،।%'
_MARKS = f"{_OPENERS}{_CLOSERS}.!?"
_APOSTROPHES = "'’"
# Latin, Greek, Cyrillic, Hebrew and Arabic, as the first and last of each range.
_LETTER_RANGES = ["09", "AZ", "az", "ÀÖ", "Øö", "øɏ", "Ḁỿ", "ΑΡ", "Σώ", "Ѐѿ"]
_LETTER_RANGES += ["\u05d0\u05ea", "\u0621\u064a", "\u0671\u06d3"]
_LETTER = f"[{''.join(map('-'.join, _LETTER_RANGES))}]"
_DEVANAGARI_WORD = "[\u0904-\u0939][\u0900-\u094f]{1,100}+"  # with its vowel signs
_MAX_LETTERS = 100
_MAX_KEPT = 32  # characters in a chunk whose edges are kept
_LETTERS = IntSet([code for ends in _LETTER_RANGES for code in range(ord(ends[0]), ord(ends[1]) + 1)])
_CLOSER_CODES = IntSet(list(map(ord, _CLOSERS)))
_HEAD = itemgetter(slice(16))  # as far as an abbreviation can reach into a simple chunk


def _simple_pattern(conventions: Conventions) -> re.Pattern[str]:
    splits_more = conventions.split_elisions or conventions.split_apostrophes or conventions.split_suffixes
    possessive = "" if splits_more else f"[{_APOSTROPHES}]s"
    return re.compile(
        rf"""[A-Za-z]++
        |[{re.escape(_OPENERS)}]{{0,8}}+(?!www\.)
        (?:{_LETTER}{{2,100}}+(?:{possessive})?
        |{_DEVANAGARI_WORD}
        |{_LETTER}{{1,100}}+(?:-{_LETTER}{{1,100}}+){{0,8}}+(?!\.)  # a stop here may be an initial's
        )
        (?:[{re.escape(_CLOSERS)}]|[.!?](?![.!?])){{0,8}}+""",
        re.VERBOSE,
    )


class BulkSplitter:
    """Finds the tokens that `WordSplitter.edges` would, for many chunks at once."""

    def __init__(self, conventions: Conventions) -> None:
        self._splitter = splitter_for(conventions)
        self._kept_edges = lru_cache(1 << 14)(self._splitter.edges)
        self._simple = _simple_pattern(conventions)
        lexicon = conventions.lexicon
        abbreviations = lexicon.abbreviations.union(lexicon.cased_abbreviations, conventions.abbreviations)
        self._abbreviation_stems = {word[:-1].lower() for word in abbreviations}
        # Digests give no stems, so each chunk is tried by itself, and the answer is kept.
        self._holds_own = lru_cache(1 << 16)(self._holds_abbreviation) if conventions.has_digests else None
        apart = f" {_MARKS}" + "-" * conventions.split_hyphens
        self._edge_after = IntSet(list(map(ord, apart)))
        self._edge_before = IntSet(list(map(ord, apart + _APOSTROPHES * conventions.split_clitics)))

    def split(self, codes: np.ndarray, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The starts and the ends of all the chunks' tokens.

        They point into the code points, where each chunk starts at one of `origins` and has a space after it.
        """
        is_edge = self._edge_before.among(codes)  # [characters]: whether an edge comes before it
        is_edge[1:] |= self._edge_after.among(codes[:-1])
        is_edge[:1] = True
        is_start = is_edge & (codes != ord(" "))
        is_end = is_edge
        is_end[origins[:-1]] = False

        in_doubt = (~_are_plain(codes, origins)).nonzero()[0]
        chunks = bulk.unspaced(bulk.spaced(codes, origins[in_doubt], origins[in_doubt + 1] - 1))
        needs_rules = self._need_rules(chunks)
        if len(ruled := in_doubt[needs_rules]):
            characters = concat_ranges(origins[ruled], origins[ruled + 1] - origins[ruled])
            is_start[characters] = is_end[characters] = False
            of_each = list(map(self._edges, compress(chunks, needs_rules.tolist())))
            edges = np.fromiter(chain.from_iterable(of_each), np.int64)
            edges += origins[ruled].repeat(list(map(len, of_each)))
            is_start[edges[0::2]] = is_end[edges[1::2]] = True
        return is_start.nonzero()[0], is_end.nonzero()[0]

    def _need_rules(self, chunks: list[str]) -> np.ndarray:
        """[chunks]: whether each is not simple, or may hold an abbreviation."""
        needs_rules = ~bulk.passes(self._simple.fullmatch, chunks)
        has_stop = bulk.passes(contains, chunks, repeat(".")) & ~needs_rules
        stopped = list(compress(chunks, has_stop.tolist()))
        stems = map(str.lower, map(str.strip, stopped, repeat(_MARKS)))
        needs_rules[has_stop] = bulk.passes(self._abbreviation_stems.__contains__, stems)
        if self._holds_own:
            needs_rules[has_stop] |= bulk.passes(self._holds_own, map(_HEAD, stopped))
        return needs_rules

    def _holds_abbreviation(self, chunk: str) -> bool:
        return "." in chunk and self._splitter.is_abbreviation(f"{chunk.strip(_MARKS)}.")

    def _edges(self, chunk: str) -> Sequence[int]:
        return self._kept_edges(chunk) if len(chunk) <= _MAX_KEPT else self._splitter.edges(chunk)


def _are_plain(codes: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """[chunks]: whether each is only letters, and perhaps one closing mark. Most are, and need no pattern."""
    non_letters = (~_LETTERS.among(codes)).nonzero()[0]
    word_ends = non_letters[non_letters.searchsorted(origins[:-1])]
    chunk_ends = origins[1:] - 1
    is_whole = word_ends + _CLOSER_CODES.among(codes[word_ends]) == chunk_ends
    return is_whole & (word_ends - origins[:-1] <= _MAX_LETTERS)


bulk_splitter_for = lru_cache(maxsize=16)(BulkSplitter)
