"""Finds the entities in tokenised sentences: batches them by length, scores them and decodes them."""

import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ner_core.arrays import batches, bounds_of, ranges
from ner_core.model.model import Model
from ner_core.tagging.cpu_network import CpuNetwork
from ner_core.tagging.decoder import Decoder, Found
from ner_core.tagging.profiler import Profiler
from ner_core.tagging.windows import windows_over
from ner_core.text.encoded import Sentences

if TYPE_CHECKING:
    from ner_core.tagging.torch_network import TorchNetwork

_MOST_SENTENCES = 4096  # in a batch
_LOCK = threading.Lock()  # a row of a word table is good only until the next batch


class Finder:
    def __init__(self, model: Model, torch_device: str | None = None) -> None:
        """Without a `torch_device` it takes the fast path."""
        self._features, self._calibration = model.features, model.calibration
        self.network: CpuNetwork | TorchNetwork
        if torch_device:
            from ner_core.tagging import torch_network

            self.network = torch_network.TorchNetwork(model, torch_device)
        else:
            self.network = CpuNetwork(model)
        featuriser = model.features.featuriser
        tags = featuriser.vocabularies["tags"].tokens
        self._decoder = Decoder(tags, featuriser.scheme, model.weights.get("crf.transitions"))
        self.labels, self.profile = self._decoder.labels, Profiler(featuriser)

    def find(self, sentences: Sentences, is_scored: bool = True) -> Found:
        """In order of position, counted through all the sentences."""
        if not len(sentences.lengths):
            return Found(sentences.lengths, sentences.lengths, sentences.lengths, np.zeros(0))
        with _LOCK:
            found = Found(*map(np.concatenate, zip(*self._find_by_batch(sentences, is_scored), strict=True)))
        found = found.take(np.argsort(found.starts))
        # Neighbouring windows may disagree near their seam. The earlier entity stays.
        found = found.take(found.starts >= np.maximum.accumulate(np.append(0, found.ends))[:-1])
        return found._replace(scores=self._calibration.apply(found.scores))

    def _find_by_batch(self, sentences: Sentences, is_scored: bool) -> Iterator[Found]:
        forms, bigrams = self._features.forms(sentences), self._features.bigrams(sentences)
        windows = windows_over(sentences.bounds)
        by_length = np.argsort(windows.lengths, kind="stable")
        for batch in batches(windows.lengths[by_length], self.network.batch_tokens, _MOST_SENTENCES):
            chosen = by_length[batch]
            lengths = windows.lengths[chosen]
            tokens = ranges(windows.starts[chosen], lengths)
            distinct, form_index = np.unique(forms[tokens], return_inverse=True)
            spelled = self._features.spell(sentences, distinct)
            scores = self.network.scores(
                spelled, form_index, bigrams[tokens] if len(bigrams) else bigrams, lengths
            )
            found = self._decoder.decode(scores, lengths, is_scored)
            window = chosen[np.searchsorted(bounds_of(lengths), found.starts, "right") - 1]
            starts = tokens[found.starts]
            is_own = (windows.own_starts[window] <= starts) & (starts < windows.own_ends[window])
            yield found._replace(starts=starts, ends=tokens[found.ends - 1] + 1).take(is_own)
