"""Three roads from the 100 or 200 labelled sentences of each CrossNER field to a model, scored on test.

python benchmarks/few_labels.py [--roads init transformer distilled] [--fields ai music politics]
"""

import argparse
import json
import statistics
from pathlib import Path

import resources
from measuring import print_table

BASE = "hf:FacebookAI/roberta-base"
SEEDS = [0, 1, 2]


def init(field: str) -> list[Path]:
    return [resources.model(field, "init", seed, "builtin:en") for seed in SEEDS]


def transformer(field: str) -> list[Path]:
    return [resources.trained(field, "transformer", "--preset", "transformer", "--base", BASE)]


def distilled(field: str) -> list[Path]:
    """The transformer teaches on dev's text. The students never see dev's labels."""
    train, dev, _ = resources.labelled_files(field)
    store = resources.WORK / f"{field}-dev-text.jsonl"
    records = map(json.loads, resources.tagmill("convert", dev, "--to", "jsonl").splitlines())
    store.write_text("".join(json.dumps({"text": " ".join(record["tokens"])}) + "\n" for record in records))
    [teacher] = transformer(field)
    options = ["--teacher", teacher, "--input", store, "--init", "builtin:en"]
    options += ["--work", resources.WORK / f"{field}-distil"]  # so that the teacher labels once
    options += ["--train", train, "--dev", train]  # or a tenth of the labels would be held out
    students = [resources.WORK / "models" / f"{field}-distilled-{seed}" for seed in SEEDS]
    for seed, student in zip(SEEDS, students, strict=True):
        if not (student / "model.json").exists():
            resources.tagmill("distil", *options, "--seed", seed, "--output", student)
    return students


ROADS = {road.__name__: road for road in (init, transformer, distilled)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--roads", nargs="+", choices=ROADS, default=list(ROADS))
    parser.add_argument("--fields", nargs="+", default=["ai", "music", "politics"])
    arguments = parser.parse_args()
    print(resources.processor(), end="\n\n")
    rows: list[list[object]] = []
    for road in arguments.roads:
        models = {field: ROADS[road](field) for field in arguments.fields}
        scores = [
            statistics.mean(resources.f1_on_test(each, field) for each in models[field]) for field in models
        ]
        minutes = max(resources.cpu_minutes(each) for field in models for each in models[field])
        rows.append([road, *(f"{value:.1f}" for value in [*scores, statistics.mean(scores), minutes])])
    print_table(["Road", *arguments.fields, "Mean", "CPU-minutes, at most"], rows)


if __name__ == "__main__":
    main()
