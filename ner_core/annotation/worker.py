"""A worker's job: read a shard, tag it, and stage the parts. It never touches what readers see.

An engine gives a shard out again when its worker dies. A journal beside the staged parts tells the next
worker where to go on, and which file was open at the time.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import msgspec
from msgspec.structs import replace

from ner_core import storage
from ner_core.annotation.file_ranges import FileRange
from ner_core.annotation.output import STAGING
from ner_core.annotation.part_writer import PartWriter
from ner_core.annotation.parts import Settings, new_part_name
from ner_core.annotation.record import RunStats
from ner_core.annotation.shards import Limits, Shard
from ner_core.documents import reader
from ner_core.documents.reader import Document, Reject
from ner_core.errors import InputError
from ner_core.files.listing import describe_file
from ner_core.predictors.predictor import Predictor
from ner_core.predictors.registry import ModelSpec

logger = logging.getLogger(__name__)

_CRASHES_ALLOWED = 3


class WorkerConfig(msgspec.Struct, frozen=True):
    """What all the workers of a run are told."""

    run_id: str
    model: ModelSpec
    output: str
    settings: Settings
    limits: Limits


class Task(msgspec.Struct, frozen=True):
    name: str
    shard: Shard


class Failure(msgspec.Struct, frozen=True):
    reason: str
    is_retryable: bool = False  # worth another try within the run


class TaskResult(msgspec.Struct):
    size: int
    staged: dict[str, RunStats] = {}
    failures: dict[str, Failure] = {}  # by file
    error: str | None = None  # why the run cannot go on


class _Journal(msgspec.Struct):
    report: TaskResult
    piece: int = 0  # with `record`, where the staged parts end
    record: int = 0
    open_file: str | None = None
    crashes: list[str | None] = []  # the open file at each crash since a part was last staged


class _UnsoundFileError(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def run_task(task: Task, orders: WorkerConfig, predictor: Predictor) -> TaskResult:
    cause = "killed, perhaps for lack of memory"
    while True:
        attempt = None
        try:
            with storage.failures_as_os_errors():
                attempt = _Attempt(task, orders, predictor, cause)
                return attempt.run()
        except Exception as error:
            if attempt is None or isinstance(error, OSError):
                return TaskResult(task.shard.size, error=f"a worker cannot write to {orders.output}: {error}")
            logger.exception("Failed on %s", task.name)
            cause = repr(error)  # it counts as a crash, so that one file cannot stop the others


class _Attempt:
    def __init__(
        self, task: Task, orders: WorkerConfig, predictor: Predictor, cause_of_last_crash: str
    ) -> None:
        self._pieces, self._orders, self._predictor = task.shard.pieces, orders, predictor
        self._options = orders.settings.document_options()
        self._journal_uri = storage.join(orders.output, STAGING, f"{task.name}.json")
        self._draft = self._new_draft()
        try:
            self._journal = msgspec.json.decode(storage.read_bytes(self._journal_uri), type=_Journal)
            self._count_crash(cause_of_last_crash)
        except FileNotFoundError:
            self._journal = _Journal(TaskResult(task.shard.size))
        self._save_journal()

    def run(self) -> TaskResult:
        journal = self._journal
        for number in range(journal.piece, len(self._pieces)):
            piece = self._pieces[number]
            if piece.uri in journal.report.failures:
                continue
            first = max(piece.first, journal.record if number == journal.piece else 0)
            try:
                self._take(number, replace(piece, first=first))
            except _UnsoundFileError as unsound:
                journal.report.failures[piece.uri] = unsound.failure
                self._draft.drop(piece.uri)
            if self._draft.is_full():
                self._stage(number + 1, 0)
        if self._draft.pieces:
            self._stage(len(self._pieces), 0)
        return journal.report

    def _take(self, number: int, piece: FileRange) -> None:
        self._note_open_file(piece.uri)
        for position, record in enumerate(self._records(piece), piece.first):
            if position > piece.first and self._draft.is_full():
                _check_unchanged(piece)
                self._draft.pieces.append(replace(piece, last=position))
                self._stage(number, position)
                piece = replace(piece, first=position)
            self._draft.add(piece.uri, record)
        _check_unchanged(piece)
        self._draft.pieces.append(piece)
        if self._journal.crashes:
            self._draft.tag()

    def _records(self, piece: FileRange) -> Iterator[Document | Reject]:
        try:
            with storage.failures_as_os_errors():
                records = reader.read(piece.uri, self._options, piece.start, piece.end)
                yield from islice(records, piece.first, piece.last)
        except (InputError, OSError) as error:
            if piece.size:  # a file that is still being written often looks truncated
                _check_unchanged(piece)
            raise _UnsoundFileError(Failure(str(error), is_retryable=isinstance(error, OSError))) from error

    def _stage(self, next_piece: int, next_record: int) -> None:
        journal = self._journal
        if self._draft.pieces:
            name = new_part_name(self._orders.run_id)
            journal.report.staged[name] = self._draft.write(storage.join(self._orders.output, STAGING, name))
        journal.piece, journal.record, journal.open_file, journal.crashes = next_piece, next_record, None, []
        self._save_journal()
        self._draft = self._new_draft()

    def _note_open_file(self, uri: str) -> None:
        # Only after a crash is it worth a write, and a block of its own, for each file.
        if self._journal.crashes:
            self._journal.open_file = uri
            self._save_journal()

    def _count_crash(self, cause: str) -> None:
        journal, suspect = self._journal, self._journal.open_file
        journal.crashes.append(suspect)
        if suspect and journal.crashes.count(suspect) + (None in journal.crashes) >= _CRASHES_ALLOWED:
            reason = f"{suspect}: crashed its worker {_CRASHES_ALLOWED} times ({cause})"
            journal.report.failures[suspect] = Failure(reason)

    def _save_journal(self) -> None:
        storage.write_bytes(self._journal_uri, msgspec.json.encode(self._journal))

    def _new_draft(self) -> PartWriter:
        return PartWriter(self._predictor, self._orders.settings, self._orders.run_id, self._orders.limits)


def _check_unchanged(piece: FileRange) -> None:
    reason = "changed while it was read"
    try:
        with suppress(FileNotFoundError), storage.failures_as_os_errors():
            file = describe_file(piece.uri)
            if (file.size, file.stamp) == piece.version:
                return
    except OSError as error:
        reason = str(error)
    raise _UnsoundFileError(Failure(f"{piece.uri}: {reason}", is_retryable=True))
