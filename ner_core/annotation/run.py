"""The driver of one run: plan, hand out the shards, publish what comes back, and keep the record."""

import logging
import secrets
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tqdm import tqdm

from ner_core import storage
from ner_core.annotation.file_ranges import FileRange
from ner_core.annotation.output import STATE, Output, list_output
from ner_core.annotation.parts import FORMAT_VERSION, Settings
from ner_core.annotation.plan import Plan, check_columns, make_plan
from ner_core.annotation.publisher import Publisher
from ner_core.annotation.record import RunRecord, RunStats
from ner_core.annotation.shards import Limits, make_shards
from ner_core.annotation.store import Store, list_store
from ner_core.annotation.worker import Failure, Task, TaskResult, WorkerConfig
from ner_core.documents.reader import DocumentOptions
from ner_core.errors import JobError
from ner_core.lease import Lease
from ner_core.predictors.registry import ModelSpec

logger = logging.getLogger(__name__)

# Has workers call `run_task` on each task, again if the worker dies, and yields the results in any order.
Engine = Callable[[WorkerConfig, list[Task]], Generator[TaskResult, None, None]]

_MAX_ROUNDS = 3


@dataclass(frozen=True)
class Job:
    """What the user asked `annotate` to do."""

    model: ModelSpec
    inputs: Sequence[str]
    output: str
    options: DocumentOptions = field(default_factory=DocumentOptions)
    min_score: float = 0.0
    prune: bool = False
    max_rejected: int | float = 0.01  # a number of records, or a share of those read
    limits: Limits = field(default_factory=Limits)


@storage.failures_as_os_errors()
def preview(job: Job, settings: Settings | None = None) -> Plan:
    """What a run would do. Writes nothing, and raises as a run would for bad input.

    A caller that has the job's `settings` passes them, which saves looking at the model again.
    """
    output = Output(storage.absolute(job.output), settings or _settings(job))
    plan = make_plan(_list_inputs(job), output)
    if not output.parts:  # otherwise the settings have read files before
        check_columns(plan, output.settings.document_options())
    return plan


@storage.failures_as_os_errors()
def annotate(job: Job, engine: Engine) -> RunRecord:
    """Bring the output up to date with the inputs, with `engine` running the tasks. Returns the record."""
    return _Run(job, engine).run()


def _settings(job: Job) -> Settings:
    options = job.options
    keep = tuple(sorted(set(options.keep)))
    info = job.model.describe()
    return Settings(
        info.identity,
        options.text_column,
        options.id_column,
        keep,
        options.encoding,
        job.min_score,
        info.rules,
        options.quoting,
    )


def _list_inputs(job: Job) -> Store:
    return list_store(job.inputs, [storage.absolute(job.output), *job.model.locations()])


class _Run:
    """One run of a job, with its counts and its failed files so far."""

    def __init__(self, job: Job, engine: Engine) -> None:
        self._job = job
        self._engine = engine
        self._started = datetime.now(UTC)
        self._start_time = time.monotonic()
        run_id = f"{self._started:%Y%m%dT%H%M%SZ}-{secrets.token_hex(4)}"
        output = storage.absolute(job.output)
        self._config = WorkerConfig(run_id, job.model.absolute(), output, _settings(job), job.limits)
        self._stats = RunStats()
        self._failures: dict[str, Failure] = {}

    def run(self) -> RunRecord:
        """Take the lease, recover, plan, tag and write the record.

        The store is listed only once the lease is ours, so no other run has seen a newer store than we have.
        """
        config = self._config
        if not any(name.endswith(".parquet") for name in list_output(config.output)):
            preview(self._job, config.settings)  # so that a mistyped command leaves no folder behind
        with Lease(storage.join(config.output, STATE)) as lease:
            output = Output(config.output, config.settings)
            store = _list_inputs(self._job)
            publisher = Publisher(output, lease, config.run_id)
            publisher.recover(store.files)
            plan = make_plan(store, output)
            if self._job.prune:  # before tagging, so that a renamed file's documents are never there twice
                publisher.remove_rows(set(plan.removed))
            self._tag_all(plan.pending, output, publisher)
            record = self._record(plan, output)
            publisher.finish(record)
        return record

    def _tag_all(self, pending: dict[str, list[FileRange]], output: Output, publisher: Publisher) -> None:
        """Tag what is pending. Further rounds retry files that changed meanwhile or met a failing store."""
        for round_number in range(1, _MAX_ROUNDS + 1):
            if not pending:
                return
            shards = make_shards(pending, self._config.settings.document_options(), self._job.limits)
            prefix = f"shard-{self._config.run_id}-{round_number}"
            self._tag([Task(f"{prefix}-{n}", shard) for n, shard in enumerate(shards)], publisher)
            to_retry = {uri for uri, failure in self._failures.items() if failure.is_retryable}
            if not to_retry or round_number == _MAX_ROUNDS:
                return
            logger.info("Trying again: %s", self._failures[min(to_retry)].reason)
            self._failures = {uri: failure for uri, failure in self._failures.items() if uri not in to_retry}
            left = make_plan(_list_inputs(self._job), output).pending
            pending = {uri: ranges for uri, ranges in left.items() if uri in to_retry}

    def _tag(self, tasks: list[Task], publisher: Publisher) -> None:
        """Run the tasks on the engine, and publish each one's parts as its result arrives."""
        total = sum(task.shard.size for task in tasks)
        with (
            closing(self._engine(self._config, tasks)) as results,
            tqdm(desc="annotate", total=total, unit="B", unit_scale=True, leave=False, disable=None) as bar,
        ):
            done = 0
            start_time = last_message = time.monotonic()
            for result in results:
                if result.error:
                    raise JobError(f"{result.error}; when that is fixed, the same command finishes the job")
                self._failures |= result.failures
                for name, stats in result.staged.items():
                    if publisher.publish(name):
                        self._stats += stats
                done += result.size
                bar.set_postfix_str(f"{self._stats.documents:,} documents", refresh=False)
                bar.update(result.size)
                if bar.disable and time.monotonic() - last_message > 30:  # a job's log, not a terminal
                    left = tqdm.format_interval(
                        (time.monotonic() - start_time) * (total - done) / max(done, 1)
                    )
                    logger.info(
                        f"{100 * done // total}% done, {self._stats.documents:,} documents, {left} left"
                    )
                    last_message = time.monotonic()

    def _record(self, plan: Plan, output: Output) -> RunRecord:
        job = self._job
        stats = self._stats
        warnings = list(plan.warnings(job.prune))
        warnings += stats.warnings
        if unlisted := stats.warned - len(stats.warnings):
            warnings.append(f"{unlisted:,} more documents may be misread in the same way")
        if stats.documents:
            warnings += stats.profile.warnings(expected=job.model.describe().training_profile)
        records = stats.documents + stats.rejected
        allowed = job.max_rejected * (records if isinstance(job.max_rejected, float) else 1)
        if stats.rejected > allowed:
            warnings.append(f"{stats.rejected:,} of {records:,} records were rejected, over --max-rejected")
        seconds = time.monotonic() - self._start_time
        rows = sum(part.documents for part in output.parts.values())
        return RunRecord(
            format_version=FORMAT_VERSION,
            run_id=self._config.run_id,
            started=self._started.isoformat(timespec="milliseconds"),
            seconds=round(seconds, 2),
            inputs=[storage.absolute(location) for location in job.inputs],
            output=output.folder,
            settings=output.settings,
            files=plan.counts(),
            failed_files={uri: failure.reason for uri, failure in sorted(self._failures.items())},
            pruned=job.prune,
            documents_tagged=stats.documents,
            documents_skipped=max(0, rows - stats.documents),  # a file that changed was tagged twice
            documents_rejected=stats.rejected,
            tokens=stats.profile.tokens,
            tokens_per_second=round(stats.profile.tokens / seconds),
            model_seconds=round(stats.model_seconds, 3),
            entities=stats.entities,
            parts_added=sorted(output.parts.keys() - output.index.parts.keys()),
            parts_removed=sorted(output.index.parts.keys() - output.parts.keys()),
            warnings=warnings,
            exit_status=3 if self._failures or stats.rejected > allowed else 0,
        )
