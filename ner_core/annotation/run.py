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
from ner_core.annotation.output import STATE, Output, own_files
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

# Has workers `perform` each task, again if the worker dies, and yields the reports in any order.
Engine = Callable[[WorkerConfig, list[Task]], Generator[TaskResult, None, None]]

_ROUNDS = 3


@dataclass(frozen=True)
class Job:
    model: ModelSpec
    inputs: Sequence[str]
    output: str
    options: DocumentOptions = field(default_factory=DocumentOptions)
    min_score: float = 0.0
    prune: bool = False
    max_rejected: int | float = 0.01  # a number of records, or a share of those read
    limits: Limits = field(default_factory=Limits)


def preview(job: Job) -> Plan:
    """What a run would do. Writes nothing, and raises as a run would for bad input."""
    with storage.failures_as_os_errors():
        return _preview(job, _settings(job))


def annotate(job: Job, engine: Engine) -> RunRecord:
    with storage.failures_as_os_errors():
        return _Run(job, engine).run()


def _settings(job: Job) -> Settings:
    options = job.options
    keep = tuple(sorted(set(options.keep)))
    model = job.model.identity()
    return Settings(model, options.text_column, options.id_column, keep, options.encoding, job.min_score)


def _list(job: Job) -> Store:
    return list_store(job.inputs, [storage.absolute(job.output), *job.model.locations()])


def _preview(job: Job, settings: Settings) -> Plan:
    output = Output(storage.absolute(job.output), settings)
    plan = make_plan(_list(job), output)
    if not output.parts:  # otherwise the settings have read files before
        check_columns(plan, settings.document_options())
    return plan


class _Run:
    def __init__(self, job: Job, engine: Engine) -> None:
        self._job, self._engine = job, engine
        self._started, self._began = datetime.now(UTC), time.monotonic()
        run_id = f"{self._started:%Y%m%dT%H%M%SZ}-{secrets.token_hex(4)}"
        model, output = job.model.absolute(), storage.absolute(job.output)
        self._orders = WorkerConfig(run_id, model, output, _settings(job), job.limits)
        self._tally = RunStats()
        self._failures: dict[str, Failure] = {}

    def run(self) -> RunRecord:
        job, orders = self._job, self._orders
        if not any(name.endswith(".parquet") for name in own_files(orders.output)):
            _preview(job, orders.settings)  # so that a mistyped command leaves no folder behind
        # Listing only once the lease is ours means that no other run knows a newer store than we do.
        with Lease(storage.join(orders.output, STATE)) as lease:
            output, store = Output(orders.output, orders.settings), _list(job)
            publisher = Publisher(output, lease, orders.run_id)
            publisher.recover(store.files)
            plan = make_plan(store, output)
            if job.prune:  # before tagging, so that a renamed file's documents are never there twice
                publisher.remove_rows(plan.removed)
            self._tag_all(plan, output, publisher)
            record = self._record(plan, output, publisher)
            publisher.finish(record)
        return record

    def _tag_all(self, plan: Plan, output: Output, publisher: Publisher) -> None:
        """Tag what is pending; then, afresh, the files that changed meanwhile or met a failing store."""
        pending = plan.pending
        for round_number in range(1, _ROUNDS + 1):
            if not pending:
                return
            shards = make_shards(pending, self._orders.settings.document_options(), self._job.limits)
            prefix = f"shard-{self._orders.run_id}-{round_number}"
            self._tag([Task(f"{prefix}-{n}", shard) for n, shard in enumerate(shards)], publisher)
            again = {uri for uri, failure in self._failures.items() if failure.is_retryable}
            if not again or round_number == _ROUNDS:
                return
            logger.info("Trying again: %s", self._failures[min(again)].reason)
            self._failures = {uri: failure for uri, failure in self._failures.items() if uri not in again}
            left = make_plan(_list(self._job), output).pending
            pending = {uri: pieces for uri, pieces in left.items() if uri in again}

    def _tag(self, tasks: list[Task], publisher: Publisher) -> None:
        total = sum(task.shard.size for task in tasks)
        with (
            closing(self._engine(self._orders, tasks)) as reports,
            tqdm(desc="annotate", total=total, unit="B", unit_scale=True, leave=False, disable=None) as bar,
        ):
            done, last_message = 0, time.monotonic()
            for report in reports:
                if report.error:
                    raise JobError(f"{report.error}; when that is mended, the same command finishes the job")
                self._failures |= report.failures
                for name, tally in report.staged.items():
                    if publisher.publish(name):
                        self._tally += tally
                done += report.size
                bar.set_postfix_str(f"{self._tally.documents:,} documents", refresh=False)
                bar.update(report.size)
                if bar.disable and time.monotonic() - last_message > 30:  # a job's log, not a terminal
                    logger.info("%d%% done, %s documents", 100 * done // total, f"{self._tally.documents:,}")
                    last_message = time.monotonic()

    def _record(self, plan: Plan, output: Output, publisher: Publisher) -> RunRecord:
        job, tally = self._job, self._tally
        warnings = list(plan.warnings(job.prune))
        if tally.documents:
            warnings += tally.profile.warnings(expected=job.model.training_profile())
        records = tally.documents + tally.rejected
        allowed = job.max_rejected * (records if isinstance(job.max_rejected, float) else 1)
        if tally.rejected > allowed:
            warnings.append(f"{tally.rejected:,} of {records:,} records were rejected, over --max-rejected")
        added, removed = publisher.changes()
        seconds = time.monotonic() - self._began
        rows = sum(part.documents for part in output.parts.values())
        return RunRecord(
            format_version=FORMAT_VERSION,
            run_id=self._orders.run_id,
            started=self._started.isoformat(timespec="milliseconds"),
            seconds=round(seconds, 2),
            inputs=[storage.absolute(location) for location in job.inputs],
            output=output.folder,
            settings=output.settings,
            files=plan.counts(),
            failed_files={uri: failure.reason for uri, failure in sorted(self._failures.items())},
            pruned=job.prune,
            documents_tagged=tally.documents,
            documents_skipped=max(0, rows - tally.documents),  # a file that changed was tagged twice
            documents_rejected=tally.rejected,
            tokens=tally.profile.tokens,
            tokens_per_second=round(tally.profile.tokens / seconds),
            entities=tally.entities,
            parts_added=added,
            parts_removed=removed,
            warnings=warnings,
            exit_status=3 if self._failures or tally.rejected > allowed else 0,
        )
