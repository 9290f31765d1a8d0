"""One pass over a store, which ends with the chosen passages and the model's entities in them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ner_core.base.batches import BLOCK_CHARACTERS, batch_by_size
from ner_core.base.errors import InputError
from ner_core.data.documents.document import Document
from ner_core.inference.language_warnings import warn_of_languages
from ner_core.inference.predictors.batching import predict_entities
from ner_core.inference.predictors.predictor import Predictor
from ner_core.inference.predictors.router import for_language
from ner_core.inference.registry import ModelSpec
from ner_core.text.detection import detect_languages
from ner_core.text.languages import Language
from ner_core.text.tokeniser import tokenise
from ner_core.workflows.suggest.candidates import Candidate, CandidateScorer
from ner_core.workflows.suggest.imports import LabellingTask
from ner_core.workflows.suggest.selection import Pool
from ner_core.workflows.suggest.shingles import KnownTexts

_DOCUMENT_OVERHEAD = 100  # in characters, so that a block of empty documents ends too


def suggest(
    spec: ModelSpec,
    documents: Iterable[Document],
    count: int,
    labelled: Iterable[str] = (),
    kept_names: Sequence[str] = (),
) -> tuple[list[LabellingTask], int]:
    """At most `count` tasks, none like a `labelled` text, and how many passages they were chosen from.

    Memory does not grow with the store.
    """
    predictor = None if spec.is_teacher else spec.load()
    if not (predictor and (predictor.model or spec.is_router)):
        raise InputError(
            f"{spec.name}: suggest needs the probability of every tag, which only Tagmill's own models give; "
            "make one from this teacher with `tagmill distil`"
        )
    known = KnownTexts(labelled)
    scorers: dict[Predictor, CandidateScorer] = {}
    counts: Counter[Language] = Counter()
    pool = Pool(count)
    for block in batch_by_size(documents, _size, BLOCK_CHARACTERS):
        languages = detect_languages([document.text for document in block], spec.language)
        counts.update(languages)
        by_model = defaultdict(list)
        for document, language in zip(block, languages, strict=True):
            by_model[for_language(predictor, language)].append(document)
        for member, own in by_model.items():
            if member not in scorers:
                scorers[member] = CandidateScorer(member, dict(spec.label_map))
            for candidate in scorers[member].score(own, pool.floors):
                if not known.has(candidate.shingles):
                    pool.add(candidate)
    warn_of_languages(spec, counts)

    chosen = pool.best()
    tasks: dict[Candidate, LabellingTask] = {}
    for member in scorers:
        its_own = [candidate for candidate in chosen if candidate.predictor is member]
        tasks.update(zip(its_own, _pre_annotate(its_own, member, kept_names), strict=True))
    return [tasks[candidate] for candidate in chosen], sum(scorer.passages for scorer in scorers.values())


def _size(document: Document) -> int:
    return len(document.text) + sum(len(value or "") for value in document.kept) + _DOCUMENT_OVERHEAD


def _pre_annotate(
    chosen: list[Candidate], predictor: Predictor, kept_names: Sequence[str]
) -> list[LabellingTask]:
    texts = [candidate.text for candidate in chosen]
    tokens = tokenise(texts, predictor.text)
    offsets = list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
    token_ranges = pairwise(tokens.document_offsets.tolist())
    tasks = []
    for candidate, entities, (first, last) in zip(
        chosen, predict_entities(predictor, texts), token_ranges, strict=True
    ):
        meta = dict(zip(kept_names, candidate.kept, strict=True)) | {
            "document": candidate.document,
            "offset": candidate.start,
            "uncertainty": round(candidate.uncertainty, 4),
        }
        tasks.append(LabellingTask(candidate.text, offsets[first:last], entities, meta, predictor.identity))
    return tasks
