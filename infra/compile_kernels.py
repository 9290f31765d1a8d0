"""Compile the kernels for every CPU level of this machine's architecture, for an image to ship.

    python infra/compile_kernels.py /opt/kernels

A small run of each job shows which kernels are called, and with what types. Those are then compiled for the
other levels without being run, so this machine need not support them. Set `TAGMILL_KERNELS` to the folder.
"""

import argparse
import contextlib
import logging
import multiprocessing
import os
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module, resources
from pathlib import Path
from typing import Any

from ner_core.kernels.cpu_levels import PLAIN, CpuLevel, levels
from ner_core.model.names import builtin_folder

Signatures = dict[tuple[str, str], list[Any]]  # by a kernel's module and name

_SAMPLE = Path(str(resources.files("tagmill.jobs") / "demo_data"))
_PRESETS = ("default", "lample", "idcnn")  # between them, they have every encoder of words and of letters
_TEXTS = ["Ana Ruiz flew to Lima. Ruiz left on Monday.", "Zoë's café in 北京 opens at 9:30.", ""]


def run_every_job() -> None:
    """Tag with the ready models, then train each kind of network and tag with it."""
    with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
        _use_at_each_precision(builtin_folder("en"))
        for name in ("multi", "cjk"):
            _use_at_each_precision(builtin_folder(name))
        _run("build-vocab", "--train", _SAMPLE / "labelled.jsonl", "--output", "corpus")
        for preset in _PRESETS:
            _run("train", "--corpus", "corpus", "--output", preset, "--preset", preset, "--epochs", 1)
            if preset == "default":  # the others have no int8 form
                _use_at_each_precision(preset)
            else:
                _use(preset)


def _use_at_each_precision(folder: str) -> None:
    from ner_core.model.model import Model

    model = Model.load(folder)
    for int8 in (False, True):
        model.int8 = int8
        copy = tempfile.mkdtemp(dir=".")
        model.save(copy)
        _use(copy)


def _use(model: str) -> None:
    """Use a model in each way that reaches kernels."""
    import pyarrow as pa

    from tagmill import Tagger

    tagger = Tagger.load(model, rules="builtin:email")
    tagger.tag(_TEXTS)
    tagger.tag(["Ana"])
    tagger.tag_arrow(pa.array(_TEXTS))
    tagger.tag_tokens([["Ana", "flew", "to", "Lima"]])
    documents = _SAMPLE / "documents.jsonl"
    _run("annotate", "--model", model, "--input", documents, "--output", tempfile.mkdtemp(dir="."))
    _run("evaluate", "--model", model, "--input", _SAMPLE / "labelled.jsonl")
    _run(
        "suggest",
        "--model",
        model,
        "--input",
        documents,
        "--count",
        2,
        "--to",
        "doccano",
        "--output",
        "picked",
    )
    os.remove("picked")


def _run(*words: object) -> None:
    from tagmill.jobs import cli

    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        if cli.run([str(word) for word in words]):
            raise SystemExit(f"`tagmill {words[0]}` failed, so no kernels were written")


def compile_kernels(folder: Path, workload: Callable[[], None] = run_every_job) -> None:
    """Write into `folder` the kernels that `workload` calls, compiled for each level."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as cache:
        signatures = _in_process_for(PLAIN, cache, _record, workload)
        for level in levels():  # in turn, since they share each kernel's index file
            _in_process_for(level, cache, _compile, signatures)
            print(f"{level.name}: {len(signatures)} kernels", flush=True)
        for file in Path(cache).rglob("*.nb[ic]"):
            shutil.copy(file, folder)


def _in_process_for(level: CpuLevel, cache: str, function: Callable[[Any], Any], argument: Any) -> Any:
    """Call a function in a new process, since Numba fixes its target once."""
    os.environ.pop("TAGMILL_KERNELS", None)
    os.environ.pop("RAY_ADDRESS", None)
    os.environ.update(
        NUMBA_CPU_NAME=level.cpu, NUMBA_CPU_FEATURES=level.feature_string, NUMBA_CACHE_DIR=cache
    )
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _silence_warnings) as pool:
        return pool.submit(function, argument).result()


def _silence_warnings() -> None:
    """They would be about the sample and its scores, which do not matter here."""
    logging.disable(logging.WARNING)


def _record(workload: Callable[[], None]) -> Signatures:
    from ner_core.kernels.compiler import KERNELS

    workload()
    return {(each.__module__, each.__name__): each.signatures for each in KERNELS if each.signatures}


def _compile(signatures: Signatures) -> None:
    from ner_core.kernels.compiler import KERNELS

    for module, _ in signatures:
        import_module(module)
    for kernel in KERNELS:
        for signature in signatures.get((kernel.__module__, kernel.__name__), ()):
            kernel.compile(signature)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="where to write the compiled kernels")
    compile_kernels(parser.parse_args().folder)
