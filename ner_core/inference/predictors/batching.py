"""Runs a predictor over any number of texts or sentences, a bounded block at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from ner_core.base.arrays import batches, concat_ranges, lengths_to_offsets
from ner_core.base.batches import BLOCK_CHARACTERS, batch_by_size
from ner_core.base.entities import Entity
from ner_core.base.schemes import Span, tag_set
from ner_core.inference.predictors.predictor import Predictor
from ner_core.text.utf8 import Utf8Texts

_BLOCK_TOKENS = 100_000
_ARROW_ROWS = 4096  # cast at once


def predict_entities(predictor: Predictor, texts: Iterable[str], min_score: float = 0) -> list[list[Entity]]:
    """The entities of each text."""
    blocks = batch_by_size(texts, len, BLOCK_CHARACTERS)
    return [entities for block in blocks for entities in predictor.predict(block, min_score).to_entities()]


def predict_arrow(predictor: Predictor, texts: pa.ChunkedArray, min_score: float) -> pa.ChunkedArray:
    """The entities of each of a column's texts, in a chunk per block. A missing text gives null."""
    chunks = []
    for block in _arrow_blocks(texts):
        predictions = predictor.predict(Utf8Texts.from_arrow(block.fill_null("")), min_score)
        chunks.append(predictions.to_arrow(np.array(block.is_valid())))
    return pa.chunked_array(chunks or [predictor.predict([]).to_arrow()])


def _arrow_blocks(texts: pa.ChunkedArray) -> Iterator[pa.LargeStringArray]:
    """The column in blocks of a bounded size, so that it is never copied whole."""
    import pyarrow.compute as pc  # slow to import

    if pa.types.is_dictionary(texts.type):  # Arrow cannot look up in one of views, as Polars makes
        texts = texts.cast(pa.dictionary(texts.type.index_type, pa.large_string()))
    for first in range(0, len(texts), _ARROW_ROWS):
        rows = texts.slice(first, _ARROW_ROWS).cast(pa.large_string())
        sizes = np.array(pc.binary_length(rows).fill_null(0)) + 1
        yield from (rows[block].combine_chunks() for block in batches(sizes, BLOCK_CHARACTERS, _ARROW_ROWS))


def predict_tags(predictor: Predictor, sentences: Iterable[Sequence[str]]) -> Iterator[list[str]]:
    """The IOB2 tags of each sentence."""
    for block in batch_by_size(sentences, len, _BLOCK_TOKENS):
        starts, ends, labels, _ = predictor.predict_tokens(block, with_scores=False)
        offsets = _offsets(block)
        tag_names = np.array(tag_set(predictor.labels, "iob2"), object)  # O, then each label's B and I
        tag_ids = np.zeros(offsets[-1], np.int64)
        tag_ids[concat_ranges(starts, ends - starts)] = np.repeat(2 * labels + 2, ends - starts)
        tag_ids[starts] -= 1
        tags = tag_names[tag_ids].tolist()
        yield from (tags[start:end] for start, end in pairwise(offsets.tolist()))


def predict_spans(
    predictor: Predictor, documents: Iterable[Sequence[Sequence[str]]]
) -> Iterator[dict[Span, float]]:
    """The entities of each sentence of the documents, as ranges of its tokens, with their scores."""
    for batch in batch_by_size(documents, _count_tokens, _BLOCK_TOKENS):
        block = [sentence for document in batch for sentence in document]
        document_offsets = lengths_to_offsets(np.array(list(map(_count_tokens, batch))))
        spans = predictor.predict_tokens(block, document_offsets=document_offsets)
        rows = list(zip(*(column.tolist() for column in spans), strict=True))
        offsets = _offsets(block)
        row_ranges = pairwise(np.searchsorted(spans.starts, offsets))
        for origin, (first, last) in zip(offsets.tolist(), row_ranges, strict=False):
            yield {
                Span(start - origin, end - origin, predictor.labels[label]): score
                for start, end, label, score in rows[first:last]
            }


def _count_tokens(sentences: Sequence[Sequence[str]]) -> int:
    return sum(map(len, sentences))


def _offsets(sentences: list[Sequence[str]]) -> np.ndarray:
    return lengths_to_offsets(np.array(list(map(len, sentences))))
