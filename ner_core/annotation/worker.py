"""What one annotation worker does: read a shard of the input, tag it, and stage the rows.

A *shard* is a list of file ranges, each a run of records in one input file. A *part* is a Parquet file of
tagged documents, whose footer lists the ranges that it covers. To *stage* a part is to write it into the
output's `_staging` folder, where readers do not look. Only the driver publishes staged parts.

`run_task` is the entry point. A task can go wrong in three ways:

- An input file is damaged, or changes while it is read. Its unstaged rows are dropped, the file is reported
  as a `Failure`, and the other files go on.
- The worker crashes. The engine hands the task out again, and a journal in `_staging` says where the staged
  parts end. The next attempt resumes there, and tags one file at a time, so that another crash can be blamed
  on a file. A file that keeps crashing its worker is reported as a `Failure`, and skipped.
- The output cannot be written. The result holds an `error`, on which the driver stops the run.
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

_MAX_CRASHES_PER_FILE = 3


class WorkerConfig(msgspec.Struct, frozen=True):
    """What all workers of a run share. `settings` decide the rows; `limits` only how they are batched."""

    run_id: str
    model: ModelSpec
    output: str
    settings: Settings
    limits: Limits


class Task(msgspec.Struct, frozen=True):
    """A shard to tag, under a name that is unique to it and stays the same when it is handed out again."""

    name: str
    shard: Shard


class Failure(msgspec.Struct, frozen=True):
    """Why a file was not finished. If `is_retryable`, the driver tries it again later in the same run."""

    reason: str
    is_retryable: bool = False


class TaskResult(msgspec.Struct):
    """What a worker tells the driver at the end of a task."""

    size: int  # the shard's bytes, for the progress bar
    staged: dict[str, RunStats] = {}  # by the name of the part
    failures: dict[str, Failure] = {}  # by the URI of the input file
    error: str | None = None  # why the whole run cannot go on


class _Journal(msgspec.Struct):
    """A task's saved progress, which outlives its worker.

    All before record `next_record` of the shard's range `next_range` is staged or has failed, as `result`
    says. `crashes` holds the `open_file` at each crash since a part was last staged. That is None for the
    first crash, because files are only tracked after one.
    """

    result: TaskResult
    next_range: int = 0
    next_record: int = 0
    open_file: str | None = None
    crashes: list[str | None] = []


class _InputFileError(Exception):
    """One input file cannot be finished. The rest of the shard can."""

    def __init__(self, reason: str, is_retryable: bool) -> None:
        self.failure = Failure(reason, is_retryable)


class Worker:
    """Loads the model once, and runs tasks with it. A model that fails to load is each task's `error`."""

    def __init__(self, config: WorkerConfig, device: str = "cpu") -> None:
        self._config = config
        self._error = None
        try:
            self._predictor = config.model.load(device)
            if self._predictor.identity != config.settings.model:
                self._error = f"{config.model.name}: the model was replaced during the run"
        except Exception as error:  # reported as one message, which Ray would wrap in tracebacks
            self._error = f"a worker cannot load the model {config.model.name}: {error}"

    def run(self, task: Task) -> TaskResult:
        if self._error:
            return TaskResult(0, error=self._error)
        return run_task(task, self._config, self._predictor)


def run_task(task: Task, config: WorkerConfig, predictor: Predictor) -> TaskResult:
    """Tag a task's shard, from where any earlier attempt stopped, and return what was staged and what failed.

    An unexpected exception counts as a crash and starts a new attempt, so one file cannot stop the others.
    """
    last_crash = "killed, perhaps for lack of memory"  # the cause, if another process left a journal
    while True:
        attempt = None
        try:
            with storage.failures_as_os_errors():
                attempt = _Attempt(task, config, predictor, last_crash)
                return attempt.run()
        except Exception as error:
            # Errors in reading the input never get here, so these come from the journal or from a part.
            if attempt is None or isinstance(error, OSError):
                return TaskResult(task.shard.size, error=f"a worker cannot write to {config.output}: {error}")
            logger.exception("Failed on %s", task.name)
            last_crash = repr(error)


class _Attempt:
    """One try at a task. Its rows wait in a `PartWriter`, and are staged whenever that is full."""

    def __init__(self, task: Task, config: WorkerConfig, predictor: Predictor, last_crash: str) -> None:
        """Start the task's journal. If there is one already, the attempt before this one crashed."""
        self._ranges = task.shard.ranges
        self._config = config
        self._writer = PartWriter(predictor, config.settings, config.run_id, config.limits)
        self._journal_uri = storage.join(config.output, STAGING, f"{task.name}.json")
        try:
            self._journal = msgspec.json.decode(storage.read_bytes(self._journal_uri), type=_Journal)
            self._count_crash(last_crash)
        except FileNotFoundError:
            self._journal = _Journal(TaskResult(task.shard.size))
        self._save_journal()

    def run(self) -> TaskResult:
        """Tag and stage the ranges that the journal says are left."""
        for index in range(self._journal.next_range, len(self._ranges)):
            file_range = self._ranges[index]
            if file_range.uri in self._journal.result.failures:
                continue
            if index == self._journal.next_range:  # its first records may be staged already
                file_range = replace(file_range, first=max(file_range.first, self._journal.next_record))
            try:
                self._tag_range(index, file_range)
            except _InputFileError as error:
                self._journal.result.failures[file_range.uri] = error.failure
                self._writer.drop_file(file_range.uri)
            if self._writer.is_full():
                self._stage_part(next_range=index + 1)
        if self._writer.ranges:
            self._stage_part(next_range=len(self._ranges))
        return self._journal.result

    def _tag_range(self, index: int, file_range: FileRange) -> None:
        """Feed the shard's range number `index` to the writer. Where a part fills up, the range is split."""
        if self._journal.crashes:  # only then is it worth a write for each file
            self._journal.open_file = file_range.uri
            self._save_journal()
        for position, record in enumerate(self._read(file_range), file_range.first):
            if position > file_range.first and self._writer.is_full():
                _check_unchanged(file_range)
                self._writer.ranges.append(replace(file_range, last=position))
                self._stage_part(next_range=index, next_record=position)
                file_range = replace(file_range, first=position)
            self._writer.add(file_range.uri, record)
        _check_unchanged(file_range)
        self._writer.ranges.append(file_range)
        if self._journal.crashes:  # so that a crash in tagging happens while its file is the open one
            self._writer.tag_pending()

    def _read(self, file_range: FileRange) -> Iterator[Document | Reject]:
        """Yield the range's documents and rejected records. A store's error is retryable; damage is not."""
        options = self._config.settings.document_options()
        try:
            with storage.failures_as_os_errors():
                records = reader.read(file_range.uri, options, file_range.start, file_range.end)
                yield from islice(records, file_range.first, file_range.last)
        except (InputError, OSError) as error:
            if file_range.size:  # a file that is still being written often looks truncated
                _check_unchanged(file_range)
            raise _InputFileError(str(error), is_retryable=isinstance(error, OSError)) from error

    def _stage_part(self, next_range: int, next_record: int = 0) -> None:
        """Write the waiting rows as a staged part, and then save in the journal where to resume.

        A crash between the two leaves a part that no result names. It is tagged again, and not published.
        """
        result = self._journal.result
        if self._writer.ranges:
            name = new_part_name(self._config.run_id)
            result.staged[name] = self._writer.write(storage.join(self._config.output, STAGING, name))
        self._journal = _Journal(result, next_range, next_record)
        self._save_journal()
        self._writer.reset()

    def _count_crash(self, cause: str) -> None:
        """Blame the last crash on the file that was open, and give up on that file at the limit.

        The first crash, for which no file was tracked, counts against whichever file crashes again.
        """
        crashes = self._journal.crashes
        suspect = self._journal.open_file
        crashes.append(suspect)
        if suspect and crashes.count(suspect) + (None in crashes) >= _MAX_CRASHES_PER_FILE:
            reason = f"{suspect}: crashed its worker {_MAX_CRASHES_PER_FILE} times ({cause})"
            self._journal.result.failures[suspect] = Failure(reason)

    def _save_journal(self) -> None:
        storage.write_bytes(self._journal_uri, msgspec.json.encode(self._journal))


def _check_unchanged(file_range: FileRange) -> None:
    """Raise a retryable error unless the file still has the size and stamp that the driver listed."""
    reason = "changed while it was read"
    try:
        with suppress(FileNotFoundError), storage.failures_as_os_errors():
            file = describe_file(file_range.uri)
            if (file.size, file.stamp) == file_range.version:
                return
    except OSError as error:
        reason = str(error)
    raise _InputFileError(f"{file_range.uri}: {reason}", is_retryable=True)
