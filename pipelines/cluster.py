"""Getting a Ray cluster, and checking that it can run a job before the job hangs on it."""

import json
import logging
import os
import re
import secrets
import socket
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ner_core import storage
from ner_core.errors import InputError, JobError
from ner_core.storage import Location

logger = logging.getLogger(__name__)

_PRIVATE_CLUSTER_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # listen on loopback, on Linux too
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_worker_niceness": "0",  # at Ray's default of 15, workers starve on a busy machine
}
_SECONDS_FOR_HEAD_TO_ANSWER = 20
_SECONDS_FOR_AUTOSCALER_TO_REACT = 20


@contextmanager
def connect() -> Iterator[None]:
    """Join the cluster that this job was submitted to, or `RAY_ADDRESS`, or else run a private one."""
    if ray.is_initialized():
        yield
        return
    # Ray prints what its workers say to our standard output, which is for results.
    with patch("ray._private.worker.print_worker_logs", _log_worker_lines):
        try:
            if address := os.environ.get("RAY_ADDRESS"):  # `ray job submit` sets it too
                _join(address)
            else:
                _start_private_cluster()
            yield
        finally:
            ray.shutdown(wait_for_processes=True)


def _log_worker_lines(batch: dict[str, Any], *_: object) -> None:
    for line in batch["lines"]:
        logging.getLogger("ray.workers").info("(%s) %s", batch.get("pid"), line)


def _join(address: str) -> None:
    if address.startswith(("http://", "https://")):
        raise InputError(
            f"RAY_ADDRESS={address} is a dashboard's address; run this command through `ray job submit`, "
            "or set RAY_ADDRESS to the head's HOST:PORT"
        )
    try:
        # Ray would knock for a quarter of an hour at a head that is not there.
        if head := re.fullmatch(r"([\w.-]+):(\d+)", address):
            socket.create_connection((head[1], int(head[2])), _SECONDS_FOR_HEAD_TO_ANSWER).close()
        ray.init(address=address)
    except (OSError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise JobError(
            f"cannot join the Ray cluster at RAY_ADDRESS={address}: {error}; "
            "unset RAY_ADDRESS to run on this machine alone"
        ) from error


def _start_private_cluster() -> None:
    # Without a token in the environment, Ray would write one into the user's home folder.
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    with (
        patch.dict(os.environ, _PRIVATE_CLUSTER_ENVIRONMENT),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),  # read when Ray was imported
        # With no dashboard, all that this process does is ask the cloud metadata addresses where it is,
        # for usage statistics, even when they are off. No option of Ray's leaves it out.
        patch("ray._private.node.Node.start_api_server"),
        patch("ray._private.node.Node.start_monitor"),  # an autoscaler with nothing to scale
    ):
        ray.init(address="local", include_dashboard=False)


def capacity(gpu: bool) -> int:
    """How many workers the cluster's present nodes hold. A worker takes a core, and a GPU if asked."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return sum(int(min(node.get(kind, 0) for kind in _worker_resources(gpu))) for node in nodes)


def _worker_resources(gpu: bool) -> dict[str, int]:
    return {"CPU": 1, "GPU": 1} if gpu else {"CPU": 1}


def require(workers: int, gpu: bool) -> None:
    """Return once the cluster is big enough for `workers`. Refuse if it is not, and is not growing."""
    if capacity(gpu) >= workers:
        return
    wanted = f"{workers} {'GPU' if gpu else 'CPU'} worker{'s' if workers > 1 else ''}"
    is_private = ray._private.worker._global_node is not None and ray._private.worker._global_node.head
    if not is_private:
        _wait_while_growing(workers, gpu, wanted)
    if (room := capacity(gpu)) < workers:
        remedy = "leave out --gpu" if gpu and not room else "lower --workers" if room else "add a node"
        raise InputError(
            f"this job needs {wanted}, but {'this machine' if is_private else 'the cluster'} has room for "
            f"{room}; {remedy}, or use a larger cluster"
        )


def _wait_while_growing(workers: int, gpu: bool, wanted: str) -> None:
    # Ray does not tell a driver whether it autoscales, or how far. So ask for room, and see what happens.
    demand = ray.util.placement_group([_worker_resources(gpu)] * workers)
    logger.info("The cluster has no room for %s; waiting to see whether it grows", wanted)
    last_growth = last_message = time.monotonic()
    try:
        while capacity(gpu) < workers and time.monotonic() - last_growth < _SECONDS_FOR_AUTOSCALER_TO_REACT:
            if _nodes_are_starting():
                last_growth = time.monotonic()
                if last_growth - last_message > 30:
                    logger.info("Nodes are starting; there is room for %d of %s", capacity(gpu), wanted)
                    last_message = last_growth
            time.sleep(0.5)
    finally:
        ray.util.remove_placement_group(demand)


def _nodes_are_starting() -> bool:
    from ray.autoscaler.v2.sdk import get_cluster_status
    from ray.autoscaler.v2.utils import is_autoscaler_v2
    from ray.experimental.internal_kv import _internal_kv_get

    if is_autoscaler_v2():
        status = get_cluster_status(ray.get_runtime_context().gcs_address)
        return bool(status.pending_launches or status.pending_nodes)
    status = json.loads(_internal_kv_get(ray._private.ray_constants.DEBUG_AUTOSCALING_STATUS) or "{}")
    report = status.get("autoscaler_report") or {}
    return bool(report.get("pending_launches") or report.get("pending_nodes"))


def check_reachable(inputs: Iterable[Location], outputs: Iterable[Location]) -> None:
    """Refuse local paths that some node cannot see, and outputs that would vanish with a submitted job."""
    for location in filter(storage.is_local, inputs):
        path = storage.absolute(location)
        _check_visible(location, path if os.path.exists(path) else re.sub(r"/[^/]*[*?[].*", "/", path))
    for location in filter(storage.is_local, outputs):
        output = Path(storage.absolute(location))
        if _runs_in_temporary_copy() and output.resolve().is_relative_to(Path.cwd()):
            raise InputError(
                f"{location}: this is inside the job's temporary copy of --working-dir, and would vanish "
                "with it; give an absolute path or a URI (s3://, gs://)"
            )
        if _other_nodes():
            # Every node has its own /tmp: only a fresh file proves that a folder is shared.
            folder = next(folder for folder in (output, *output.parents) if folder.is_dir())
            with tempfile.NamedTemporaryFile(dir=folder, prefix=".tagmill-probe-") as probe:
                _check_visible(location, probe.name)


def _runs_in_temporary_copy() -> bool:
    job = json.loads(os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}"))
    return bool(job.get("runtime_env", {}).get("working_dir"))


def _other_nodes() -> list[dict[str, Any]]:
    here = ray.get_runtime_context().get_node_id()
    return [n for n in ray.nodes() if n["Alive"] and n["NodeID"] != here and n["Resources"].get("CPU")]


def _check_visible(location: Location, path: str) -> None:
    look = ray.remote(num_cpus=0)(lambda: os.path.exists(path))
    nodes = _other_nodes()
    # Soft, so that a node which leaves just now does not fail the job.
    places = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=True) for node in nodes]
    answers = ray.get([look.options(scheduling_strategy=place).remote() for place in places])
    for node, is_visible in zip(nodes, answers, strict=True):
        if not is_visible:
            raise InputError(
                f"{location}: the cluster's node {node['NodeManagerAddress']} cannot see this local path; "
                "use a URI (s3://, gs://), or a folder that every node mounts"
            )
