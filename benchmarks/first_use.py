"""How long `tagmill tag` takes in a new process: on its first use, later, and in a fresh container."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import measuring
import resources

_ROUNDS = 3
_COMPILE_KERNELS = Path(__file__).parents[1] / "infra/compile_kernels.py"


def tag_seconds(cache: Path | str, shipped: Path | str = "") -> float:
    os.environ.update(NUMBA_CACHE_DIR=str(cache), TAGMILL_KERNELS=str(shipped))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an install has its bytecode
    return measuring.seconds_of("tag", "Ana flew to Lima.")


def installed(folder: Path) -> None:
    tag_seconds(folder / "warm")
    trials = {
        "First use": lambda: tag_seconds(tempfile.mkdtemp(dir=folder)),
        "Later uses": lambda: tag_seconds(folder / "warm"),
    }
    report(measuring.interleaved(trials, _ROUNDS))


def image(folder: Path) -> None:
    """An empty cache beside shipped kernels stands for a fresh container. Building them takes minutes."""
    shipped = folder / "kernels"
    subprocess.run([sys.executable, _COMPILE_KERNELS, shipped], check=True, stdout=subprocess.DEVNULL)
    trials = {"First use, with shipped kernels": lambda: tag_seconds(tempfile.mkdtemp(dir=folder), shipped)}
    report(measuring.interleaved(trials, _ROUNDS))


def report(seconds: dict[str, float]) -> None:
    measuring.print_table(["tagmill tag", "Seconds"], [[use, f"{each:.1f}"] for use, each in seconds.items()])


if __name__ == "__main__":
    resources.run_chosen(__doc__, [installed, image])
