"""Raw texts into tokens and sentences with exact offsets. Python sees only the distinct strings."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from ner_core.arrays import IntSet, concat_ranges
from ner_core.text.encoded import Sentences
from ner_core.text.sentences import sentence_starts
from ner_core.text.settings import TextSettings
from ner_core.text.words import splitter_for

_SPACES = IntSet([code for code in range(0x3001) if chr(code).isspace() or code < 0x20])
_MIN_FOR_ARROW = 200  # slices; fewer do not repay the cost of calling it


@dataclass
class Tokens:
    """The tokens of a batch of texts, end to end."""

    starts: np.ndarray  # [tokens] code points within the token's own text
    ends: np.ndarray
    words: list[str]  # the distinct tokens
    word_index: np.ndarray  # [tokens] into `words`
    sentence_offsets: np.ndarray  # [sentences + 1] into the tokens
    document_offsets: np.ndarray  # [texts + 1] into the tokens


def tokenise(texts: Sequence[str], settings: TextSettings) -> Tokens:
    """Split texts into tokens and sentences. They are joined into one block, which NumPy scans at once."""
    block = "\n".join([*texts, ""])
    codes = np.frombuffer(block.encode("utf-32-le", "surrogatepass"), np.uint32)
    is_non_space = ~_SPACES.among(codes)
    if settings.unit == "char":
        starts = _visible_positions(codes, is_non_space)
        ends = starts + 1
    else:
        starts, ends = _word_spans(block, codes, is_non_space, settings)

    text_starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
    document_offsets = np.searchsorted(starts, text_starts)
    if not len(starts):
        return Tokens(starts, ends, [], starts, np.zeros(1, np.int64), document_offsets)
    doc_index = np.repeat(np.arange(len(texts)), np.diff(document_offsets))
    words, word_index = _dictionary_encode(block, codes, starts, ends)
    stops_are_split = settings.unit == "char" or settings.conventions.split_abbreviations
    starts_sentence = sentence_starts(codes, starts, ends, words, word_index, doc_index, stops_are_split)
    shift = text_starts[doc_index]
    sentence_offsets = np.append(np.flatnonzero(starts_sentence), len(starts))
    return Tokens(starts - shift, ends - shift, words, word_index, sentence_offsets, document_offsets)


def _visible_positions(codes: np.ndarray, is_non_space: np.ndarray) -> np.ndarray:
    present = np.flatnonzero(np.bincount(codes)).tolist()
    invisible = np.array([code for code in present if unicodedata.category(chr(code)) == "Cf"], np.int64)
    return np.flatnonzero(is_non_space & ~np.isin(codes, invisible))


def _word_spans(
    block: str, codes: np.ndarray, is_non_space: np.ndarray, settings: TextSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Split at spaces, then split again the few chunks that hold more than ASCII letters."""
    starts, ends = np.flatnonzero(is_non_space != np.append(False, is_non_space[:-1])).reshape(-1, 2).T
    not_ascii_letter = (codes | 0x20) - ord("a") >= 26  # unsigned, so what is below `a` wraps round
    is_mixed = np.logical_or.reduceat(is_non_space & not_ascii_letter, starts)
    if not is_mixed.any():
        return starts, ends
    chunks, chunk_index = _dictionary_encode(block, codes, starts[is_mixed], ends[is_mixed])
    edges = list(map(splitter_for(settings.conventions).edges, chunks))
    counts = np.fromiter(map(len, edges), np.int64, len(edges))
    offsets = np.fromiter(chain.from_iterable(edges), np.int64)
    picked = concat_ranges((np.cumsum(counts) - counts)[chunk_index], counts[chunk_index])
    pieces = offsets[picked] + np.repeat(starts[is_mixed], counts[chunk_index])
    starts = np.append(starts[~is_mixed], pieces[0::2])
    ends = np.append(ends[~is_mixed], pieces[1::2])
    # Each is two sorted runs, which a stable sort merges in one pass.
    return np.sort(starts, kind="stable"), np.sort(ends, kind="stable")


def _dictionary_encode(
    block: str, codes: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Dictionary-encode slices of the block: the distinct strings, and which one each slice is."""
    if len(starts) < _MIN_FOR_ARROW:
        few = Sentences.of([_slices(block, starts, ends)])
        return few.words, few.word_index
    byte_offsets = np.column_stack([starts, ends]).ravel() * codes.itemsize
    slices_and_gaps = pa.Array.from_buffers(
        pa.large_binary(), len(byte_offsets) - 1, [None, pa.py_buffer(byte_offsets), pa.py_buffer(codes)]
    )
    encoded = slices_and_gaps.take(_arrow_integers(np.arange(0, len(byte_offsets), 2))).dictionary_encode()
    index = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(starts)).astype(np.int64)
    example = np.empty(len(encoded.dictionary), np.int64)
    example[index] = np.arange(len(index))
    return _slices(block, starts[example], ends[example]), index


def _slices(block: str, starts: np.ndarray, ends: np.ndarray) -> list[str]:
    return [block[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _arrow_integers(values: np.ndarray) -> pa.Array:
    """An Arrow view of int64 values. `pa.array` would import pandas, which is slow to load."""
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values)])
