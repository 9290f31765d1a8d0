"""What is left of `default`'s F1 on raw text and in one letter case, and its calibration."""

import json
import tempfile
from pathlib import Path
from typing import Any

import resources
from measuring import print_table


def evaluate(model: Path, file: Path, *options: str) -> dict[str, Any]:
    return json.loads(resources.tagmill("evaluate", "--model", model, "--input", file, "--json", *options))


def main(folder: Path) -> None:
    model, test = resources.model("conll"), resources.labelled_files("conll")[2]
    scores = {
        "CoNLL-2003, gold tokens": evaluate(model, test),
        "CoNLL-2003, `--raw`": evaluate(model, test, "--raw"),
    }
    sentences = json.loads(resources.conll_as_json("test").read_bytes())
    for case in (str.lower, str.upper):
        file = folder / f"{case.__name__}.json"
        file.write_text(
            json.dumps([{"tokens": list(map(case, words)), "tags": tags} for words, tags in sentences])
        )
        scores[f"CoNLL-2003, {case.__name__}-cased"] = evaluate(model, file)
    model, test = resources.model("ewt"), resources.labelled_files("ewt")[2]
    scores["Universal NER EWT, gold tokens"] = evaluate(model, test)
    scores["Universal NER EWT, `--raw`"] = evaluate(model, test, "--raw")
    rows = [[name, f"{each['f1']:.2f}", f"{each['ece']:.3f}"] for name, each in scores.items()]
    print_table(["Test text", "F1", "Expected calibration error"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
