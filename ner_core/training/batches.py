"""A part of the training split as batches: varied, shuffled, and cut into a given number of steps."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import torch

from ner_core.arrays import concat_ranges, lengths_to_offsets
from ner_core.corpus.stream import LabelledSentences
from ner_core.model.config import TrainingConfig
from ner_core.model.features import Features
from ner_core.networks.batch import Batch
from ner_core.text.encoded import Sentences

LabelledBatch = tuple[Batch, torch.Tensor]  # with each token's right tag


def swap_mentions(part: LabelledSentences, share: float, random: np.random.Generator) -> LabelledSentences:
    """Replace some entities by others of their type, so that a network reads context, not only names."""
    starts, ends, labels = part.mentions()
    donors = np.arange(len(starts))
    for label in np.unique(labels):
        alike = np.flatnonzero(labels == label)
        swapped = alike[random.random(len(alike)) < share]
        donors[swapped] = random.choice(alike, len(swapped))
    # Each token stands for itself, except that a mention's first one stands for all of its donor.
    sources, counts = np.arange(len(part.tag_index)), np.ones(len(part.tag_index), np.int64)
    counts[concat_ranges(starts, ends - starts)] = 0
    sources[starts], counts[starts] = starts[donors], (ends - starts)[donors]
    tokens, old = concat_ranges(sources, counts), part.sentences
    sentences = Sentences(old.words, old.word_index[tokens], np.diff(lengths_to_offsets(counts)[old.offsets]))
    return LabelledSentences(sentences, part.tags, part.tag_index[tokens])


def cut_into_steps(lengths: np.ndarray, steps: int, random: np.random.Generator) -> list[np.ndarray]:
    """Every sentence once, in exactly `steps` batches of about equal tokens. A batch may be empty."""
    order = random.permutation(len(lengths))
    bounds = lengths_to_offsets(lengths[order])
    cuts = np.searchsorted(bounds, np.arange(steps + 1) * bounds[-1] / steps)
    return [order[first:end] for first, end in pairwise(cuts)]


def examples(
    part: LabelledSentences,
    steps: int,
    features: Features,
    config: TrainingConfig,
    random: np.random.Generator,
    device: torch.device,
) -> Iterator[LabelledBatch | None]:
    """None stands for a step at which this worker has no sentence."""
    if not len(part.tag_index):
        yield from [None] * steps
        return
    part = swap_mentions(part, config.mention_swaps, random)
    sentences = part.sentences
    hide_case = random.random(len(sentences.lengths)) < config.caseless_share
    forms, form_index = np.unique(features.forms(sentences, hide_case), return_inverse=True)
    words, bigrams = features.of_words(features.spell(sentences, forms)), features.bigram_ids(sentences)
    tags = np.array([features.featuriser.vocabularies["tags"].ids[tag] for tag in part.tags])[part.tag_index]

    for chosen in cut_into_steps(sentences.lengths, steps, random):
        if not len(chosen):
            yield None
            continue
        lengths = sentences.lengths[chosen]
        tokens = concat_ranges(sentences.offsets[chosen], lengths)
        distinct, index = np.unique(form_index[tokens], return_inverse=True)
        own_bigrams = bigrams[tokens] if len(bigrams) else bigrams
        batch = Batch.of(features, words.take(distinct), index, own_bigrams, lengths, device)
        yield batch, torch.from_numpy(tags[tokens]).to(device)
