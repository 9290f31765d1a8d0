"""The tokens of a model that reads by character, where they are not single characters.

A Latin word or a number stays whole, so that no entity starts or ends inside one. Korean is written with
spaces, which show where a name can start, so they are tokens too.
"""

from functools import cache
from operator import itemgetter

import numpy as np
import regex

from ner_core.base.arrays import IntSet
from ner_core.base.entities import SpanArrays
from ner_core.text import bulk
from ner_core.text.chunks import Chunks
from ner_core.text.conventions import Conventions
from ner_core.text.encoded import dictionary_encode
from ner_core.text.tokens import Tokens

SPACE = " "

_LETTER = r"[[\p{L}&&[\p{Latin}\p{Greek}\p{Cyrillic}]]\d]"
# With the later parts of a decomposed Korean syllable, and the voicing marks of narrow kana.
_MARK = r"[\p{M}\u1161-\u1175\u11a8-\u11c2\uff9e\uff9f]"
_IN_WORD = f"[{_LETTER}{_MARK}]"
_POINT = "[.,．]"
_TOKEN = regex.compile(
    rf"""{_LETTER}{_IN_WORD}*+(?:(?<=\d){_POINT}\d{_IN_WORD}*+){{0,8}}+  # as in 1,000.5
    |\p{{Cf}}|.{_MARK}*+""",
    regex.VERSION1 | regex.VERBOSE | regex.DOTALL,
)
_MAY_JOIN = f"[{_LETTER}{_MARK}{_POINT}]"
_PLANES = 0x20000  # the code points above are Han, and the selectors of its variants
_VARIANT_SELECTORS = range(0xE0100, 0xE01F0)
_HANGUL = regex.compile(r"\p{Hangul}")


def split_word(word: str, keep_latin_words: bool) -> list[str]:
    """The tokens of a word of a tokenised corpus. Spaces inside it only part them."""
    parts = word.split() or [word]
    return [token for part in parts for token in (_TOKEN.findall(part) if keep_latin_words else part)]


def join_latin_words(chunks: Chunks) -> Chunks:
    """Chunks of one character each, with those of a Latin word, a number or a marked letter joined."""
    characters = bulk.code_points(chunks.distinct)[::2]
    codes = characters[chunks.chunk_index]  # [chunks]
    may_join = _code_points_of(_MAY_JOIN).among(codes)
    is_mark = _code_points_of(_MARK).among(codes)
    is_tied = np.zeros(len(may_join) + 1, bool)  # [chunks + 1]: whether it may join the one before
    is_tied[1:-1] = (
        (chunks.starts[1:] == chunks.starts[:-1] + 1) & may_join[1:] & (may_join[:-1] | is_mark[1:])
    )
    is_tied[chunks.document_offsets] = False
    members = np.flatnonzero(is_tied[:-1] | is_tied[1:])
    if not len(members):
        return chunks

    # Only the tied runs need the pattern. They are searched as one text, with a space before each.
    spaced = np.insert(codes[members], np.flatnonzero(~is_tied[members]), ord(SPACE))
    runs = spaced.tobytes().decode("utf-32-le", "surrogatepass").split(SPACE)
    tokens = [token for run in runs for token in _TOKEN.findall(run)]
    widths = bulk.lengths_of(tokens)
    firsts = members[widths.cumsum() - widths]

    spellings, index = dictionary_encode(tokens)
    chunk_index = chunks.chunk_index.copy()
    chunk_index[firsts] = len(characters) + index
    is_kept = np.ones(len(chunk_index), bool)
    is_kept[members] = False
    is_kept[firsts] = True
    kept = np.flatnonzero(is_kept)
    offsets = kept.searchsorted(chunks.document_offsets)
    distinct = chunks.distinct + SPACE.join([*spellings, ""])  # a character may be in both, to no harm
    return Chunks(distinct, chunk_index[kept], chunks.starts[kept], chunks.lines[kept], offsets)


def add_korean_spaces(tokens: Tokens) -> Tokens:
    """The tokens, with one for each gap inside a sentence that has Hangul on either side."""
    initials = bulk.code_points("".join(map(itemgetter(0), tokens.words)))
    is_hangul = _code_points_of(_HANGUL.pattern).among(initials)[tokens.word_index]
    has_space = np.zeros(len(is_hangul) + 1, bool)  # [tokens + 1]: before it
    has_space[1:-1] = (tokens.starts[1:] > tokens.ends[:-1]) & (is_hangul[1:] | is_hangul[:-1])
    has_space[tokens.sentence_offsets] = False
    spaced = np.flatnonzero(has_space)
    if not len(spaced):
        return tokens
    return Tokens(
        np.insert(tokens.starts, spaced, tokens.ends[spaced - 1]),
        np.insert(tokens.ends, spaced, tokens.starts[spaced]),
        [*tokens.words, SPACE],
        np.insert(tokens.word_index, spaced, len(tokens.words)),
        tokens.sentence_offsets + spaced.searchsorted(tokens.sentence_offsets),
        tokens.document_offsets + spaced.searchsorted(tokens.document_offsets),
    )


def trim_spaces(spans: SpanArrays, tokens: Tokens) -> SpanArrays:
    """Spans of tokens, without a space at either edge."""
    if tokens.words[-1:] != [SPACE]:  # where `add_korean_spaces` puts it
        return spans
    is_space = tokens.word_index == len(tokens.words) - 1
    starts = spans.starts + is_space[spans.starts]
    ends = spans.ends - is_space[spans.ends - 1]
    return spans._replace(starts=starts, ends=ends).take(starts < ends)


def split_words(words: list[str], conventions: Conventions) -> list[list[str]]:
    """The tokens of each word of a tokenised sentence. Korean that is split by word gets its spaces back."""
    pieces = [split_word(word, conventions.keep_latin_words) for word in words]
    is_korean_by_word = any(len(own) > 1 and _HANGUL.match(own[-1]) for own in pieces)
    if conventions.keep_spaces and is_korean_by_word:
        for own, following in zip(pieces, words[1:], strict=False):
            if following[0].isalnum():
                own.append(SPACE)
    return pieces


@cache
def _code_points_of(pattern: str) -> IntSet:
    """The characters of a class, as a table, which is much faster to ask than the pattern."""
    codes = np.append(np.arange(_PLANES), _VARIANT_SELECTORS).astype("<u4")
    characters = codes.tobytes().decode("utf-32-le", "surrogatepass")
    return IntSet(list(map(ord, regex.findall(pattern, characters, regex.VERSION1))))
