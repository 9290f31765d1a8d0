"""The Ray Data job: a pool of tagger actors, mapped over the shards that are left to do."""

import logging
from collections.abc import Generator, Sequence
from typing import Any

import msgspec
import pyarrow as pa
import ray
import ray.data
from threadpoolctl import threadpool_limits

from ner_core.annotation.tasks import Task, TaskResult, WorkerConfig
from ner_core.annotation.worker import Worker
from ner_core.errors import JobError
from tagmill.pipelines import cluster, cluster_checks
from tagmill.pipelines.logs import engine_log


class TaggerActor:
    """A Ray actor that loads the model once, and maps a row with a `Task` to one with its `TaskResult`.

    It reads, tags and stages in one step: a separate read stage would starve when actors fill the cores.
    """

    def __init__(self, config: WorkerConfig, gpu: bool) -> None:
        self._worker = Worker(config, "cuda" if gpu else "cpu")
        threadpool_limits(1)
        pa.set_cpu_count(1)

    def __call__(self, row: dict[str, str]) -> dict[str, str]:
        result = self._worker.run(msgspec.json.decode(row["task"], type=Task))
        return {"result": msgspec.json.encode(result).decode()}


def tag_on_ray(
    config: WorkerConfig, tasks: list[Task], inputs: Sequence[str], workers: int | None, gpu: bool
) -> Generator[TaskResult, None, None]:
    """Yield each task's result. With no number of `workers`, take the whole cluster and grow with it."""
    with engine_log("annotate") as log, cluster.connect():
        try:
            cluster_checks.require_workers(workers or 1, gpu)
            cluster_checks.check_reachable([*config.model.locations(), *inputs], [config.output])
            results = _dataset(tasks).map(
                TaggerActor,
                fn_constructor_args=(config, gpu),
                compute=_actor_pool(len(tasks), workers, gpu),
                num_cpus=1,
                num_gpus=int(gpu),
            )
            for batch in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                for result in batch["result"].to_pylist():
                    yield msgspec.json.decode(result, type=TaskResult)
        except (ray.exceptions.RayError, ConnectionError) as error:
            logging.getLogger("ray").exception("The job failed")
            raise JobError(
                f"Ray failed ({type(error).__name__}); see {log}. The same command finishes the job"
            ) from error


def _dataset(tasks: list[Task]) -> Any:
    """A dataset with one task, as JSON, in each block."""
    rows = [{"task": msgspec.json.encode(task).decode()} for task in tasks]
    dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
    context = dataset.context
    context.enable_progress_bars = False
    context.execution_no_progress_timeout_s = -1  # one large compressed file reports only at its end
    context.max_consecutive_actor_init_deaths = 5  # a node may be lost while its actors start
    context.autoscaling_config.actor_pool_util_upscaling_threshold = 1.0  # grow when every actor is busy
    return dataset


def _actor_pool(tasks: int, workers: int | None, gpu: bool) -> Any:
    """A pool of `workers` actors, or one that starts at the cluster's size and may grow.

    No task queues at an actor: a shard takes seconds, and should go to whichever actor is free first.
    """
    if workers:
        return ray.data.ActorPoolStrategy(size=min(workers, tasks), max_tasks_in_flight_per_actor=1)
    initial_size = max(1, min(cluster_checks.capacity(gpu), tasks))
    return ray.data.ActorPoolStrategy(
        min_size=1, initial_size=initial_size, max_size=tasks, max_tasks_in_flight_per_actor=1
    )
