"""What each worker runs. It needs no Ray: alone in a process, it is a team of one."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from ner_core.corpus.stream import read_part
from ner_core.model.calibration import Calibration
from ner_core.model.manifest import Epoch
from ner_core.model.model import Model
from ner_core.training.batches import LabelledBatch, examples
from ner_core.training.checkpoint import Checkpoint
from ner_core.training.dev_scores import score_dev
from ner_core.training.learner import Learner
from ner_core.training.o_bias import tune_o_bias
from ner_core.training.process_group import ProcessGroup
from ner_core.training.run import TrainingRun

Report = Callable[[int | Epoch], None]  # told the count of steps done, and each finished epoch


class TrainingLoop:
    """Goes on from the run's checkpoint, and gives the weights that an unbroken run would have."""

    def __init__(self, run: TrainingRun, device: str = "cpu", report: Report = lambda _: None) -> None:
        self._run, self._schedule, self._features = run, run.schedule, run.features()
        self._team, self._device = ProcessGroup(), torch.device(device)
        self._report = report if self._team.rank == 0 else lambda _: None
        self._learner = Learner(run.config, self._features, self._team, self._device)
        self._checkpoint = Checkpoint.load(run.checkpoint_uri)
        self._progress = self._checkpoint.progress
        if self._checkpoint.weights:
            self._learner.network.restore(self._checkpoint.weights)
            self._learner.restore_optimiser(self._checkpoint.optimiser)

    def train(self) -> None:
        checkpoint, progress = self._checkpoint, self._progress
        torch.set_num_threads(1)  # one core per worker, and sums that always add up in one order
        while progress.rounds < self._schedule.rounds and not progress.has_diverged:
            started = time.process_time()
            with threadpool_limits(1, "blas"):
                self._train_round()
            progress.cpu_seconds += time.process_time() - started
            checkpoint.weights = self._learner.network.export()
            checkpoint.optimiser = self._learner.export_optimiser()
            has_ended_epoch = (
                progress.rounds % self._schedule.rounds_per_epoch == 0 and not progress.has_diverged
            )
            if has_ended_epoch:
                self._end_epoch()
            if self._team.rank == 0:
                checkpoint.save(self._run.checkpoint_uri)
            if has_ended_epoch:
                self._report(progress.metrics.epochs[-1])

    def _train_round(self) -> None:
        progress = self._progress
        for step, example in enumerate(self._examples(), progress.rounds * self._schedule.steps_per_round):
            loss, tokens = self._learner.step(example, self._schedule.rate(step))
            if math.isnan(loss):
                progress.has_diverged = True
                return
            progress.loss += loss
            progress.tokens += tokens
            self._report(step + 1)
        progress.rounds += 1

    def _examples(self) -> Iterator[LabelledBatch | None]:
        schedule, team, config = self._schedule, self._team, self._run.config.training
        epoch, round_in_epoch = divmod(self._progress.rounds, schedule.rounds_per_epoch)
        order = np.random.default_rng([config.seed, epoch]).permutation(len(self._run.train))
        groups = [self._run.train[place] for place in order]
        number = round_in_epoch * team.size + team.rank
        part = read_part(groups, number, schedule.rounds_per_epoch * team.size)

        random = np.random.default_rng([config.seed, epoch, number + 1])
        torch.manual_seed(int(random.integers(2**63)))
        for _ in range(schedule.repeats):
            yield from examples(part, schedule.steps_per_pass, self._features, config, random, self._device)

    def _end_epoch(self) -> None:
        progress, metrics = self._progress, self._progress.metrics
        model = Model(self._run.config, self._features, self._checkpoint.weights)
        score = partial(score_dev, groups=self._run.dev, team=self._team, device=str(self._device))
        number = len(metrics.epochs) + 1
        model, dev = tune_o_bias(model, score) if number == self._schedule.epochs else (model, score(model))
        scores, loss = dev.tally.scores(), progress.loss / progress.tokens
        metrics.epochs.append(
            Epoch(number=number, loss=loss, dev_f1=scores["f1"], cpu_seconds=progress.cpu_seconds)
        )
        progress.loss, progress.tokens, progress.cpu_seconds = 0.0, 0, 0.0
        if scores["f1"] >= metrics.dev.get("f1", 0):
            self._checkpoint.best = model.weights
            metrics.best_epoch, metrics.dev, metrics.dev_profile = number, scores, dev.profile
            progress.calibration = Calibration.fit(np.array(dev.probabilities), np.array(dev.is_correct))
