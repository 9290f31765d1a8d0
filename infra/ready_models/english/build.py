"""Rebuild `builtin:en` from the texts in TAGMILL_DATA and the recorded spans. A stopped run resumes.

The first stage learns whole documents as the teacher labelled them. Each later one goes on from the last.
"""

import argparse
import logging
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ner_core.model.model import Model
from ner_core.model.names import builtin_folder
from ner_core.model.presets import configure, override, student_defaults
from ner_core.model.vector_sources import AnyVectors, read_vectors
from ner_core.text.conventions import Conventions
from ner_core.text.settings import TextSettings
from tagmill import Tagger

from .. import student
from ..texts import Labelled, in_passages
from .conventions import NAME_TYPES, with_conventions
from .doubt import guesses
from .examples import altered_rounds
from .narrowing import narrowed
from .recorded import DOCUMENTS, PASSAGES, check_texts, read_dev, read_labelled
from .small_vectors import write_small_vectors
from .sources import first_documents, wide_documents

WORK = Path(__file__).parents[1] / "work" / "english"

_TEXT = TextSettings(conventions=Conventions(split_hyphens=True, split_sigils=True))
_MIN_COUNT = 5  # in each round, of a word that the last stage lacks
_TRAINING = {"batch_tokens": 1500, "mention_swaps": 0.03, "caseless_share": 0.1}
_MAX_SURE_DOUBT = 0.15


class Stage(NamedTuple):
    """A later stage: its width, how many rounds of altered text it draws, and how it trains on them."""

    name: str
    units: int
    seed: int
    rounds: int
    epochs: int
    learning_rate: float


STAGES = [
    Stage("wide", units=128, seed=2, rounds=3, epochs=3, learning_rate=0.003),
    Stage("narrow", units=96, seed=3, rounds=3, epochs=3, learning_rate=0.003),
    Stage("last", units=96, seed=4, rounds=3, epochs=3, learning_rate=0.002),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    either = parser.add_mutually_exclusive_group().add_argument  # only the first stage takes new vectors
    either("--vectors-from", type=Path, metavar="DIR", help="cut new vectors from en_core_web_lg 3.5.0")
    either("--first-stage", type=Path, metavar="DIR", help="go on from this model, and skip the first stage")
    add("--work", type=Path, default=WORK, help="keeps the corpora and the earlier stages' models")
    add("--output", type=Path, default=Path(builtin_folder("en")))
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    check_texts()

    last = arguments.first_stage or arguments.work / "first"
    if not arguments.first_stage and not (last / "model.json").exists():
        train_first_stage(_vectors(arguments.vectors_from), arguments.work, last)
    for stage in STAGES:
        folder = arguments.work / stage.name
        if (folder / "model.json").exists():
            logging.info("Keeping the finished stage in %s; delete it to train it again", folder)
        else:
            train_later_stage(stage, last, arguments.work, folder)
        last = folder
    # Training gives up int8 for a tenth of a point on dev. For a ready model, the speed is worth more.
    replace(Model.load(str(last)), int8=True).save(str(arguments.output))


def train_first_stage(vectors: AnyVectors, work: Path, output: Path) -> None:
    """Train from nothing, with the settings of `distil`."""
    train, dev = (read_labelled(DOCUMENTS, documents) for documents in first_documents())
    corpus = student.build_corpus(train, dev, _TEXT, work / "first-corpus")
    defaults = student_defaults(corpus.manifest.splits["train"].tokens)
    student.train(corpus, output, configure("student", True, defaults=defaults), vectors)


def train_later_stage(stage: Stage, last: Path, work: Path, output: Path) -> None:
    """Go on from the model in `last`, with more text, our conventions, and altered and generated text."""
    init = narrowed(Model.load(str(last)), stage.units)
    old = read_labelled(DOCUMENTS, first_documents()[0])
    old = [passage for document in old for passage in in_passages(with_conventions(document))]
    train = list(altered_rounds(old, *_wide_passages(Tagger.load(str(last))), stage.rounds, stage.seed))
    dev = list(map(with_conventions, read_dev()))
    text = init.features.featuriser.text
    corpus = student.build_corpus(train, dev, text, work / f"{stage.name}-corpus", _MIN_COUNT * stage.rounds)
    settings = {"epochs": stage.epochs, "learning_rate": stage.learning_rate, "seed": stage.seed, **_TRAINING}
    student.train(corpus, output, override(init.config, {"training": settings}, __name__), init=init)


def _wide_passages(last: Tagger) -> tuple[list[Labelled], list[Labelled]]:
    """The passages that the teacher labelled, and others with names that the last stage is sure of."""
    taught = read_labelled(PASSAGES, wide_documents("train"))
    taught_texts = {text for text, _ in taught}
    sure = [
        guess.labelled
        for guess in guesses(last, wide_documents("train"))
        if guess.doubt < _MAX_SURE_DOUBT
        and guess.labelled.text not in taught_texts
        and any(span.label in NAME_TYPES for span in guess.labelled.spans)
    ]
    # Press releases share paragraphs.
    documents = wide_documents("dev") + wide_documents("test")
    held_out = {each.text for one in documents for each in in_passages(Labelled(one.text, []))}
    taught, sure = ([each for each in part if each.text not in held_out] for part in (taught, sure))
    return list(map(with_conventions, taught)), list(map(with_conventions, sure))


def _vectors(spacy_model: Path | None) -> AnyVectors:
    if not spacy_model:
        return read_vectors("builtin:en")
    with tempfile.TemporaryDirectory() as scratch:
        write_small_vectors(spacy_model, Path(scratch, "vectors.txt"))
        return read_vectors(str(Path(scratch, "vectors.txt")))


if __name__ == "__main__":
    main()
