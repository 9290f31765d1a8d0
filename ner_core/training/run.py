"""What happens once in a training run, before and after the workers' loop. It needs no PyTorch."""

import logging
import re
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
import xxhash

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
from ner_core.model.vector_files import read_vectors
from ner_core.model.vectors import Vectors
from ner_core.training.checkpoint import Checkpoint
from ner_core.training.corpus_stats import collect_stats
from ner_core.training.schedule import Schedule

logger = logging.getLogger(__name__)

_WORK_FOLDER = "_training"
_WORK_FILE = re.compile(r"\.?(checkpoint|vectors)\.[0-9a-f]{16}\.safetensors(\.\w+\.draft)?")


@dataclass(frozen=True)
class TrainingRun:
    corpus: Corpus
    train: list[RowGroup]
    dev: list[RowGroup]
    config: Config
    workers: int
    output: str
    vectors_file: str | None  # in the work folder
    mentions: np.ndarray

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
        filesystem, path = storage.resolve(output)
        if filesystem.isfile(path):
            raise InputError(f"{output}: is a file; --output names a folder for the model")
        if _holds_model(output) and not overwrite:
            raise InputError(f"{output}: already holds a model; add --overwrite, or choose another folder")
        train, dev = row_groups(corpus, "train"), row_groups(corpus, "dev")
        vectors = read_vectors(vectors_uri, encoding) if vectors_uri else None
        found = collect_stats(train, Features(Featuriser.load(corpus.uri), config.network, vectors))
        vectors_file = None
        if vectors:
            if not found.covered_tokens:
                raise InputError(f"{vectors_uri}: covers no word of the training data; check its language")
            logger.info("%s vectors of %d values cover %s", f"{len(vectors.rows):,}", vectors.dim, found)
            work = storage.join(output, _WORK_FOLDER)
            vectors_file = write_file(work, "vectors", "safetensors", vectors.to_bytes())
        return cls(
            corpus, train, dev, config, workers, storage.absolute(output), vectors_file, found.mentions
        )

    @property
    def schedule(self) -> Schedule:
        return Schedule.plan(self.config.training, self.train, self.workers)

    @property
    def checkpoint_uri(self) -> str:
        """Named after all that decides the weights, so a changed run never takes up an earlier one's."""
        settings = msgspec.json.encode(
            [self.corpus.manifest.digest, self.config, self.vectors_file, self.workers]
        )
        key = xxhash.xxh3_64_hexdigest(settings)
        return storage.join(self.output, _WORK_FOLDER, f"checkpoint.{key}.safetensors")

    def features(self) -> Features:
        work = storage.join(self.output, _WORK_FOLDER)
        vectors = Vectors.map(local_file(work, self.vectors_file)) if self.vectors_file else None
        return Features(Featuriser.load(self.corpus.uri), self.config.network, vectors)

    def finish(self) -> manifest.Metrics:
        """Store the weights that were best on dev as the model, and clear the work folder."""
        checkpoint = Checkpoint.load(self.checkpoint_uri)
        progress, target = checkpoint.progress, self.output
        if progress.rounds < self.schedule.rounds and not progress.has_diverged:
            raise JobError("training stopped before its end; run the same command to resume")
        if progress.has_diverged and _holds_model(target):
            target = storage.join(target, "diverged")  # half a run must not replace a finished model
        metrics = progress.metrics
        metrics.corpus_digest, metrics.workers = self.corpus.manifest.digest, self.workers
        if checkpoint.best:
            parts = checkpoint.best, progress.calibration, metrics, self.mentions
            Model(self.config, self.features(), *parts).save(target)
        self.clear()
        if progress.has_diverged:
            kept = (
                f"the model of epoch {metrics.best_epoch} is in {target}" if checkpoint.best else "no model"
            )
            raise JobError(
                f"the loss stopped being finite in epoch {len(metrics.epochs) + 1} ({kept}); "
                "lower `learning_rate` under [training] with --config"
            )
        return metrics

    def clear(self) -> None:
        work = storage.join(self.output, _WORK_FOLDER)
        for name in filter(_WORK_FILE.fullmatch, storage.sizes(work)):
            storage.remove(storage.join(work, name))
        filesystem, path = storage.resolve(work)
        if storage.is_local(work) and filesystem.exists(path) and not filesystem.ls(path):
            filesystem.rmdir(path)


def _holds_model(output: storage.Location) -> bool:
    return storage.exists(storage.join(output, manifest.FILE_NAME))
