"""The default model's speed on one core, as a ratio to `builtin:en` of another version in the same run."""

import argparse
from functools import partial
from pathlib import Path

import resources
from material import material
from measuring import ask, interleaved, print_table

from ner_core.model.names import builtin_folder

_TASKS = {"Raw text": "tag_texts", "Tokens given": "tag_tokens", "One sentence": "tag_one_sentence"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a folder with the other version's source")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if not (arguments.checkout / "ner_core").is_dir():
        parser.error(f"{arguments.checkout} holds no ner_core/")
    text = material("en", builtin_folder("en"))
    checkouts = {"builtin:auto": resources.ROOT, "builtin:en": arguments.checkout}
    rows: list[list[object]] = []
    for name, task in _TASKS.items():
        trials = {
            model: partial(ask, "ours", task, model, text.file, checkout=checkout)
            for model, checkout in checkouts.items()
        }
        this, other = interleaved(trials, arguments.rounds).values()
        rows.append([name, f"{1e3 * this:.4g}", f"{1e3 * other:.4g}", f"{other / this:.2f}×"])
    print(f"{resources.processor()}, {text.tokens:,} tokens, median of {arguments.rounds}\n")
    print_table(["Task", "Milliseconds", "The other version's", "Speed"], rows)


if __name__ == "__main__":
    main()
