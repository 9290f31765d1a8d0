"""`annotate` from files to Parquet: its speed against `Tagger.tag`, a worker's memory, and a quiet night."""

import json
import random
import statistics
from functools import partial
from pathlib import Path

import numpy as np
import resources
from measuring import ask, interleaved, measure, print_table, seconds_of

MODEL = "builtin:auto"
FILE_BYTES = 10_000_000
SECONDS = 25  # that tagging alone is meant to take


def annotating(store: Path, output: Path, workers: int) -> list[object]:
    return ["annotate", "--model", MODEL, "--input", store, "--output", output, "--workers", workers]


def write_shuffled(store: Path, files: int) -> None:
    """Documents of ten paragraphs, drawn from the real ones."""
    chance = random.Random(0)
    paragraphs = [line for text in resources.raw_documents("en") for line in text.split("\n") if line.strip()]
    store.mkdir(exist_ok=True)
    for number in range(files):
        with (store / f"{number}.jsonl").open("w") as file:
            while file.tell() < FILE_BYTES:
                print(json.dumps({"text": "\n\n".join(chance.sample(paragraphs, 10))}), file=file)


def speed(folder: Path) -> None:
    store = folder / "store"
    write_shuffled(store, 1)
    write_shuffled(store, round(SECONDS / ask("ours", "tag_store", MODEL, store)))
    records = []

    def annotate(workers: int) -> float:
        """Seconds from the start of the first task to the end of the last."""
        words = annotating(store, folder / f"output-{len(records)}", workers)
        records.append(json.loads(resources.tagmill(*words, "--json")))
        return records[-1]["tagging_seconds"]

    trials = {
        "`Tagger.tag` in one process": partial(ask, "ours", "tag_store", MODEL, store),
        "`annotate --workers 1`": partial(annotate, 1),
        "`annotate --workers 2`": partial(annotate, 2),
    }
    alone, one, two = seconds = interleaved(trials, rounds=3).values()
    tokens = records[0]["tokens"]
    ratios = ["", f"{alone / one:.2f}× `Tagger.tag`", f"{one / two:.2f}× one worker"]
    speeds = [f"{round(tokens / each, -3):,.0f}" for each in seconds]
    print_table(
        [f"{tokens:,} tokens", "Tokens a second", "Ratio"],
        list(map(list, zip(trials, speeds, ratios, strict=True))),
    )
    start_up = statistics.median(each["seconds"] - each["tagging_seconds"] for each in records)
    print(f"Start-up takes {start_up:.0f} s more.")
    print("Seconds of each run of annotate:", *(each["tagging_seconds"] for each in records), end="\n\n")


def write_new_words(file: Path, size: int) -> None:
    """Documents of 100 random words, so that no word comes twice."""
    chance = np.random.default_rng(0)
    with file.open("wb") as stream:
        while stream.tell() < size:
            letters = chance.integers(ord("a"), ord("z") + 1, (5, 20, 24), np.uint8)  # sentence, word, letter
            letters[:, :, -1], letters[:, -1, -2] = ord(" "), ord(".")
            stream.write(b'{"text": "%s"}\n' % letters.tobytes())


def memory(folder: Path) -> None:
    rows = []
    for megabytes in (100, 1000):
        write_new_words(folder / "store.jsonl", megabytes * 10**6)
        usage = measure(*annotating(folder / "store.jsonl", folder / str(megabytes), 1), worker="TaggerActor")
        rows.append([f"{megabytes:,} MB", f"{usage.private_bytes / 1e6:.0f} MB"])
    print_table(["Text in which every word is new", "The worker's peak private memory"], rows)


def small_files(folder: Path) -> None:
    chance, documents = random.Random(0), resources.raw_documents("en")
    for number in range(20_000):
        file = folder / "small" / str(number % 100) / f"{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(chance.choice(documents)[:2000], encoding="utf-8")
    first, second = (seconds_of(*annotating(folder / "small", folder / "output", 2)) for _ in range(2))
    parts = len(list(folder.glob("output/*.parquet")))
    print(f"20,000 small files: {parts} parts in {first:.0f} s. With nothing new: {second:.1f} s.\n")


def appended_log(folder: Path) -> None:
    """A night's 1% on a 200 MB log. To keep it quick, most of each line is a column that is not tagged."""
    log = folder / "log.jsonl"
    line = json.dumps({"text": "Ana Ruiz flew to Lima.", "payload": "x" * 9950}) + "\n"
    words = ["annotate", "--input", log, "--output", folder / "output"]
    rows = []
    for night, lines in (("The first night", 20_000), ("1% more", 200), ("Nothing new", 0)):
        with log.open("a") as file:
            file.write(line * lines)
        record = json.loads(resources.tagmill(*words, "--json"))
        counts = [lines, record["documents_tagged"], len(record["parts_removed"])]
        rows.append([night, *counts, record["seconds"]])
    print_table(["", "New lines", "Documents tagged", "Parts removed", "Seconds"], rows)


def first_rows(folder: Path) -> None:
    """From typing the command to Parquet. The first run is left out, since it may compile the kernels."""
    store = folder / "store.jsonl"
    store.write_text(
        "".join(json.dumps({"text": text}) + "\n" for text in resources.raw_documents("en")[:100])
    )
    words = ["annotate", "--input", store]
    seconds = [seconds_of(*words, "--output", folder / str(run)) for run in range(6)]
    print(f"100 documents reach Parquet in {statistics.median(seconds[1:]):.1f} s.\n")


if __name__ == "__main__":
    resources.run_chosen(__doc__, [speed, memory, small_files, appended_log, first_rows])
