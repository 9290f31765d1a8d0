"""Publishing: every change to what readers of the output see."""

import re
from collections.abc import Mapping
from itertools import pairwise

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ner_core import storage
from ner_core.annotation import parts
from ner_core.annotation.file_ranges import FileRange
from ner_core.annotation.output import INDEX, REJECTS, RUN_FILE, RUNS, STAGING, Index, Output
from ner_core.annotation.parts import PART_NAME, PartFooter
from ner_core.annotation.record import RunRecord
from ner_core.documents.reader import Reject
from ner_core.lease import Lease

_TEMPORARY_FILE = re.compile(r"_\w+/\..*\.[0-9a-f]{32}\.draft")


class Publisher:
    """Moves staged parts into the output and removes outdated rows, checking the lease before each change.

    The steps are ordered so that a kill between any two leaves no document in the output twice.
    """

    def __init__(self, output: Output, lease: Lease, run_id: str) -> None:
        self._output = output
        self._lease = lease
        self._run_id = run_id

    def recover(self, store: Mapping[str, FileRange]) -> None:
        """Finish what an interrupted run left staged, in four steps.

        1. Publish remainders (see `remove_rows`): they may hold the only rows of files that left the store.
        2. Publish the other parts, if their files are unchanged in `store`.
        3. Delete what is still staged, which a driver that lost the lease could wake up and publish.
        4. Remove files whose rows are there twice. No run does that, but restoring a part from a backup does.
        """
        output = self._output
        if (record := output.index.record) and _record_name(record) not in output.sizes:
            storage.write_record(output.uri(_record_name(record)), record)
        names = [name for name in storage.sizes(output.uri(STAGING)) if PART_NAME.fullmatch(name)]
        staged = {name: parts.read_footer(output.uri(STAGING, name))[0] for name in sorted(names)}
        for name, part in staged.items():
            if part.replaces and part.replaces not in output.parts:
                output.check_settings(part)
                self.publish(name)
        for name, part in staged.items():
            is_current = all(r.uri in store and store[r.uri].version == r.version for r in part.ranges)
            if not part.replaces and part.settings == output.settings and is_current:
                self.publish(name)
        for name in staged:
            self._lease.check()
            storage.remove(output.uri(STAGING, name))
        self.remove_rows({uri for uri in output.coverage if _has_duplicates(output.ranges_of(uri))})

    def publish(self, name: str) -> bool:
        """Publish a staged part, in place of the rows of older versions of its files.

        Returns False, and changes nothing, if the output already holds some of its records.
        """
        output = self._output
        self._lease.check()
        part, rejects = parts.read_footer(output.uri(STAGING, name))
        pairs = [(new, old) for new in part.ranges for old in output.ranges_of(new.uri)]
        if any(new.version == old.version and new.overlaps(old) for new, old in pairs):
            return False
        self.remove_rows({new.uri for new, old in pairs if new.version != old.version})
        self._move_into_output(name, part, rejects)
        return True

    def remove_rows(self, uris: set[str]) -> None:
        """Remove these input files' rows. A part that holds other rows too is rewritten as a *remainder*."""
        output = self._output
        for name in sorted({name for uri in uris for name, _ in output.coverage.get(uri, ())}):
            ranges = [kept for kept in output.parts[name].ranges if kept.uri not in uris]
            if not ranges:
                self._delete_part(name)
                continue
            rows = parts.read_rows(output.uri(name)).cast(output.settings.schema())
            rows = rows.filter(pc.is_in(rows["source"], pa.array([kept.uri for kept in ranges])))
            rejects = [r for r in parts.read_footer(output.uri(name))[1] if r.file not in uris]
            remainder = parts.new_part_name(self._run_id)
            part = parts.write_part(
                output.uri(STAGING, remainder), output.settings, ranges, rows, rejects, replaces=name
            )
            self._delete_part(name)
            self._move_into_output(remainder, part, rejects)

    def finish(self, record: RunRecord) -> None:
        """Delete leftover staged and temporary files, and write the index and the record of the run."""
        output = self._output
        sizes = storage.sizes(output.folder)
        wanted = {_rejects_name(name) for name in output.parts}
        for name in sizes:
            is_leftover = RUN_FILE.fullmatch(name) and name not in wanted and not name.startswith(RUNS)
            if is_leftover or _TEMPORARY_FILE.fullmatch(name):
                self._lease.check()
                storage.remove(output.uri(name))
        self._lease.check()
        if record.parts_added or record.parts_removed:
            # The index holds the record too, so a kill between the two writes loses no change.
            entries = {name: (sizes.get(name, 0), part) for name, part in output.parts.items()}
            storage.write_bytes(output.uri(INDEX), msgspec.json.encode(Index(parts=entries, record=record)))
        storage.write_record(output.uri(_record_name(record)), record)

    def _move_into_output(self, name: str, part: PartFooter, rejects: list[Reject]) -> None:
        output = self._output
        if rejects:
            storage.write_bytes(output.uri(_rejects_name(name)), msgspec.json.Encoder().encode_lines(rejects))
        self._lease.check()
        storage.move(output.uri(STAGING, name), output.uri(name))
        output.add(name, part)

    def _delete_part(self, name: str) -> None:
        self._lease.check()
        storage.remove(self._output.uri(name))
        if self._output.parts[name].rejected:
            storage.remove(self._output.uri(_rejects_name(name)))
        self._output.remove(name)


def _has_duplicates(ranges: list[FileRange]) -> bool:
    """Whether one file's published ranges overlap, or come from more than one version of it."""
    in_order = sorted(ranges, key=lambda file_range: (file_range.start, file_range.first))
    return any(a.version != b.version or a.overlaps(b) for a, b in pairwise(in_order))


def _rejects_name(part_name: str) -> str:
    return f"{REJECTS}/{part_name.removesuffix('.parquet')}.jsonl"


def _record_name(record: RunRecord) -> str:
    return f"{RUNS}/{record.run_id}.json"
