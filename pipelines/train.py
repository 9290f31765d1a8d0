"""Training on Ray Train. Workers read their own parts of the corpus, and resume from our own checkpoint."""

import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import ray
from ray.train import FailureConfig, RunConfig, ScalingConfig, TrainingFailedError
from ray.train.torch import TorchTrainer, get_device
from ray.util.queue import Queue
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ner_core.errors import InputError, JobError
from ner_core.model.manifest import Epoch
from ner_core.training.run import TrainingRun
from tagmill.pipelines import cluster
from tagmill.pipelines.logs import engine_log

_MAX_RESTARTS = 3
_SECONDS_BETWEEN_REPORTS = 0.5


def train(run: TrainingRun, gpu: bool, report: Callable[[int | Epoch], None]) -> None:
    """Bring the run's checkpoint to its end. `report` is told the steps done, and each finished epoch."""
    with engine_log("train") as log, cluster.connect(), tempfile.TemporaryDirectory() as ray_state:
        cluster.require(run.workers, gpu)
        cluster.check_reachable([run.corpus.uri], [run.output])
        with _relay(report) as (queue, refusals):
            trainer = TorchTrainer(
                _work,
                train_loop_config={"run": ray.put(run), "queue": queue},
                scaling_config=ScalingConfig(
                    num_workers=run.workers, use_gpu=gpu, resources_per_worker={"CPU": 1, "GPU": int(gpu)}
                ),
                # Under a name that it has seen, Ray would return that run's result and train nothing.
                run_config=RunConfig(
                    name=f"tagmill-{uuid.uuid4().hex}",
                    storage_path=ray_state,
                    failure_config=FailureConfig(max_failures=_MAX_RESTARTS),
                ),
            )
            try:
                trainer.fit()
            except (TrainingFailedError, ray.exceptions.RayError) as error:
                with log.open("a", encoding="utf-8") as file:
                    print(error, file=file)
                failure = JobError(f"training kept failing, for the cause in {log}; the same command resumes")
            else:
                return
        raise refusals[0] if refusals else failure


def _work(arguments: dict[str, Any]) -> None:
    from ner_core.training.loop import TrainingLoop

    queue, last_report = arguments["queue"], 0.0

    def report(event: int | Epoch) -> None:
        nonlocal last_report
        if isinstance(event, Epoch) or time.monotonic() - last_report > _SECONDS_BETWEEN_REPORTS:
            queue.put(event)
            last_report = time.monotonic()

    try:
        TrainingLoop(ray.get(arguments["run"]), str(get_device()), report).train()
    except InputError as error:
        queue.put(error)
        raise


@contextmanager
def _relay(report: Callable[[int | Epoch], None]) -> Iterator[tuple[Queue, list[InputError]]]:
    """Carries the workers' news to the driver, whose main thread waits in `fit`."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    queue = Queue(actor_options={"num_cpus": 0, "scheduling_strategy": here})
    refusals: list[InputError] = []

    def listen() -> None:
        for event in iter(queue.get, None):
            (refusals.append if isinstance(event, InputError) else report)(event)

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    try:
        yield queue, refusals
    finally:
        queue.put(None)
        listener.join()
        queue.shutdown()
