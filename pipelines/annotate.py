"""The Ray Data job: a pool of tagger actors, mapped over the shards that are left to do."""

import logging
from collections.abc import Generator, Sequence
from typing import Any

import msgspec
import pyarrow as pa
import ray
import ray.data
from threadpoolctl import threadpool_limits

from ner_core.annotation.worker import Task, TaskResult, WorkerConfig, run_task
from ner_core.errors import JobError
from tagmill.pipelines import cluster
from tagmill.pipelines.logs import engine_log


class TaggerActor:
    """Reads, tags and stages in one step: a read stage of its own would starve when actors fill the cores."""

    def __init__(self, orders: WorkerConfig, gpu: bool) -> None:
        self._orders, self._error = orders, None
        try:
            self._predictor = orders.model.load("cuda" if gpu else "cpu")
            if self._predictor.identity != orders.settings.model:
                self._error = f"{orders.model.name}: the model was replaced during the run"
        except Exception as error:  # reported as one message, which Ray would wrap in tracebacks
            self._error = f"a worker cannot load the model {orders.model.name}: {error}"
        threadpool_limits(1)
        pa.set_cpu_count(1)

    def __call__(self, row: dict[str, str]) -> dict[str, str]:
        task = msgspec.json.decode(row["task"], type=Task)
        report = (
            TaskResult(0, error=self._error) if self._error else run_task(task, self._orders, self._predictor)
        )
        return {"report": msgspec.json.encode(report).decode()}


def tag_on_ray(
    orders: WorkerConfig, tasks: list[Task], inputs: Sequence[str], workers: int | None, gpu: bool
) -> Generator[TaskResult, None, None]:
    """Yield each task's report. With no number of `workers`, take the whole cluster and grow with it."""
    with engine_log("annotate") as log, cluster.connect():
        try:
            cluster.require(workers or 1, gpu)
            cluster.check_reachable([*orders.model.locations(), *inputs], [orders.output])
            reports = _dataset(tasks).map(
                TaggerActor,
                fn_constructor_args=(orders, gpu),
                compute=_pool(len(tasks), workers, gpu),
                num_cpus=1,
                num_gpus=int(gpu),
            )
            for batch in reports.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                for report in batch["report"].to_pylist():
                    yield msgspec.json.decode(report, type=TaskResult)
        except (ray.exceptions.RayError, ConnectionError) as error:
            logging.getLogger("ray").exception("The job failed")
            raise JobError(
                f"Ray failed ({type(error).__name__}); see {log}. The same command finishes the job"
            ) from error


def _dataset(tasks: list[Task]) -> Any:
    rows = [{"task": msgspec.json.encode(task).decode()} for task in tasks]
    dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
    context = dataset.context
    context.enable_progress_bars = False
    context.execution_no_progress_timeout_s = -1  # one large compressed file reports only at its end
    context.max_consecutive_actor_init_deaths = 5  # a node may be lost while its actors start
    context.autoscaling_config.actor_pool_util_upscaling_threshold = 1.0  # grow when every actor is busy
    return dataset


def _pool(tasks: int, workers: int | None, gpu: bool) -> Any:
    # No queue at the actors: a shard takes seconds, and should go to whichever actor is free first.
    if workers:
        return ray.data.ActorPoolStrategy(size=min(workers, tasks), max_tasks_in_flight_per_actor=1)
    at_first = max(1, min(cluster.capacity(gpu), tasks))
    return ray.data.ActorPoolStrategy(
        min_size=1, initial_size=at_first, max_size=tasks, max_tasks_in_flight_per_actor=1
    )
