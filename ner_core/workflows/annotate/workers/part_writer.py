"""Building one part in memory."""

import time
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from ner_core.base.messages import place
from ner_core.data.documents.reader import Reject, Unread
from ner_core.text.languages import UNKNOWN
from ner_core.text.profile import TextProfile
from ner_core.workflows.annotate.rows.protocol import RowWriter
from ner_core.workflows.annotate.stored.columns import schema_of
from ner_core.workflows.annotate.stored.file_ranges import FileRange
from ner_core.workflows.annotate.stored.parts import Part, PartFooter, counted, write_part
from ner_core.workflows.annotate.stored.record import MAX_WARNINGS, RunStats
from ner_core.workflows.annotate.workers.crashes import CrashGuard, Entry
from ner_core.workflows.annotate.workers.tasks import WorkerConfig

_RECORD_OVERHEAD = 50  # in characters, so that empty documents fill blocks and parts too


class PartWriter:
    """Collects documents, tags them a block at a time, and writes the rows as a part.

    The caller appends to `ranges` the input that it has added, which goes into the part's footer.
    """

    def __init__(self, writer: RowWriter, config: WorkerConfig, guard: CrashGuard) -> None:
        self._writer = writer
        self._may_quote = config.rows.may_quote
        self._settings = config.settings
        self._run_id = config.run_id
        self._limits = config.limits
        kept = (*config.rows.columns(config.settings.documents), *config.other_columns)
        self._footer = PartFooter(config.settings, config.model_origin, kept)
        self._schema = schema_of(kept)
        self._guard = guard
        self.reset()

    def reset(self) -> None:
        """Start a new, empty part."""
        self._deadline = time.monotonic() + self._limits.part_seconds
        self.ranges: list[FileRange] = []
        self._pending: list[Entry] = []
        self._rows: list[pa.RecordBatch] = []
        self._rejects: list[Reject] = []
        self._warnings: list[tuple[str, str]] = []
        self._markup_hints: Counter[tuple[str, str]] = Counter()  # by source and hint
        self._unread: Counter[Unread] = Counter()
        self._profile = TextProfile()
        self._model_seconds = 0.0
        self._characters = self._tagged_characters = 0

    def add(self, entry: Entry | Reject | Unread) -> None:
        """Add a document, or a rejected or unread record. A full block is tagged at once."""
        if isinstance(entry, Entry):
            self._pending.append(entry)
            record = entry.document
            self._characters += _size(record.text) + len(record.id) + _RECORD_OVERHEAD
            if record.warning:
                self._warnings.append((entry.source, self._warning_of(entry)))
            if record.markup_hint:
                self._markup_hints[entry.source, record.markup_hint] += 1
            if record.kept:
                self._characters += sum(len(value or "") for value in record.kept)
            if record.typed:
                self._characters += sum(value.nbytes for value in record.typed)
        elif isinstance(entry, Reject):
            self._rejects.append(entry)
            self._characters += len(entry.file) + len(entry.reason) + _RECORD_OVERHEAD
        else:
            self._unread[entry] += 1
        if self._characters - self._tagged_characters >= self._limits.block_characters:
            self.tag_pending()

    def tag_pending(self) -> None:
        """Tag the documents that have not been tagged yet, and keep their rows."""
        self._tagged_characters = self._characters
        self._rejects.extend(self._guard.tag(self._pending, self._tag_together))
        self._pending = []

    def _tag_together(self, entries: Sequence[Entry]) -> None:
        """Keep the rows and the rejects of these documents, or raise and keep none."""
        made = self._writer.rows([entry.document for entry in entries])
        sources = [entry.source for position, entry in enumerate(entries) if position not in made.refused]
        columns = [
            made.ids,
            sources,
            made.entities,
            pa.repeat(self._settings.model, len(sources)),
            pa.repeat(self._run_id, len(sources)),
            made.text_hashes,
            made.languages,
            *made.others,
        ]
        columns += [pa.nulls(len(sources), type_) for type_ in self._schema.types[len(columns) :]]
        self._rows.append(pa.record_batch(columns, schema=self._schema))
        self._rejects.extend(entries[position].rejected(reason) for position, reason in made.refused.items())
        self._profile += made.profile
        self._model_seconds += made.model_seconds

    def _warning_of(self, entry: Entry) -> str:
        """A document's warning, which for an attachment begins with its name."""
        if self._may_quote or not entry.document.attachment_start:
            return str(entry.document.warning)
        return f"{place(entry.source)}: an attachment may be misread; tagmill inspect says why"

    def is_full(self) -> bool:
        """Whether the part is large enough, or old enough, to be written."""
        return self._characters >= self._limits.part_characters or time.monotonic() >= self._deadline

    def drop_file(self, source: str) -> None:
        """Discard all that was added from the file `source`."""
        self.ranges = [file_range for file_range in self.ranges if file_range.uri != source]
        self._pending = [entry for entry in self._pending if entry.source != source]
        self._rows = [rows.filter(pc.not_equal(rows["source"], source)) for rows in self._rows]
        self._rejects = [reject for reject in self._rejects if reject.file != source]
        self._warnings = [entry for entry in self._warnings if entry[0] != source]
        self._markup_hints = Counter({key: n for key, n in self._markup_hints.items() if key[0] != source})
        self._unread = Counter({record: n for record, n in self._unread.items() if record.file != source})

    def write(self, uri: str) -> RunStats:
        """Write the part to `uri`, and return its counts."""
        self.tag_pending()
        rows = pa.Table.from_batches(self._rows, self._schema)
        ranges = [replace(each, run=self._run_id) for each in self.ranges]
        write_part(uri, counted(Part(replace(self._footer, ranges=ranges), rows, self._rejects)))
        warnings = tuple(warning for _, warning in self._warnings[:MAX_WARNINGS])
        return RunStats(
            len(rows),
            len(self._rejects),
            _counts(pc.struct_field(pc.list_flatten(rows["entities"]), "label")),
            self._profile,
            self._model_seconds,
            len(self._warnings),
            warnings,
            Counter(hint for _, hint in self._markup_hints.elements()),
            Counter(record.kind for record in self._unread.elements()),
            _counts(rows["detected_language"].fill_null(UNKNOWN)),
        )


def _size(text: str) -> int:
    """A text's length, where a character counts as its bytes: a Chinese one takes a whole token's memory."""
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def _counts(column: pa.ChunkedArray) -> dict[str, int]:
    return {each["values"]: each["counts"] for each in pc.value_counts(column).to_pylist()}
