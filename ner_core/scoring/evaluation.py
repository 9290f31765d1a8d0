"""A tagger's results on labelled files."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ner_core.errors import InputError
from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.reader import Layout, read
from ner_core.messages import listed, place
from ner_core.model.calibration import expected_error
from ner_core.predictors.predictor import Predictor
from ner_core.schemes import spans_to_tags
from ner_core.scoring.counts import EntityCounts
from ner_core.scoring.passages import Passage, tag_as_raw, tag_as_tokenised
from ner_core.text.encoded import Sentences

log = logging.getLogger(__name__)

_SPACE = re.compile(r"\s")


@dataclass
class Evaluation:
    """Gold and found entities, by passage. `is_raw` says that the predictor was given untokenised text."""

    passages: list[Passage]
    is_raw: bool = False

    def counts(self, min_score: float = 0.0) -> EntityCounts:
        """The entity counts, without the found entities that score below `min_score`."""
        counts = EntityCounts()
        for passage in self.passages:
            counts.count(passage.gold, (span for span, score in passage.found.items() if score >= min_score))
        return counts

    def calibration_error(self) -> float:
        """The expected calibration error (ECE) of the found entities' scores."""
        scores = [score for passage in self.passages for score in passage.found.values()]
        is_correct = [span in passage.gold for passage in self.passages for span in passage.found]
        return expected_error(np.array(scores), np.array(is_correct))

    def scores(self) -> dict[str, Any]:
        """`EntityCounts.scores`, with the calibration error under `ece`."""
        return self.counts().scores() | {"ece": self.calibration_error()}

    def predictions(self) -> Iterator[str]:
        """`token gold predicted` lines for conlleval. A space inside a column becomes `_`."""
        for passage in self.passages:
            tokens = passage.tokens()
            gold = spans_to_tags(passage.gold, len(tokens))
            found = spans_to_tags(passage.found, len(tokens))
            for row in zip(tokens, gold, found, strict=True):
                yield " ".join(_SPACE.sub("_", cell) for cell in row) + "\n"
            yield "\n"


def evaluate(predictor: Predictor, layouts: Sequence[Layout], raw: bool) -> Evaluation:
    """Tag labelled files: from their own tokens or, with `raw`, as untokenised documents."""
    diagnostics = Diagnostics()
    passages: list[Passage] = []
    for layout in layouts:
        log.info("%s: %s", place(layout.uri), layout.describe())
        sentences = list(read(layout, diagnostics))
        if raw:
            passages += tag_as_raw(predictor, layout.uri, sentences, diagnostics)
        else:
            passages += tag_as_tokenised(predictor, layout.uri, sentences)
    for line in diagnostics.describe():
        log.info("%s", line)
    if not passages:
        raise InputError(f"{place(layouts[0].uri)}: no sentences to score; give a file of labelled text")
    for warning in _warnings(predictor, passages):
        log.warning("warning: %s", warning)
    return Evaluation(passages, raw)


def _warnings(predictor: Predictor, passages: list[Passage]) -> Iterator[str]:
    labels = {span.label for passage in passages for span in passage.gold}
    known = set(predictor.labels)
    if not labels:
        yield "the input labels no entity, so every score is 0; `tagmill inspect` shows how it was read"
    elif unknown := sorted(labels - known):
        yield (
            f"the model does not know {listed(unknown)}, so those entities count as missed; "
            f"its labels are {listed(sorted(known))}"
        )
    if labels and (unlabelled := sorted({span.label for each in passages for span in each.found} - labels)):
        yield f"the input never labels {listed(unlabelled)}, so all that were found count as wrong"
    is_by_character = predictor.text.unit == "char"
    units = (list("".join(each.text.split())) if is_by_character else each.tokens() for each in passages)
    if predictor.model:
        yield from predictor.profile(Sentences.of(units)).warnings(predictor.model.metrics.dev_profile)
