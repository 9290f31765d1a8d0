"""How long a run is and how fast it learns. Every worker works out the same, so none waits for another."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from typing import Self

from ner_core.corpus.stream import RowGroup, count_parts
from ner_core.model.config import TrainingConfig

_MAX_RATE_GAIN = 2.0


@dataclass(frozen=True)
class Schedule:
    """In a *round*, each worker trains on one part of the corpus. A checkpoint follows each round."""

    epochs: int
    rounds_per_epoch: int
    repeats: int  # passes over a round's part: more than one only for a small corpus
    steps_per_pass: int
    peak_rate: float
    warmup: float

    @classmethod
    def plan(cls, config: TrainingConfig, groups: Sequence[RowGroup], workers: int) -> Self:
        rounds = count_parts(groups, workers)
        steps = ceil(sum(group.tokens for group in groups) / (workers * rounds * config.batch_tokens))
        repeats = max(1, round(config.min_steps / (config.epochs * rounds * steps)))
        # More workers take fewer steps, on less noisy gradients.
        rate = config.learning_rate * min(sqrt(workers), _MAX_RATE_GAIN)
        return cls(config.epochs, rounds, repeats, steps, rate, config.warmup)

    @property
    def rounds(self) -> int:
        return self.epochs * self.rounds_per_epoch

    @property
    def steps_per_round(self) -> int:
        return self.repeats * self.steps_per_pass

    @property
    def steps(self) -> int:
        return self.rounds * self.steps_per_round

    def rate(self, step: int) -> float:
        """Up in a line during the warm-up, then down in a line to nothing."""
        rising = max(1.0, self.warmup * self.steps)
        return self.peak_rate * min(1, (step + 1) / rising, (self.steps - step) / max(1, self.steps - rising))
