"""Raw texts into tokens and sentences with exact offsets.

Texts are cut into chunks at spaces, each distinct chunk is split into tokens once, and the sentences are then
found for all the tokens at once.
"""

import unicodedata
from collections.abc import Callable, Sequence
from itertools import repeat
from operator import itemgetter

import numpy as np

from ner_core.base.arrays import concat_ranges, lengths_to_offsets
from ner_core.text import bulk
from ner_core.text.bulk_splitter import bulk_splitter_for
from ner_core.text.characters import add_korean_spaces, join_latin_words
from ner_core.text.chunks import Chunks, find_chunks
from ner_core.text.lone_sentence import is_lone_sentence, tokenise_lone_sentence
from ner_core.text.sentences import sentence_starts
from ner_core.text.settings import TextSettings
from ner_core.text.tokens import Tokens


def tokenise(
    texts: Sequence[str],
    settings: TextSettings,
    chunker: Callable[[Sequence[str], bool], Chunks] = find_chunks,
) -> Tokens:
    """Split texts into tokens and sentences."""
    if len(texts) == 1 and is_lone_sentence(texts[0], settings):
        return tokenise_lone_sentence(texts[0], settings)
    by_character = settings.unit == "char"
    chunks = chunker(texts, by_character)
    if by_character and settings.conventions.keep_latin_words:
        chunks = join_latin_words(chunks)

    # A piece is a token of a distinct chunk. Its offsets are into `chunks.distinct`.
    codes = bulk.code_points(chunks.distinct)
    origins = np.append(0, (codes == ord(" ")).nonzero()[0] + 1)
    if by_character:
        initials = map(itemgetter(0), bulk.unspaced(chunks.distinct))
        is_invisible = bulk.are_equal(map(unicodedata.category, initials), repeat("Cf"))
        piece_starts = origins[:-1][~is_invisible]
        piece_ends = origins[1:][~is_invisible] - 1
    else:
        splitter = bulk_splitter_for(settings.conventions)
        piece_starts, piece_ends = splitter.split(codes, origins)
    # With spaces between them, the chunker numbers the pieces, and makes a string only for each distinct one.
    distinct, piece_words, *_ = chunker([bulk.spaced(codes, piece_starts, piece_ends)], False)
    words = bulk.unspaced(distinct)
    first_pieces = piece_starts.searchsorted(origins)

    counts = (first_pieces[1:] - first_pieces[:-1])[chunks.chunk_index]  # [chunks]
    pieces = concat_ranges(first_pieces[chunks.chunk_index], counts)  # [tokens]
    shifts = (chunks.starts - origins[chunks.chunk_index]).repeat(counts)
    starts = piece_starts[pieces] + shifts
    ends = piece_ends[pieces] + shifts
    word_index = piece_words[pieces]
    document_offsets = lengths_to_offsets(counts)[chunks.document_offsets]
    if not words:
        return Tokens(starts, ends, words, word_index, np.zeros(1, np.int64), document_offsets)

    doc_index = np.arange(len(texts)).repeat(document_offsets[1:] - document_offsets[:-1])
    lines = chunks.lines.repeat(counts)
    starts_sentence = sentence_starts(starts, ends, lines, words, word_index, doc_index, settings)
    sentence_offsets = np.concatenate([starts_sentence.nonzero()[0], [len(starts)]])
    tokens = Tokens(starts, ends, words, word_index, sentence_offsets, document_offsets)
    return add_korean_spaces(tokens) if by_character and settings.conventions.keep_spaces else tokens
