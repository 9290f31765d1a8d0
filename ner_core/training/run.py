"""What happens once in a training run, before and after the workers' loop. It needs no PyTorch."""

import logging
from dataclasses import dataclass
from typing import Self

import numpy as np

from ner_core import storage
from ner_core.corpus.featuriser import Featuriser
from ner_core.corpus.layout import Corpus
from ner_core.corpus.stream import RowGroup, row_groups
from ner_core.errors import InputError, JobError
from ner_core.model import manifest
from ner_core.model.config import Config
from ner_core.model.features import Features
from ner_core.model.files import local_file, write_file
from ner_core.model.model import Model
from ner_core.model.vector_sources import map_vectors, read_vectors
from ner_core.training.checkpoint import Checkpoint
from ner_core.training.corpus_stats import collect_stats
from ner_core.training.schedule import Schedule
from ner_core.training.work_folder import checkpoint_uri, clear, holds_model, model_exists_error, work_folder

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingRun:
    """What to train on, how, and where to. The driver prepares it, and every worker gets a copy."""

    corpus: Corpus
    train: list[RowGroup]
    dev: list[RowGroup]
    config: Config
    workers: int
    output: str
    vectors_file: str | None  # in the work folder
    mentions: np.ndarray  # hashes of the training split's entities
    sentences: np.ndarray  # and of a sample of its sentences

    @classmethod
    def prepare(
        cls,
        corpus_uri: storage.Location,
        output: storage.Location,
        config: Config,
        vectors_uri: str | None = None,
        encoding: str = "utf-8",
        workers: int = 1,
        overwrite: bool = False,
    ) -> Self:
        """Check everything that can be known in advance, and put the vectors where workers find them."""
        corpus = Corpus.open(corpus_uri)
        if holds_model(output) and not overwrite:
            raise model_exists_error(output)
        train = row_groups(corpus, "train")
        dev = row_groups(corpus, "dev")
        vectors = read_vectors(vectors_uri, encoding) if vectors_uri else None
        stats = collect_stats(train, Features(Featuriser.load(corpus.uri), config.network, vectors))
        vectors_file = None
        if vectors:
            if not stats.covered_tokens:
                raise InputError(f"{vectors_uri}: covers no word of the training data; check its language")
            logger.info("%s vectors of %d values cover %s", f"{len(vectors.rows):,}", vectors.dim, stats)
            vectors_file = write_file(work_folder(output), "vectors", "safetensors", vectors.to_bytes())
        output = storage.absolute(output)
        return cls(corpus, train, dev, config, workers, output, vectors_file, stats.mentions, stats.sentences)

    @property
    def schedule(self) -> Schedule:
        """The run's length and learning rates."""
        return Schedule.plan(self.config.training, self.train, self.workers)

    @property
    def checkpoint_uri(self) -> str:
        """The file that holds this run's checkpoint."""
        digest = self.corpus.manifest.digest
        return checkpoint_uri(self.output, digest, self.config, self.vectors_file, self.workers)

    def features(self) -> Features:
        """The builder of the network's inputs, with the vectors mapped on this machine."""
        path = self.vectors_file and local_file(work_folder(self.output), self.vectors_file)
        vectors = map_vectors(path) if path else None
        return Features(Featuriser.load(self.corpus.uri), self.config.network, vectors)

    def finish(self) -> manifest.Metrics:
        """Store the weights that were best on dev as the model, and clear the work folder."""
        checkpoint = Checkpoint.load(self.checkpoint_uri)
        progress = checkpoint.progress
        target = self.output
        if progress.rounds < self.schedule.rounds and not progress.has_diverged:
            raise JobError("training stopped before its end; run the same command to resume")
        if progress.has_diverged and holds_model(target):
            target = storage.join(target, "diverged")  # half a run must not replace a finished model
        metrics = progress.metrics
        metrics.corpus_digest = self.corpus.manifest.digest
        metrics.workers = self.workers
        if checkpoint.best:
            model = Model(
                self.config, self.features(), checkpoint.best, progress.calibration, metrics, self.mentions
            )
            model.sentences = self.sentences
            model.save(target)
        clear(self.output)
        if progress.has_diverged:
            kept = (
                f"the model of epoch {metrics.best_epoch} is in {target}" if checkpoint.best else "no model"
            )
            raise JobError(
                f"the loss stopped being finite in epoch {len(metrics.epochs) + 1} ({kept}); "
                "lower `learning_rate` under [training] with --config"
            )
        return metrics
