"""Where an evaluation's errors lie, and how far its scores can be trusted."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ner_core.schemes import Span
from ner_core.scoring.counts import EntityCounts
from ner_core.scoring.passages import Passage

KINDS = MISSED, SPURIOUS, WRONG_TYPE, WRONG_BOUNDARY = "missed", "spurious", "wrong type", "wrong boundary"

_RESAMPLES = 1000

Intervals = dict[str, tuple[float, float]]  # of precision, recall and F1, in percent


class Mistake(NamedTuple):
    """Gold and found entities that overlap without agreeing, or one that overlaps nothing."""

    passage: Passage
    gold: list[Span]
    found: list[Span]

    @property
    def kind(self) -> str:
        """One of `KINDS`."""
        if not (self.gold and self.found):
            return MISSED if self.gold else SPURIOUS
        return WRONG_TYPE if self.gold[0][:2] == self.found[0][:2] else WRONG_BOUNDARY

    @property
    def score(self) -> float:
        """The highest score among the found entities, or 0 if there are none."""
        return max((self.passage.found[span] for span in self.found), default=0.0)


def mistakes_in(passage: Passage) -> Iterator[Mistake]:
    """The passage's missed and wrongly found spans, grouped into one mistake where they overlap."""
    gold = set(passage.gold)
    groups: list[list[Span]] = []
    group_end = 0
    for span in sorted(gold ^ passage.found.keys()):
        if span.start >= group_end:
            groups.append([])
        groups[-1].append(span)
        group_end = max(group_end, span.end)
    for group in groups:
        yield Mistake(passage, [s for s in group if s in gold], [s for s in group if s not in gold])


def confusions(passages: Sequence[Passage]) -> Counter[tuple[str | None, str | None]]:
    """The confusion matrix: counts by (gold label, found label) of spans with the same start and end.

    A label is None where that side has no such span.
    """
    counts: Counter[tuple[str | None, str | None]] = Counter()
    for passage in passages:
        gold, found = ({span[:2]: span.label for span in spans} for spans in (passage.gold, passage.found))
        counts.update((gold.get(edges), found.get(edges)) for edges in gold | found)
    return counts


def seen_and_unseen(
    passages: Sequence[Passage], has_seen: Callable[[list[str]], bool]
) -> tuple[EntityCounts, EntityCounts]:
    """Counts for the entities whose words were an entity in training, and counts for the rest."""
    seen, unseen = EntityCounts(), EntityCounts()
    for passage in passages:
        gold, found = set(passage.gold), set(passage.found)
        known = {span for span in gold | found if has_seen(passage.tokens(span.start, span.end))}
        seen.count(gold & known, found & known)
        unseen.count(gold - known, found - known)
    return seen, unseen


def bootstrap(passages: Sequence[Passage], labels: Sequence[str]) -> list[Intervals]:
    """95% percentile bootstrap intervals over the passages: for each label, and then overall."""
    columns = {label: 3 * index for index, label in enumerate(labels)}
    cells = [
        (columns[span.label] + count, row)
        for row, passage in enumerate(passages)
        for count, spans in enumerate([passage.gold, passage.found, passage.found.keys() & passage.gold])
        for span in spans
    ]
    size = len(passages)
    coordinates = np.array(cells, np.int64).reshape(-1, 2).T
    counts = sparse.csr_array((np.ones(len(cells)), tuple(coordinates)), shape=(3 * len(labels), size))
    random = np.random.default_rng(0)  # so that the same results always give the same page
    resamples = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES))
    totals = np.array([counts @ times_drawn for times_drawn in resamples]).reshape(_RESAMPLES, len(labels), 3)
    return [_intervals(*sample.T) for sample in (*totals.swapaxes(0, 1), totals.sum(1))]


def _intervals(gold: np.ndarray, found: np.ndarray, correct: np.ndarray) -> Intervals:
    intervals = {}
    for name, denominator in [("precision", found), ("recall", gold), ("f1", (gold + found) / 2)]:
        # A resample that lacks a rare label says nothing about it.
        shares = 100 * correct[denominator > 0] / denominator[denominator > 0]
        low, high = np.percentile(shares, [2.5, 97.5]) if len(shares) else (0, 0)
        intervals[name] = float(low), float(high)
    return intervals
