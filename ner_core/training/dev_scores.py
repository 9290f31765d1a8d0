"""Scores a model on the dev split. Each worker tags a share, and the counts add up exactly."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from ner_core.corpus.stream import RowGroup, read_share
from ner_core.model.model import Model
from ner_core.schemes import Span
from ner_core.scoring.counts import EntityCounts
from ner_core.tagging.oov_counter import OovCounter
from ner_core.tagging.span_finder import SpanFinder
from ner_core.text.profile import TextProfile
from ner_core.training.process_group import ProcessGroup

MIN_DEV_ENTITIES = 100  # with fewer, the best epoch is a matter of luck, so the last is kept


@dataclass
class DevScores:
    """What picking an epoch and calibrating its scores need to know."""

    counts: EntityCounts = field(default_factory=EntityCounts)
    profile: TextProfile = field(default_factory=TextProfile)
    probabilities: list[float] = field(default_factory=list)  # of each entity found
    is_correct: list[bool] = field(default_factory=list)

    def __add__(self, other: Self) -> Self:
        return type(self)(*(value + vars(other)[name] for name, value in vars(self).items()))


def score_dev(model: Model, dev: Sequence[RowGroup], group: ProcessGroup, device: str) -> DevScores:
    """The scores on all of `dev`. Every worker must call this, and all get the same."""
    finder = SpanFinder(model, device)
    local = DevScores()
    for part in read_share(dev, group.rank, group.world_size):
        gold = set(map(Span, *(column.tolist() for column in part.mentions())))
        found = finder.find(part.sentences)
        labels = [finder.labels[label] for label in found.labels.tolist()]
        spans = list(map(Span, found.starts.tolist(), found.ends.tolist(), labels))
        local.counts.count(gold, spans)
        local.profile += OovCounter(model.features.featuriser)(part.sentences)
        local.probabilities += found.scores.tolist()
        local.is_correct += [span in gold for span in spans]
    return sum(group.all_gather(local), DevScores())
