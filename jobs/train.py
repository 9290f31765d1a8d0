"""Train a tagger on a corpus, with Ray Train."""

import argparse
import logging
import sys
from typing import TYPE_CHECKING

from ner_core.model.presets import PRESETS, configure
from tagmill.jobs.cli import main
from tagmill.jobs.values import positive_number

if TYPE_CHECKING:
    from ner_core.training.run import TrainingRun

logger = logging.getLogger("tagmill.jobs.train")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--corpus", required=True, help="a folder made by build-vocab")
    add(
        "--output", required=True, metavar="MODEL", help="the model's folder; an unfinished run there resumes"
    )
    add("--preset", default="default", type=str.lower, choices=PRESETS, help="the network (default: default)")
    add("--config", metavar="FILE.toml", help="settings that override the preset's")
    add("--vectors", metavar="V", help="a GloVe, word2vec or fastText text file, or a spaCy model folder")
    add("--encoding", default="utf-8", help="of the vector file (default: utf-8)")
    add("--epochs", type=positive_number, metavar="N", help="pass over the corpus exactly this many times")
    add("--seed", type=int, metavar="N", help="on CPUs, the same seed gives the same weights (default: 0)")
    add("--workers", type=positive_number, default=1, metavar="N", help="one core each (default: 1)")
    add("--gpu", action="store_true", help="give each worker a GPU")
    add("--overwrite", action="store_true", help="replace the model in MODEL, once the new one is whole")


def run(arguments: argparse.Namespace) -> int:
    from ner_core.training.run import TrainingRun
    from ner_core.training.work_folder import sole_writer

    config = configure(
        arguments.preset, bool(arguments.vectors), arguments.config, arguments.epochs, arguments.seed
    )
    with sole_writer(arguments.output) as lease:
        training = TrainingRun.prepare(
            arguments.corpus,
            arguments.output,
            config,
            arguments.vectors,
            arguments.encoding,
            arguments.workers,
            arguments.overwrite,
        )
        _train_with_progress(training, arguments.preset, arguments.gpu)
        lease.check()
        metrics = training.finish()
    print(f"Best dev F1 {metrics.dev['f1']:.2f}, at epoch {metrics.best_epoch}\nWrote {arguments.output}")
    return 0


def _train_with_progress(training: "TrainingRun", preset: str, gpu: bool) -> None:
    from tqdm import tqdm

    from ner_core.model.manifest import Epoch
    from ner_core.training.checkpoint import Checkpoint
    from tagmill.pipelines.train import train

    schedule = training.schedule
    repeats = f", each {schedule.repeats} times over this small corpus" * (schedule.repeats > 1)
    logger.info("Training `%s` for %d epochs%s", preset, schedule.epochs, repeats)
    if done := Checkpoint.load(training.checkpoint_uri).progress.rounds * schedule.steps_per_round:
        logger.info("Resuming from step %d of %d", done, schedule.steps)

    # In a log file, the line for each epoch is progress enough.
    with tqdm(total=schedule.steps, initial=done, unit="step", leave=False, disable=None) as bar:

        def report(event: int | Epoch) -> None:
            if isinstance(event, Epoch):
                scores = f"loss {event.loss:.4f}, dev F1 {event.dev_f1:.2f}"
                bar.write(f"Epoch {event.number}/{schedule.epochs}: {scores}", sys.stderr)
            else:
                bar.update(event - bar.n)

        train(training, gpu, report)


if __name__ == "__main__":
    main("train")
