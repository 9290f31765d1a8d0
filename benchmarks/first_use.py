"""How long `tagmill tag` takes in a new process on one core: on its first use on a machine, and later."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import resources
from measuring import interleaved, on_one_core, print_table

_COMPILE_KERNELS = resources.ROOT / "infra/compile_kernels.py"
_SENTENCE = "Ana flew to Lima."
_PAGE = "Ana Ruiz flew from Madrid to Lima on Monday, and met the board of Acme Mining. " * 40


def tag_seconds(text: str, checkout: Path, cache: Path | str, shipped: Path | str = "") -> float:
    variables = os.environ | {"NUMBA_CACHE_DIR": str(cache), "TAGMILL_KERNELS": str(shipped)}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # an install has its bytecode
    command = on_one_core(resources.command("tag", text))
    began = time.perf_counter()
    subprocess.run(command, cwd=checkout, env=variables, check=True, capture_output=True)
    return time.perf_counter() - began


def first_and_later(text: str, checkout: Path, folder: Path) -> dict[str, Callable[[], float]]:
    """Two trials, to run in turn. The second has the cache that the first leaves."""
    caches = []

    def first() -> float:
        caches.append(tempfile.mkdtemp(dir=folder))
        return tag_seconds(text, checkout, caches[-1])

    return {"first use": first, "later": lambda: tag_seconds(text, checkout, caches[-1])}


def installed(folder: Path, other: Path | None, rounds: int) -> None:
    checkouts = [resources.ROOT, *filter(None, [other])]
    rows = []
    for name, text in {"A sentence": _SENTENCE, "A page": _PAGE}.items():
        trials = {
            f"{use} {side}": trial
            for side, checkout in enumerate(checkouts)
            for use, trial in first_and_later(text, checkout, folder).items()
        }
        seconds = interleaved(trials, rounds)
        for use in ("first use", "later"):
            ours, *theirs = (seconds[f"{use} {side}"] for side in range(len(checkouts)))
            ratios = [f"{ours / each:.2f} of {each:.2f} s" for each in theirs]
            rows.append([f"{name}, {use}", f"{ours:.2f}", *ratios])
    print_table(["tagmill tag", "Seconds", "Against the other version"][: 1 + len(checkouts)], rows)


def image(folder: Path, rounds: int) -> None:
    """An empty cache beside shipped kernels stands for a fresh container."""
    shipped = folder / "kernels"
    subprocess.run([sys.executable, _COMPILE_KERNELS, shipped], check=True, stdout=subprocess.DEVNULL)
    run = partial(tag_seconds, _PAGE, resources.ROOT, shipped=shipped)
    seconds = interleaved({"A page, with shipped kernels": lambda: run(tempfile.mkdtemp(dir=folder))}, rounds)
    print_table(["tagmill tag", "Seconds"], [[use, f"{each:.2f}"] for use, each in seconds.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, nargs="?", help="a folder with another version's source")
    parser.add_argument("--image", action="store_true", help="also with shipped kernels, which takes minutes")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.checkout and not (options.checkout / "ner_core").is_dir():
        parser.error(f"{options.checkout} holds no ner_core/")
    print(f"{resources.processor()}, median of {options.rounds}\n")
    with tempfile.TemporaryDirectory() as folder:
        installed(Path(folder), options.checkout, options.rounds)
        if options.image:
            image(Path(folder), options.rounds)


if __name__ == "__main__":
    main()
