"""Every change to what a reader of the output sees. Any prefix of these steps leaves a sound output."""

import re
from collections.abc import Collection, Mapping
from itertools import pairwise

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ner_core import storage
from ner_core.annotation import parts
from ner_core.annotation.file_ranges import FileRange
from ner_core.annotation.output import INDEX, NAMED_BY_A_RUN, REJECTS, RUNS, STAGING, Index, Output
from ner_core.annotation.parts import PART_NAME, PartFooter
from ner_core.annotation.record import RunRecord
from ner_core.documents.reader import Reject
from ner_core.lease import Lease

_DRAFT = re.compile(r"_\w+/\..*\.[0-9a-f]{32}\.draft")


class Publisher:
    def __init__(self, output: Output, lease: Lease, run_id: str) -> None:
        self._output, self._lease, self._run_id = output, lease, run_id

    def recover(self, store: Mapping[str, FileRange]) -> None:
        """Complete what an interrupted run left staged, as far as it matches the `store` of today."""
        output = self._output
        if (record := output.index.record) and _record_name(record) not in output.sizes:
            storage.write_record(output.uri(_record_name(record)), record)
        names = [name for name in storage.sizes(output.uri(STAGING)) if PART_NAME.fullmatch(name)]
        staged = {name: parts.read_footer(output.uri(STAGING, name))[0] for name in sorted(names)}
        # Remainders come first: they may hold the only rows of files that have left the store.
        for name, part in staged.items():
            if part.replaces and part.replaces not in output.parts:
                output.check_settings(part)
                self.publish(name)
        for name, part in staged.items():
            is_current = all(p.uri in store and store[p.uri].version == p.version for p in part.pieces)
            if not part.replaces and part.settings == output.settings and is_current:
                self.publish(name)
        # A driver taken for dead may wake just past its check of the lease. Leave it nothing to show.
        for name in staged:
            self._lease.check()
            storage.remove(output.uri(STAGING, name))
        # No run doubles rows, but someone who restores a part from a backup does.
        self.remove_rows([uri for uri in output.coverage if _is_doubled(output.pieces_of(uri))])

    def publish(self, name: str) -> bool:
        """Show a staged part in place of older rows of its files, unless some of it is there already."""
        output = self._output
        self._lease.check()
        part, rejects = parts.read_footer(output.uri(STAGING, name))
        pairs = [(piece, other) for piece in part.pieces for other in output.pieces_of(piece.uri)]
        if any(piece.version == other.version and piece.overlaps(other) for piece, other in pairs):
            return False
        self.remove_rows({piece.uri for piece, other in pairs if piece.version != other.version})
        self._show(name, part, rejects)
        return True

    def remove_rows(self, uris: Collection[str]) -> None:
        """Take these files out of the output, and keep the other rows of their parts."""
        output, unwanted = self._output, set(uris)
        for name in sorted({name for uri in unwanted for name, _ in output.coverage.get(uri, ())}):
            pieces = [piece for piece in output.parts[name].pieces if piece.uri not in unwanted]
            if not pieces:
                self._hide(name)
                continue
            rows = parts.read_rows(output.uri(name)).cast(output.settings.schema())
            rows = rows.filter(pc.is_in(rows["source"], pa.array([piece.uri for piece in pieces])))
            rejects = [r for r in parts.read_footer(output.uri(name))[1] if r.file not in unwanted]
            remainder = parts.new_part_name(self._run_id)
            part = parts.write_part(
                output.uri(STAGING, remainder), output.settings, pieces, rows, rejects, replaces=name
            )
            self._hide(name)
            self._show(remainder, part, rejects)

    def changes(self) -> tuple[list[str], list[str]]:
        """The parts added and removed since the last run record."""
        now, before = self._output.parts.keys(), self._output.index.parts.keys()
        return sorted(now - before), sorted(before - now)

    def finish(self, record: RunRecord) -> None:
        """Sweep up, and write the record of the run."""
        output = self._output
        sizes = storage.sizes(output.folder)
        wanted = {_rejects_name(name) for name in output.parts}
        for name in sizes:
            is_spent = NAMED_BY_A_RUN.fullmatch(name) and name not in wanted and not name.startswith(RUNS)
            if is_spent or _DRAFT.fullmatch(name):
                self._lease.check()
                storage.remove(output.uri(name))
        self._lease.check()
        if record.parts_added or record.parts_removed:
            # The index holds the record too, so a kill between the two writes loses no change.
            entries = {name: (sizes.get(name, 0), part) for name, part in output.parts.items()}
            storage.write_bytes(output.uri(INDEX), msgspec.json.encode(Index(parts=entries, record=record)))
        storage.write_record(output.uri(_record_name(record)), record)

    def _show(self, name: str, part: PartFooter, rejects: list[Reject]) -> None:
        output = self._output
        if rejects:
            storage.write_bytes(output.uri(_rejects_name(name)), msgspec.json.Encoder().encode_lines(rejects))
        self._lease.check()
        storage.move(output.uri(STAGING, name), output.uri(name))
        output.add(name, part)

    def _hide(self, name: str) -> None:
        self._lease.check()
        storage.remove(self._output.uri(name))
        if self._output.parts[name].rejected:
            storage.remove(self._output.uri(_rejects_name(name)))
        self._output.forget(name)


def _is_doubled(pieces: list[FileRange]) -> bool:
    in_order = sorted(pieces, key=lambda piece: (piece.start, piece.first))
    return any(a.version != b.version or a.overlaps(b) for a, b in pairwise(in_order))


def _rejects_name(part_name: str) -> str:
    return f"{REJECTS}/{part_name.removesuffix('.parquet')}.jsonl"


def _record_name(record: RunRecord) -> str:
    return f"{RUNS}/{record.run_id}.json"
