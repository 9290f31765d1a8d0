"""Trains each preset on each corpus, and prints its test F1 beside the published one.

python benchmarks/accuracy.py [CORPUS[:PRESET[:VECTORS]]]...
"""

import statistics
import sys

import resources

from ner_core.model import manifest

# Corpus, preset, seeds, vectors, and the published F1.
RUNS = [
    ("conll", "default", [0, 1, 2], "large", "90.94 to 91.21"),
    ("conll", "default", [0], "builtin:en", ""),
    ("conll", "default", [0], "none", ""),
    ("conll", "classic", [0], "large", "91.00"),
    ("conll", "lample", [0], "large", "90.94"),
    ("conll", "idcnn", [0], "large", "90.54"),
    ("conll", "softmax", [0], "large", ""),
    ("resume", "default", [0, 1, 2], "large", "94.41"),
    ("resume", "lample", [0], "large", "93.48"),
    ("resume", "idcnn", [0], "large", "93.48"),
    ("weibo", "default", [0, 1, 2], "large", "56.75"),
    ("wnut", "default", [0, 1, 2], "large", "45.55"),
    ("wnut", "init", [0, 1, 2], "builtin:en", "45.55"),
]


def summarise(values: list[float]) -> str:
    each = ", ".join(f"{value:.2f}" for value in values)
    return f"{statistics.mean(values):.2f} ({each})" if len(values) > 1 else each


def main(wanted: set[str]) -> None:
    print(resources.processor(), end="\n\n")
    print("| Corpus | Preset | Vectors | Seeds | Dev F1 | Test F1 | Published | CPU-minutes |")
    print("| --- " * 8 + "|")
    for corpus, preset, seeds, vectors, published in RUNS:
        if wanted and not wanted & {corpus, f"{corpus}:{preset}", f"{corpus}:{preset}:{vectors}"}:
            continue
        dev, test, minutes = [], [], []
        for seed in seeds:
            model = resources.model(corpus, preset, seed, vectors)
            test.append(resources.f1_on_test(model, corpus))
            dev.append(manifest.read(model).metrics.dev["f1"])
            minutes.append(resources.cpu_minutes(model))
        cells = [corpus, f"`{preset}`", vectors, ", ".join(map(str, seeds))]
        cells += [
            f"{statistics.mean(dev):.2f}",
            summarise(test),
            published,
            f"{statistics.mean(minutes):.1f}",
        ]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(set(sys.argv[1:]))
