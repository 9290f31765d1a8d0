"""A batch of windows with the network's scores, and the way from its tokens back to the text's."""

from typing import NamedTuple

import numpy as np

from ner_core.arrays import lengths_to_offsets
from ner_core.entities import SpanArrays
from ner_core.tagging.evidence import Evidence, pool_evidence
from ner_core.tagging.windows import Windows


class ScoredBatch(NamedTuple):
    """Windows in order of length, whose tokens lie end to end."""

    windows: Windows
    sections: np.ndarray  # [windows]: the section that each belongs to
    tokens: np.ndarray  # [tokens]: each one's position in the text
    emissions: np.ndarray  # [tokens, tags]

    def place(self, spans: SpanArrays) -> SpanArrays:
        """Spans of this batch as spans of the text, less those that start in a window's margin."""
        window = np.searchsorted(lengths_to_offsets(self.windows.lengths), spans.starts, "right") - 1
        spans = spans._replace(starts=self.tokens[spans.starts], ends=self.tokens[spans.ends - 1] + 1)
        own_starts = self.windows.own_starts[window]
        own_ends = self.windows.own_ends[window]
        return spans.take((own_starts <= spans.starts) & (spans.starts < own_ends))

    def windows_with(self, tokens: np.ndarray) -> np.ndarray:
        """[windows]: whether each holds any of these tokens of the batch, which are in ascending order."""
        return np.diff(np.searchsorted(tokens, lengths_to_offsets(self.windows.lengths))) > 0

    def evidence(self, names: np.ndarray, spans: SpanArrays, labels: int) -> Evidence:
        """What each section says of its words, given the `names` of the text's tokens and a first decoding.

        A section of one window says nothing, so that a sentence gets the same entities however it is given.
        """
        _, sections, sizes = np.unique(self.sections, return_inverse=True, return_counts=True)
        sections = np.repeat(sections, self.windows.lengths)
        keys = names[self.tokens] * len(sizes) + sections
        return pool_evidence(keys, spans.take(sizes[sections[spans.starts]] > 1), labels)
