"""Measuring other processes: contestants in turn on one core, and whole jobs with their memory."""

import contextlib
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import resources

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_PEER_PACKAGES = ["spacy>=3.8,<3.9", "spacy-pkuseg", "click", "python-crfsuite", "pysbd", "matplotlib"]


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    private_bytes: int  # at its peak
    allocated_bytes: int  # the same without mapped files, such as libraries, which workers share


def peers_python() -> str:
    """The peers live in an environment of their own, made on first use."""
    folder = resources.WORK / "peers"
    python = str(folder / "bin/python")
    installed = folder / "installed"
    if not installed.exists() or installed.read_text().split() != _PEER_PACKAGES:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_PEER_PACKAGES], check=True)
        installed.write_text(" ".join(_PEER_PACKAGES))
    return python


def on_one_core(command: list[str]) -> list[str]:
    return ["taskset", "-c", str(max(os.sched_getaffinity(0))), *command]


def ask(contestant: str, task: str, *words: object, checkout: Path = resources.ROOT) -> Any:
    """Run a function of `contestants/` in a new process on one core, and return its result."""
    python = sys.executable if contestant in ("ours", "stages", "annotating") else peers_python()
    call = f"import json, sys, {contestant}; print(json.dumps({contestant}.{task}(*sys.argv[1:])))"
    done = subprocess.run(
        on_one_core([python, "-c", call, *map(str, words)]),
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": str(resources.ROOT / "benchmarks/contestants")},
        cwd=checkout,  # which comes first on Python's path
        check=True,
        stdout=subprocess.PIPE,
    )
    return json.loads(done.stdout.splitlines()[-1])


def interleaved(trials: dict[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """The median of each trial. They take turns, so that a slow spell of the machine hits them all."""
    results = [{name: trial() for name, trial in trials.items()} for _ in range(rounds)]
    return {name: statistics.median(result[name] for result in results) for name in trials}


def measure(*words: object, worker: str | None = None) -> Usage:
    """Run a command of ours. Memory is that of all its processes, or of the largest with `worker`'s title."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    job, peaks = psutil.Popen(resources.command(*words), stdout=subprocess.DEVNULL), [0, 0]
    while job.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [job, *job.children(recursive=True)]
            chosen = [each for each in family if not worker or worker in " ".join(each.cmdline())]
            infos = [each.memory_full_info() for each in chosen]
            for kind, sizes in enumerate(([i.uss for i in infos], [i.rss - i.shared for i in infos])):
                peaks[kind] = max(peaks[kind], max(sizes, default=0) if worker else sum(sizes))
        time.sleep(0.25)
    if job.returncode:
        sys.exit(job.returncode)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Usage(time.perf_counter() - began, cpu_seconds, *peaks)


def seconds_of(*words: object) -> float:
    began = time.perf_counter()
    resources.tagmill(*words)
    return time.perf_counter() - began


def print_table(header: list[str], rows: list[list[object]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)
