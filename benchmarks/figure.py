"""The README's figure: the speeds of `tagging.py`, against F1 on text that no model was trained on."""

import argparse
import json
from pathlib import Path

import ready_model
import resources
import tagging
from measuring import ask, print_table

_NAMES = {
    tagging.READY: "Tagmill",
    tagging.SPACY: "spaCy en_core_web_sm",
    tagging.SPACY_LARGE: "spaCy en_core_web_lg",
    tagging.SPACY_TRANSFORMER: "spaCy en_core_web_trf",
    tagging.BERT: "dslim/bert-base-NER",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--output", type=Path, default=resources.WORK / "speed.svg")
    arguments = parser.parse_args()
    print(resources.processor(), end="\n\n")
    speeds = tagging.speed(arguments.rounds)

    contests = tagging.ready_contests()
    test = resources.labelled_files("ewt")[2]
    points = {}
    for system, name in _NAMES.items():
        contest = contests[system]
        model = f"spacy:{contest.model}" if contest.contestant == "spacy_ner" else contest.model
        points[name] = [speeds[system], ready_model.scores(model, test)["f1"]]
    rows: list[list[object]] = [[name, f"{f1:.1f}"] for name, (_, f1) in points.items()]
    print_table(["System", "F1 on Universal NER EWT"], rows)
    ask("chart", "draw", arguments.output.resolve(), json.dumps(points))


if __name__ == "__main__":
    main()
