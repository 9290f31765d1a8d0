"""Finds the entities in tokenised sentences: batches them by length, scores them and decodes them."""

import os
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ner_core.arrays import batches, concat_ranges
from ner_core.entities import SpanArrays
from ner_core.model.model import Model
from ner_core.tagging.cpu_network import CpuNetwork
from ner_core.tagging.decoder import Decoder
from ner_core.tagging.encoders import PackedLinear
from ner_core.tagging.evidence import name_ids
from ner_core.tagging.scored_batch import ScoredBatch
from ner_core.tagging.windows import MAX_UNSPLIT, section_offsets, split_into_windows
from ner_core.text.encoded import Sentences

if TYPE_CHECKING:
    from ner_core.tagging.torch_network import TorchNetwork

_MAX_BATCH_SECTIONS = 4096

# Threads take turns, because a row of a projection cache is valid only until the next batch. A fork waits
# for its turn too, so the child inherits neither a held lock, a half-written cache nor a running compiler.
_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


class SpanFinder:
    """A model's network, decoder, document context and calibration."""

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
        self.decoder = Decoder(tags, featuriser.scheme, model.weights.get("crf.transitions"))
        self.labels = self.decoder.labels
        self._context = None  # from evidence [tokens, roles] to what the scores gain [tokens, tags]
        if model.context:
            matrix = model.context.matrix(self.labels, tags)
            self._context = PackedLinear(matrix.T, np.zeros(len(tags), np.float32))

    def find(
        self, sentences: Sentences, with_scores: bool = True, document_offsets: np.ndarray | None = None
    ) -> SpanArrays:
        """The entities in order of position, with tokens counted through all the sentences.

        `document_offsets` [documents + 1] count tokens too. Without them, each sentence stands alone.
        """
        if not len(sentences.lengths):
            return SpanArrays(sentences.lengths, sentences.lengths, sentences.lengths, np.zeros(0))
        is_one_window = len(sentences.lengths) == 1 and sentences.lengths[0] <= MAX_UNSPLIT
        with _LOCK:
            if self._context and document_offsets is not None and not is_one_window:
                names = name_ids(sentences.words)[sentences.word_index]
                scored = self.score(sentences, document_offsets)
                found = [batch.place(self._decode_in_context(batch, names)) for batch in scored]
            else:
                found = [
                    batch.place(self.decoder.decode(batch.emissions, batch.windows.lengths, with_scores))
                    for batch in self.score(sentences)
                ]
        spans = SpanArrays.join(found)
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
            for windows, _, tokens, emissions in self.score(sentences):
                marginals = self.decoder.marginals(emissions, windows.lengths) @ membership
                window = np.repeat(np.arange(len(windows.lengths)), windows.lengths)
                is_own = (windows.own_starts[window] <= tokens) & (tokens < windows.own_ends[window])
                own = marginals[is_own]
                entropies[tokens[is_own]] = -(own * np.log(own.clip(1e-30, 1))).sum(axis=1)
                classes[tokens[is_own]] = own.argmax(axis=1)
        return entropies, classes

    def score(
        self, sentences: Sentences, document_offsets: np.ndarray | None = None
    ) -> Iterator[ScoredBatch]:
        """Run the network, on a bounded batch of whole sections at a time."""
        forms = self._features.forms(sentences)
        bigram_ids = self._features.bigram_ids(sentences)
        all_windows = split_into_windows(sentences.offsets)
        offsets = section_offsets(all_windows, document_offsets)
        all_sections = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))  # [windows]
        section_lengths = np.add.reduceat(all_windows.lengths, offsets[:-1])
        by_section_length = np.argsort(section_lengths, kind="stable")
        limits = self.network.batch_tokens, _MAX_BATCH_SECTIONS
        for batch in batches(section_lengths[by_section_length], *limits):
            sections = by_section_length[batch]
            index = concat_ranges(offsets[sections], offsets[sections + 1] - offsets[sections])
            index = index[np.argsort(all_windows.lengths[index], kind="stable")]
            windows = all_windows.take(index)
            tokens = concat_ranges(windows.starts, windows.lengths)
            distinct, form_index = np.unique(forms[tokens], return_inverse=True)
            spelled = self._features.spell(sentences, distinct)
            batch_bigrams = bigram_ids[tokens] if len(bigram_ids) else bigram_ids
            with _LOCK:
                emissions = self.network.emissions(spelled, form_index, batch_bigrams, windows.lengths)
            yield ScoredBatch(windows, all_sections[index], tokens, emissions)

    def _decode_in_context(self, batch: ScoredBatch, names: np.ndarray) -> SpanArrays:
        """Decode, pool the evidence, and decode again the few sentences that it could change."""
        lengths = batch.windows.lengths
        spans = self.decoder.decode(batch.emissions, lengths)
        evidence = batch.evidence(names, spans, len(self.labels))
        is_redone = batch.windows_with(evidence.tokens[evidence.is_unsettled])
        if not is_redone.any():
            return spans

        is_token_redone = np.repeat(is_redone, lengths)
        tokens = np.flatnonzero(is_token_redone)
        emissions = batch.emissions[tokens]
        is_used = is_token_redone[evidence.tokens]
        assert self._context
        gains = self._context(evidence.shares[is_used])
        emissions[np.searchsorted(tokens, evidence.tokens[is_used])] += gains
        redone = self.decoder.decode(emissions, lengths[is_redone])
        redone = redone._replace(starts=tokens[redone.starts], ends=tokens[redone.ends - 1] + 1)
        return SpanArrays.join([spans.take(~is_token_redone[spans.starts]), redone])
