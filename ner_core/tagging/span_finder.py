"""Finds the entities in tokenised sentences: batches them by length, scores them and decodes them."""

import os
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ner_core.arrays import batches, concat_ranges, lengths_to_offsets
from ner_core.entities import SpanArrays
from ner_core.model.model import Model
from ner_core.tagging.cpu_network import CpuNetwork
from ner_core.tagging.decoder import Decoder
from ner_core.tagging.windows import Windows, split_into_windows
from ner_core.text.encoded import Sentences

if TYPE_CHECKING:
    from ner_core.tagging.torch_network import TorchNetwork

_MAX_BATCH_SENTENCES = 4096

# Threads take turns, because a row of a projection cache is valid only until the next batch. A fork waits
# for its turn too, so the child inherits neither a held lock, a half-written cache nor a running compiler.
_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


class SpanFinder:
    """A model's network, decoder and calibration."""

    def __init__(self, model: Model, device: str = "cpu") -> None:
        self._features = model.features
        self._calibration = model.calibration
        self.network: CpuNetwork | TorchNetwork
        if device == "cpu":
            self.network = CpuNetwork(model)
        else:
            from ner_core.tagging import torch_network

            self.network = torch_network.TorchNetwork(model, device)
        featuriser = model.features.featuriser
        tags = featuriser.vocabularies["tags"].tokens
        self._decoder = Decoder(tags, featuriser.scheme, model.weights.get("crf.transitions"))
        self.labels = self._decoder.labels

    def find(self, sentences: Sentences, with_scores: bool = True) -> SpanArrays:
        """The entities in order of position, with tokens counted through all the sentences."""
        if not len(sentences.lengths):
            return SpanArrays(sentences.lengths, sentences.lengths, sentences.lengths, np.zeros(0))
        with _LOCK:
            by_batch = list(self._find_by_batch(sentences, with_scores))
        spans = SpanArrays(*map(np.concatenate, zip(*by_batch, strict=True)))
        spans = spans.take(np.argsort(spans.starts))
        # Neighbouring windows may disagree near their seam. The earlier entity stays.
        previous_ends = np.maximum.accumulate(np.append(0, spans.ends))[:-1]
        spans = spans.take(spans.starts >= previous_ends)
        return spans._replace(scores=self._calibration.apply(spans.scores))

    def tag_entropies(self, sentences: Sentences, tag_classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The entropy of each token's marginals, and its likeliest class: both [tokens].

        Tags with the same number in `tag_classes` [tags] count as one.
        """
        entropies = np.zeros(len(sentences.word_index))
        classes = np.zeros(len(sentences.word_index), np.int64)
        membership = np.eye(tag_classes.max() + 1)[tag_classes]  # [tags, classes]
        with _LOCK:
            for windows, tokens, emissions in self._emissions_by_batch(sentences):
                marginals = self._decoder.marginals(emissions, windows.lengths) @ membership
                window = np.repeat(np.arange(len(windows.lengths)), windows.lengths)
                is_own = (windows.own_starts[window] <= tokens) & (tokens < windows.own_ends[window])
                own = marginals[is_own]
                entropies[tokens[is_own]] = -(own * np.log(own.clip(1e-30, 1))).sum(axis=1)
                classes[tokens[is_own]] = own.argmax(axis=1)
        return entropies, classes

    def _find_by_batch(self, sentences: Sentences, with_scores: bool) -> Iterator[SpanArrays]:
        for windows, tokens, emissions in self._emissions_by_batch(sentences):
            spans = self._decoder.decode(emissions, windows.lengths, with_scores)
            window = np.searchsorted(lengths_to_offsets(windows.lengths), spans.starts, "right") - 1
            spans = spans._replace(starts=tokens[spans.starts], ends=tokens[spans.ends - 1] + 1)
            is_own = (windows.own_starts[window] <= spans.starts) & (spans.starts < windows.own_ends[window])
            yield spans.take(is_own)

    def _emissions_by_batch(self, sentences: Sentences) -> Iterator[tuple[Windows, np.ndarray, np.ndarray]]:
        """Each batch's windows, the positions of their tokens, and those tokens' emissions."""
        forms = self._features.forms(sentences)
        bigram_ids = self._features.bigram_ids(sentences)
        all_windows = split_into_windows(sentences.offsets)
        by_length = np.argsort(all_windows.lengths, kind="stable")
        for batch in batches(all_windows.lengths[by_length], self.network.batch_tokens, _MAX_BATCH_SENTENCES):
            windows = Windows(*(column[by_length[batch]] for column in all_windows))
            tokens = concat_ranges(windows.starts, windows.lengths)
            distinct, form_index = np.unique(forms[tokens], return_inverse=True)
            spelled = self._features.spell(sentences, distinct)
            batch_bigrams = bigram_ids[tokens] if len(bigram_ids) else bigram_ids
            yield windows, tokens, self.network.emissions(spelled, form_index, batch_bigrams, windows.lengths)
