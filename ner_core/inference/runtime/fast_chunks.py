"""`text.chunks.find_chunks`, compiled."""

from collections.abc import Sequence

import numpy as np

from ner_core.inference.runtime.lock import LOCK
from ner_core.kernels.chunks import LINE_BREAK, SPACE, VISIBLE, scan_chunks
from ner_core.text.chunks import LINE_BREAKS, SPACES, Chunks
from ner_core.text.utf8 import Utf8Texts

_KINDS = np.full(max(SPACES) + 1, VISIBLE, np.uint8)
_KINDS[SPACES] = SPACE
_KINDS[LINE_BREAKS] = LINE_BREAK


def find_chunks_fast(texts: Sequence[str], by_character: bool) -> Chunks:
    """The chunks of texts. `Utf8Texts` are read where they lie."""
    encoded = Utf8Texts.of(texts)
    with LOCK:
        spellings, columns, document_offsets = scan_chunks(
            encoded.content, encoded.offsets, _KINDS, by_character
        )
    chunk_index, starts, lines = columns
    return Chunks(spellings.decode("utf-8", "surrogatepass"), chunk_index, starts, lines, document_offsets)
