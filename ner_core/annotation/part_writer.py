"""A part in the making: documents go in, are tagged a block at a time, and wait in memory as columns."""

import time

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.annotation.file_ranges import FileRange
from ner_core.annotation.parts import Settings, write_part
from ner_core.annotation.record import RunStats
from ner_core.annotation.shards import Limits
from ner_core.documents.reader import Document, Reject
from ner_core.predictors.predictor import Predictor
from ner_core.text.profile import TextProfile

_RECORD_OVERHEAD = 50  # in characters, so that empty documents fill blocks and parts too


class PartWriter:
    def __init__(self, predictor: Predictor, settings: Settings, run_id: str, limits: Limits) -> None:
        self._predictor, self._settings, self._run_id, self._limits = predictor, settings, run_id, limits
        self._schema = settings.schema()
        self._began = time.monotonic()
        self.pieces: list[FileRange] = []
        self._block: list[tuple[str, Document]] = []
        self._rows: list[pa.RecordBatch] = []
        self._rejects: list[Reject] = []
        self._profile = TextProfile()
        self._characters = self._tagged_characters = 0

    def add(self, source: str, record: Document | Reject) -> None:
        if isinstance(record, Reject):
            self._rejects.append(record)
            self._characters += len(source) + len(record.reason) + _RECORD_OVERHEAD
        else:
            self._block.append((source, record))
            self._characters += len(record.text) + len(record.id) + _RECORD_OVERHEAD
            if record.kept:
                self._characters += sum(len(value or "") for value in record.kept)
        if self._characters - self._tagged_characters >= self._limits.block_characters:
            self.tag()

    def tag(self) -> None:
        """Turn the documents that wait into rows."""
        self._tagged_characters = self._characters
        if not self._block:
            return
        sources, documents = zip(*self._block, strict=True)
        predictions = self._predictor.predict(
            [document.text for document in documents], self._settings.min_score
        )
        columns = [
            [document.id for document in documents],
            sources,
            predictions.to_arrow(),
            pa.repeat(self._settings.model, len(documents)),
            pa.repeat(self._run_id, len(documents)),
            *zip(*(document.kept for document in documents), strict=True),
        ]
        self._rows.append(pa.record_batch(columns, schema=self._schema))
        self._profile += self._predictor.profile(predictions.sentences)
        self._block = []

    def is_full(self) -> bool:
        is_old = time.monotonic() - self._began >= self._limits.part_seconds
        return is_old or self._characters >= self._limits.part_characters

    def drop(self, source: str) -> None:
        """Forget what was read of a file that turned out unsound."""
        self.pieces = [piece for piece in self.pieces if piece.uri != source]
        self._block = [entry for entry in self._block if entry[0] != source]
        self._rows = [rows.filter(pc.not_equal(rows["source"], source)) for rows in self._rows]
        self._rejects = [reject for reject in self._rejects if reject.file != source]

    def write(self, uri: str) -> RunStats:
        self.tag()
        rows = pa.Table.from_batches(self._rows, self._schema)
        write_part(uri, self._settings, self.pieces, rows, self._rejects)
        labels = pc.value_counts(pc.struct_field(pc.list_flatten(rows["entities"]), "label")).to_pylist()
        entities = {label["values"]: label["counts"] for label in labels}
        return RunStats(len(rows), len(self._rejects), entities, self._profile)
