"""Without --dev, a tenth of the training sentences is held out as dev."""

from collections.abc import Iterator

from ner_core.corpus.plan import CorpusConfig, Slice, split_hash
from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.reader import read
from ner_core.labelled.sentence import Sentence

LOOK_BACK_BYTES = 1 << 16


def assign_splits(
    source: Slice, config: CorpusConfig, diagnostics: Diagnostics
) -> Iterator[tuple[str, Sentence]]:
    """Each sentence of a slice with its split. A document starts in a split at its first sentence there."""
    sentences = read(source.layout, diagnostics, source.start, source.end)
    if source.split != "train" or config.hold_out_below is None:
        yield from ((source.split, sentence) for sentence in sentences)
        return
    is_new_document: dict[str, bool] = {}  # by split; unknown for a document that began before this slice
    for sentence in sentences:
        split = _split_of(sentence, config.hold_out_below)
        if sentence.starts_document:
            is_new_document = {"train": True, "dev": True}
        elif split not in is_new_document:
            is_new_document[split] = _is_first_in_document(split, source, config.hold_out_below)
        sentence.starts_document = is_new_document[split]
        is_new_document[split] = False
        yield split, sentence


def _split_of(sentence: Sentence, threshold: int) -> str:
    return "dev" if split_hash(sentence) < threshold else "train"


def _is_first_in_document(split: str, source: Slice, threshold: int) -> bool:
    """Whether the document that runs into this slice has given `split` no sentence before it."""
    for end in range(source.start, 0, -LOOK_BACK_BYTES):
        earlier = list(read(source.layout, Diagnostics(), max(0, end - LOOK_BACK_BYTES), end))
        for sentence in reversed(earlier):
            if _split_of(sentence, threshold) == split:
                return False
            if sentence.starts_document:
                return True
    return True
