"""One slice of a labelled file into Parquet parts of normalised sentences."""

from collections import Counter
from dataclasses import dataclass, field

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from ner_core import storage
from ner_core.corpus.folder import part_name
from ner_core.corpus.layout import SENTENCE_SCHEMA
from ner_core.corpus.plan import CorpusConfig, Slice, split_hash
from ner_core.corpus.units import in_characters
from ner_core.errors import InputError
from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.reader import read
from ner_core.labelled.sentence import Sentence
from ner_core.labelled.tags import MAX_TYPES
from ner_core.schemes import spans_to_tags, tags_to_spans
from ner_core.text.settings import TextSettings

ROW_GROUP_TOKENS = 50_000  # what a training worker holds at a time
_ROW_GROUPS_PER_PART = 20


@dataclass
class WrittenPart:
    """A written Parquet file."""

    split: str
    name: str
    sentences: int = 0
    tokens: int = 0
    entities: Counter[str] = field(default_factory=Counter)
    digest: str = ""


@dataclass
class CleanedSlice:
    source: Slice
    parts: list[WrittenPart]
    notes: Diagnostics
    tokens_split: int  # into characters


def clean(piece: Slice, recipe: CorpusConfig) -> CleanedSlice:
    """Names and contents depend only on the slice, so a retried or duplicated task does no harm."""
    threshold = recipe.hold_out_below if piece.split == "train" else None
    own, held_out = _SplitWriter(piece.split, piece, recipe), _SplitWriter("dev", piece, recipe)
    notes, tokens_split = Diagnostics(), 0
    for sentence in read(piece.layout, notes, piece.start, piece.end):
        writer = held_out if threshold is not None and split_hash(sentence) < threshold else own
        if recipe.text.unit == "char" and (long := sum(len(token) > 1 for token in sentence.tokens)):
            sentence, tokens_split = in_characters(sentence), tokens_split + long
        writer.add(sentence)
    return CleanedSlice(piece, own.finish() + held_out.finish(), notes, tokens_split)


def check_types(labels: Counter[str], uri: str) -> None:
    if len(labels) > MAX_TYPES:
        raise InputError(
            f"{uri}: more than {MAX_TYPES} entity types (such as {', '.join(sorted(labels)[:3])}), "
            "which suggests a wrong column; name the right one with --tag-column"
        )


class _SplitWriter:
    def __init__(self, split: str, piece: Slice, recipe: CorpusConfig) -> None:
        self.split, self.piece, self.recipe = split, piece, recipe
        self.written: list[WrittenPart] = []
        self.waiting: list[Sentence] = []
        self.waiting_tokens = 0
        self._start_part()

    def add(self, sentence: Sentence) -> None:
        if self.waiting_tokens + len(sentence.tokens) > ROW_GROUP_TOKENS:
            self._write_row_group()
            if self.row_groups == _ROW_GROUPS_PER_PART:
                self._store_part()
                self._start_part()
        self.waiting.append(sentence)
        self.waiting_tokens += len(sentence.tokens)

    def finish(self) -> list[WrittenPart]:
        self._write_row_group()
        self._store_part()
        return self.written

    def _start_part(self) -> None:
        self.part = WrittenPart(self.split, part_name(self.split, self.piece.number, len(self.written)))
        self.content, self.hash, self.row_groups = pa.BufferOutputStream(), xxhash.xxh3_128(), 0
        self.parquet = pq.ParquetWriter(self.content, SENTENCE_SCHEMA, compression="zstd")

    def _write_row_group(self) -> None:
        if not self.waiting:
            return
        spans = [tags_to_spans(sentence.tags) for sentence in self.waiting]
        self.part.entities.update(span.label for found in spans for span in found)
        check_types(self.part.entities, self.piece.layout.uri)
        tokens = [sentence.tokens for sentence in self.waiting]
        tags = [
            spans_to_tags(found, len(row), self.recipe.scheme)
            for found, row in zip(spans, tokens, strict=True)
        ]
        starts = [sentence.starts_document for sentence in self.waiting]
        token_lists = pa.array(tokens, pa.list_(pa.string()))
        columns = {
            "source": [self.piece.layout.uri] * len(tokens),
            "position": [sentence.position for sentence in self.waiting],
            "starts_document": starts,
            "tokens": token_lists,
            "words": _normalise(token_lists, self.recipe.text),
            "tags": tags,
        }
        self.parquet.write_table(pa.table(columns, schema=SENTENCE_SCHEMA))
        self.hash.update(msgspec.msgpack.encode([tokens, tags, starts]))
        self.part.sentences += len(tokens)
        self.part.tokens += self.waiting_tokens
        self.row_groups += 1
        self.waiting, self.waiting_tokens = [], 0

    def _store_part(self) -> None:
        self.parquet.close()
        if self.row_groups:
            storage.write_bytes(
                storage.join(self.recipe.output, self.part.name), self.content.getvalue().to_pybytes()
            )
            self.part.digest = self.hash.hexdigest()
            self.written.append(self.part)


def _normalise(tokens: pa.ListArray, text: TextSettings) -> pa.ListArray:
    """Distinct tokens go through the same Python as in tagging: Arrow's lower-casing differs from it."""
    encoded = tokens.values.dictionary_encode()
    words = pa.array([text.word(token) for token in encoded.dictionary.to_pylist()], pa.string())
    return pa.ListArray.from_arrays(tokens.offsets, words.take(encoded.indices))
