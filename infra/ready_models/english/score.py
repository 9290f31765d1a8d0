"""A model's agreement with the teacher, and the calibration of its scores, on documents that it never saw."""

import argparse

import numpy as np

from ner_core.base.schemes import Span
from ner_core.evaluation.counts import EntityCounts
from tagmill import Tagger

from .. import texts
from .conventions import with_conventions
from .recorded import PASSAGES, check_texts, read_dev, read_labelled
from .sources import wide_documents

_BINS = 10


def agreement(tagger: Tagger, documents: list[texts.Labelled]) -> tuple[dict, float]:
    """The scores against the teacher's spans, and the expected calibration error.

    Both sides' spans get our conventions, so a model that keeps the teacher's loses nothing by it.
    """
    counts = EntityCounts()
    scores, is_right = [], []
    for document, entities in zip(documents, tagger.tag([text for text, _ in documents]), strict=True):
        gold = {Span(*span[:3]) for span in with_conventions(document).spans}
        own = [texts.Span(entity.start, entity.end, entity.label, entity.score) for entity in entities]
        found = with_conventions(texts.Labelled(document.text, own)).spans
        counts.count(gold, [Span(*span[:3]) for span in found])
        scores += [span.score for span in found]
        is_right += [span[:3] in gold for span in found]
    gaps, _ = np.histogram(scores, _BINS, (0, 1), weights=np.subtract(scores, is_right))
    return counts.scores(), float(np.abs(gaps).sum() / len(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="builtin:en")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--float32", action="store_true")
    arguments = parser.parse_args()
    check_texts()
    documents = read_dev() if arguments.split == "dev" else read_labelled(PASSAGES, wide_documents("test"))
    scores, error = agreement(Tagger.load(arguments.model, float32=arguments.float32), documents)
    for label, each in [*scores["per_label"].items(), ("All", scores)]:
        print(f"{label:12} {each['f1']:5.1f} {each['gold']:6,}")
    print(f"{len(documents)} documents; expected calibration error {error:.3f}")


if __name__ == "__main__":
    main()
