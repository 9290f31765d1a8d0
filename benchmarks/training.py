"""`train`: its speed against spaCy, a worker's memory, and what two workers or a kill do to dev F1."""

import json
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path

import fine_types
import psutil
import resources
from measuring import ask, interleaved, measure, print_table

from ner_core.model import manifest

_TYPES = 18


def speed(folder: Path) -> None:
    sentences = fine_types.as_json(_TYPES)
    tokens = sum(len(words) for words, _ in json.loads(sentences.read_bytes()))
    trials = {
        "Tagmill `default`": partial(ask, "ours", "train", fine_types.corpus(_TYPES)),
        "spaCy, efficiency configuration": partial(ask, "spacy_ner", "train", sentences),
    }
    seconds = interleaved(trials, rounds=3)
    peer = seconds["spaCy, efficiency configuration"]
    rows = [
        [name, f"{round(tokens / each, -2):,.0f}", f"{peer / each:.1f}×"] for name, each in seconds.items()
    ]
    print_table([f"{_TYPES} types, without vectors", "Training tokens per CPU-second", "Ratio"], rows)


def memory(folder: Path) -> None:
    """On copies of one file, so that the vocabulary stays the same."""
    train, dev, _ = resources.labelled_files("conll")
    text, rows = resources.tagmill("convert", train, "--to", "conll"), []
    # Compiling the kernels takes memory, which would otherwise count against the smaller corpus.
    resources.tagmill("train", "--corpus", resources.corpus("conll"), "--output", folder / "m", "--epochs", 1)
    for copies in (5, 50):
        file, corpus = folder / "train.conll", folder / f"corpus-{copies}"
        file.write_text(text * copies)
        resources.tagmill("build-vocab", "--train", file, "--dev", dev, "--output", corpus)
        tokens = json.loads((corpus / "manifest.json").read_bytes())["splits"]["train"]["tokens"]
        options = ["--corpus", corpus, "--output", folder / f"model-{copies}", "--epochs", 1]
        usage = measure("train", *options, worker="RayTrainWorker")
        rows.append([f"{tokens:,}", f"{usage.private_bytes / 1e6:.0f} MB"])
    print_table(["Training tokens", "The worker's peak private memory"], rows)


def recovery(folder: Path) -> None:
    training = ["train", "--corpus", resources.corpus("conll"), "--vectors", resources.english_vectors()]
    resources.tagmill(*training, "--output", folder / "two", "--workers", 2)

    job = psutil.Popen(resources.command(*training, "--output", folder / "killed"), stderr=subprocess.PIPE)
    next(line for line in job.stderr if line.startswith(b"Epoch 10/"))
    for process in [job, *job.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    resources.tagmill(*training, "--output", folder / "killed")

    models = {
        "One worker": resources.model("conll"),
        "Two workers": folder / "two",
        "One worker, killed and resumed": folder / "killed",
    }
    manifests = {name: manifest.read(model) for name, model in models.items()}
    rows = [[name, f"{each.metrics.dev['f1']:.2f}", each.identity[:8]] for name, each in manifests.items()]
    print_table(["CoNLL-2003", "Dev F1", "Identity"], rows)


if __name__ == "__main__":
    resources.run_chosen(__doc__, [speed, memory, recovery])
