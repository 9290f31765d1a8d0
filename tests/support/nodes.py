"""Clusters of a test's own: a head from `ray start`, and nodes that can be taken away."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.engines import free_port

CHECKOUT = Path(__file__).parents[2]

_STORE_BYTES = 200_000_000
_HEAD_ID = "f" * 51 + "00000"  # what the local node provider expects
# `ray start --address` refuses to stay on loopback, so this joins as `ray.cluster_utils` does.
_JOIN = f"""
import signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams

resources = dict(num_cpus=1, num_gpus=0, object_store_memory={_STORE_BYTES})
ports = dict(min_worker_port=0, max_worker_port=0, dashboard_agent_listen_port=0)
node = Node(RayParams(gcs_address=sys.argv[1], node_ip_address="127.0.0.1", **resources, **ports))
print("This node will now block")
signal.pause()
"""


def wait_until(condition, what, seconds=180):
    """The limit only turns a hang into a failure."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)


def kill_with_children(process):
    family = []
    with suppress(psutil.NoSuchProcess):
        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


class Cluster:
    def __init__(self):
        self._home = Path(tempfile.mkdtemp(prefix="ray-"))  # short, since it will hold sockets
        (self._home / "ray_bootstrap_config.yaml").write_text("{}")  # or Ray asks which cloud it is on
        self.address, self.dashboard = f"127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
        self.environment = {name: value for name, value in os.environ.items() if name != "RAY_ADDRESS"} | {
            "HOME": str(self._home),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_worker_niceness": "0",
            "RAY_health_check_period_ms": "500",  # so that a lost node is missed in seconds
        }
        self._nodes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for node in self._nodes[::-1]:
            if node.poll() is None:
                kill_with_children(node)
        shutil.rmtree(self._home, ignore_errors=True)

    def start_head(self, cpus, *options, dashboard=False):
        gcs_port, dashboard_port = (url.rpartition(":")[2] for url in (self.address, self.dashboard))
        command = f"""
            ray start --head --block --num-cpus={cpus} --num-gpus=0 --object-store-memory={_STORE_BYTES}
            --port={gcs_port} --dashboard-port={dashboard_port} --include-dashboard={dashboard}
            --dashboard-agent-listen-port={free_port()} --ray-client-server-port={free_port()}
            --min-worker-port=0 --max-worker-port=0 --temp-dir={self._home}
        """
        return self._start(*command.split(), *options)

    def start_autoscaling_head(self, version):
        """A head with no CPU, and Ray's autoscaler, whose machines are processes on this one."""
        worker = {"CPU": 1, "object_store_memory": _STORE_BYTES}
        config = {
            "cluster_name": "test",
            "max_workers": 2,
            "provider": {
                "type": "external",  # by its own name, it needs a file that Ray's wheel lacks
                "module": "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider",
                "gcs_address": self.address,
                "use_node_id_as_ip": True,
                "disable_node_updaters": True,
                "disable_launch_config_check": True,
            },
            "head_node_type": "ray.head.default",
            "available_node_types": {
                "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
                "worker": {"resources": worker, "node_config": {}, "min_workers": 0, "max_workers": 2},
            },
            "idle_timeout_minutes": 5,
            "upscaling_speed": 1,
            "auth": {},
            "file_mounts": {},
            "cluster_synced_files": [],
            "initialization_commands": [],
            **{f"{kind}setup_commands": [] for kind in ("", "head_", "worker_")},
            **{f"{kind}_start_ray_commands": [] for kind in ("head", "worker")},
        }
        (self._home / "cluster.yaml").write_text(json.dumps(config))
        self.environment |= {"RAY_FAKE_CLUSTER": "1", "RAY_enable_autoscaler_v2": str(int(version == 2))}
        self.environment |= dict.fromkeys(
            ["RAY_CLOUD_INSTANCE_ID", "RAY_OVERRIDE_NODE_ID_FOR_TESTING"], _HEAD_ID
        )
        return self.start_head(0, f"--autoscaling-config={self._home}/cluster.yaml")

    def start_node(self):
        """One more node, of one CPU."""
        return self._start(sys.executable, "-c", _JOIN, self.address)

    def _start(self, *command):
        log = self._home / f"node-{len(self._nodes)}.log"
        with log.open("w") as file:
            environment = self.environment | {"PYTHONUNBUFFERED": "1"}
            node = subprocess.Popen(command, env=environment, cwd=self._home, stdout=file, stderr=file)
        self._nodes.append(node)
        wait_until(lambda: node.poll() is not None or "will now block" in log.read_text(), "the node is up")
        assert node.poll() is None, log.read_text()
        return node

    def start_job(self, *words, cwd=None):
        """A `tagmill` command that joins by `RAY_ADDRESS`."""
        return subprocess.Popen(
            ["tagmill", *map(str, words)],
            env=self.environment | {"RAY_ADDRESS": self.address},
            cwd=cwd,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, job):
        output, errors = job.communicate()
        return subprocess.CompletedProcess(job.args, job.returncode, output, errors)

    def run(self, *words, cwd=None):
        return self.finish(self.start_job(*words, cwd=cwd))

    def ray_job(self, action, *words):
        command = ["ray", "job", action, "--address", self.dashboard, *map(str, words)]
        return subprocess.run(
            command,
            env=self.environment,
            cwd=CHECKOUT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
