"""The report that ends `distil`: how well the student follows its teacher, and what each costs."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from ner_core.base.batches import BLOCK_CHARACTERS, batch_by_size
from ner_core.base.messages import listed, printable
from ner_core.base.schemes import Span
from ner_core.data.labelled.sentence import Sentence
from ner_core.evaluation.counts import EntityCounts
from ner_core.evaluation.evaluation import evaluate
from ner_core.inference.predictors.batching import predict_entities
from ner_core.inference.predictors.predictor import Predictor
from ner_core.inference.teachers.language_model.usage import Usage
from ner_core.io import storage
from ner_core.workflows.distil.labels import LabelledDocument
from ner_core.workflows.reports.terminal import agreement_table

Scores = dict[str, Any]  # as `EntityCounts.scores` gives them

FORMAT_VERSION = 1
FILE_NAME = "distillation.json"

_ENOUGH_ENTITIES = 200
_ENOUGH_OF_A_TYPE = 100
_EXAMPLES = 5
_TIMED_BLOCKS = 2


class ModelReport(msgspec.Struct, kw_only=True):
    """One model's cost and accuracy."""

    name: str = ""
    identity: str
    core_hours_per_billion_tokens: float | None  # None on a GPU, or if no finished run timed it
    people: Scores | None = None  # None without people's labels

    @classmethod
    def of(cls, identity: str, tokens_per_second: float | None) -> Self:
        cost = 1e9 / 3600 / tokens_per_second if tokens_per_second else None
        return cls(identity=identity, core_hours_per_billion_tokens=cost)


class TypeReport(msgspec.Struct):
    """What the student was shown of one type."""

    mentions: int
    examples: list[str] = []  # the commonest, which are never stored


class Report(msgspec.Struct):
    """What `distil` prints, and `--json` gives."""

    train_documents: int
    held_out_documents: int
    agreement: Scores  # of the student with the teacher, on the held-out documents
    teacher: ModelReport
    student: ModelReport
    exit_status: int = 0  # 3 if the store had failed files or too many rejects when it was sampled
    types: dict[str, TypeReport] = {}  # only of a language model, as is the usage
    usage: Usage | None = None

    def describe(self) -> Iterator[str]:
        """Yield the report's lines."""
        if self.usage:
            yield from self.usage.describe()
            yield "\nMentions to learn from:\n"
            yield from self._describe_types()
            yield ""
        yield f"Agreement with the teacher, on {self.held_out_documents:,} held-out documents:\n"
        yield f"{agreement_table(self.agreement)}\n"
        if self.agreement["gold"] < _ENOUGH_ENTITIES:
            yield "With so few entities, these figures are rough. Give more documents, or raise --tokens.\n"
        f1_heading = "   F1 on people's labels" if self.student.people else ""
        yield f"{'':8}{'Core-hours per billion tokens':>30}{f1_heading}"
        for role, model in [("Teacher", self.teacher), ("Student", self.student)]:
            cost = model.core_hours_per_billion_tokens
            f1 = f"{model.people['f1']:>24.2f}" if model.people else ""
            yield f"{role:8}{'not measured' if cost is None else f'{cost:,.1f}':>30}{f1}"
        if not self.student.people:
            yield "\nAgreement is not accuracy, as the teacher errs too. --dev scores both on your labels."
        if self.exit_status:
            yield (
                "\nPart of the store could not be read, so the student did not learn from it. "
                "Fix or --exclude those files, then add --overwrite."
            )

    def _describe_types(self) -> Iterator[str]:
        width = max(map(len, self.types))
        for label, each in self.types.items():
            yield printable(f"{label:{width}}{each.mentions:>9,}  {listed(each.examples)}".rstrip())
        if few := [label for label, each in self.types.items() if each.mentions < _ENOUGH_OF_A_TYPE]:
            yield (
                f"\nWarning: too few mentions of {listed(few)} to learn from; a type needs at least "
                f"{_ENOUGH_OF_A_TYPE}. Raise --tokens, add documents that have it, or describe it better."
            )


class StoredReport(msgspec.Struct, kw_only=True):
    """A report in its student's folder. It names neither model, since a name may be a path."""

    format_version: int = FORMAT_VERSION
    key: str  # of the settings that made the student
    people_key: str = ""  # of the labels that both models were scored on
    report: Report

    @classmethod
    def load(cls, model: str) -> Self | None:
        uri = storage.join(model, FILE_NAME)
        return storage.read_record(uri, cls, FORMAT_VERSION) if storage.exists(uri) else None

    def save(self, model: str) -> None:
        """Store it without the examples, since a model's folder holds no word of the text."""
        counts = {label: TypeReport(each.mentions) for label, each in self.report.types.items()}
        shareable = replace(self, report=replace(self.report, types=counts))
        storage.write_record(storage.join(model, FILE_NAME), shareable)


def type_reports(labels: Iterable[str], documents: Sequence[LabelledDocument]) -> dict[str, TypeReport]:
    """The count and the commonest mentions of each label."""
    mentions: dict[str, Counter[str]] = {label: Counter() for label in labels}
    for text, spans in documents:
        for start, end, label in spans:
            mentions[label][text[start:end]] += 1
    return {
        label: TypeReport(counts.total(), [mention for mention, _ in counts.most_common(_EXAMPLES)])
        for label, counts in mentions.items()
    }


def agreement(student: Predictor, documents: Sequence[LabelledDocument]) -> Scores:
    """The student's scores on raw text, with the teacher's spans as gold."""
    counts = EntityCounts()
    found = predict_entities(student, [document.text for document in documents])
    for document, entities in zip(documents, found, strict=True):
        counts.count(document.spans, (Span(entity.start, entity.end, entity.label) for entity in entities))
    return counts.scores()


def accuracy(predictor: Predictor, sentences: Sequence[Sentence]) -> Scores:
    """A predictor's scores on people's sentences, as `evaluate` gives them."""
    return evaluate(predictor, {"dev": sentences}, raw=False).scores


def tokens_per_second(predictor: Predictor, documents: Sequence[LabelledDocument]) -> float:
    """A warmed-up predictor's speed in CPU time, on the first two megabytes of text."""
    blocks = islice(batch_by_size((text for text, _ in documents), len, BLOCK_CHARACTERS), _TIMED_BLOCKS)
    started = time.process_time()
    tokens = sum(len(predictor.predict(block).sentences.word_index) for block in blocks)
    return tokens / max(time.process_time() - started, 1e-9)
