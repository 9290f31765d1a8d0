"""Tagging speed on one core, beside that of peers in the same run, and what int8 costs."""

import argparse
import json
import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

import fine_types
import resources
from material import Material, material
from measuring import ask, interleaved, print_table
from seqeval.metrics import f1_score

from ner_core.model.names import builtin_folder

# Holds OpenBLAS, NumPy and Numba to AVX2, for the peers as for us.
AVX2 = {
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
}
READY = "`builtin:auto`"
DEFAULT = "`default`"
SPACY = "spaCy `en_core_web_sm`"
SPACY_LARGE = "spaCy `en_core_web_lg`"
SPACY_TRANSFORMER = "spaCy `en_core_web_trf`"
BERT = "`dslim/bert-base-NER`"
CRFSUITE = "python-crfsuite, tokens given"


class Contest(NamedTuple):
    contestant: str
    task: str
    model: Path | str
    text: Material
    peer: str | None = SPACY  # that it is measured against


def spacy_model() -> Path:
    return resources.spacy_model("en_core_web_sm=3.8.0")


def crfsuite_model() -> Path:
    file = resources.place_for("crfsuite", Path(__file__).parent / "contestants/crfsuite.py")
    if not file.exists():
        ask("crfsuite", "fit", file, resources.conll_as_json("train"))
    return file


def brief_model(corpus: Path, preset: str = "default") -> Path:
    """A model whose speed alone is wanted, so two epochs will do."""
    options = ["--preset", preset, "--vectors", "builtin:en", "--epochs", 2]
    return resources.made_by("train", "--corpus", corpus, *options)


def ready_contests() -> dict[str, Contest]:
    """Tagmill's ready models and their peers. The slow ones read one document in so many."""
    whole, part, sample = (material("en", builtin_folder("en"), every) for every in (1, 4, 100))
    large, transformer = (resources.spacy_model(f"en_core_web_{size}=3.8.0") for size in ("lg", "trf"))
    return {
        READY: Contest("ours", "tag_texts", "builtin:auto", whole),
        "`builtin:en`": Contest("ours", "tag_texts", "builtin:en", whole),
        "`builtin:en`, `--float32`": Contest("ours", "tag_texts_in_float32", "builtin:en", whole),
        "`builtin:cjk`, Chinese characters": Contest(
            "ours", "tag_texts", "builtin:cjk", material("zh", builtin_folder("cjk")), peer=None
        ),
        SPACY: Contest("spacy_ner", "tag_texts", spacy_model(), whole),
        SPACY_LARGE: Contest("spacy_ner", "tag_texts", large, part),
        SPACY_TRANSFORMER: Contest("ours", "tag_texts", f"spacy:{transformer}", sample),
        BERT: Contest("ours", "tag_texts", "hf:dslim/bert-base-NER", sample),
    }


def trained_contests() -> dict[str, Contest]:
    """Models of CoNLL-2003."""
    conll = resources.corpus("conll")
    default = brief_model(conll)
    text = material("en", builtin_folder("en"))
    return {
        DEFAULT: Contest("ours", "tag_texts", default, text),
        "`default`, 66 types": Contest("ours", "tag_texts", brief_model(fine_types.corpus(66)), text),
        "`lample`": Contest("ours", "tag_texts", brief_model(conll, "lample"), text),
        "`idcnn`": Contest("ours", "tag_texts", brief_model(conll, "idcnn"), text),
        "`default`, tokens given": Contest("ours", "tag_tokens", default, text, CRFSUITE),
        CRFSUITE: Contest("crfsuite", "tag_tokens", crfsuite_model(), text, peer=None),
    }


def speed(rounds: int) -> dict[str, float]:
    """Print each system's speed, and return its tokens a second."""
    contests = ready_contests() | trained_contests()
    trials = {
        name: partial(ask, each.contestant, each.task, each.model, each.text.file)
        for name, each in contests.items()
    }
    speeds = {
        name: contests[name].text.tokens / seconds for name, seconds in interleaved(trials, rounds).items()
    }
    rows: list[list[object]] = []
    for name, contest in contests.items():
        ratio = f"{speeds[name] / speeds[contest.peer]:.3g}× {contest.peer}" if contest.peer else ""
        core_hours = 1e9 / speeds[name] / 3600
        rows.append([name, f"{contest.text.tokens:,}", f"{speeds[name]:,.0f}", f"{core_hours:,.2f}", ratio])
    print_table(["System", "Tokens read", "Tokens a second", "Core-hours for a billion", "Ratio"], rows)
    return speeds


def stages(rounds: int) -> None:
    seconds = ask("stages", "profile", "builtin:en", material("en", builtin_folder("en")).file)
    rows: list[list[object]] = [
        [stage, f"{each / sum(seconds.values()):.0%}"] for stage, each in seconds.items()
    ]
    print_table(["Stage", "Share of `builtin:en`"], rows)


def one_sentence(rounds: int) -> None:
    file = material("en", builtin_folder("en")).file
    trials = {
        SPACY: partial(ask, "spacy_ner", "tag_one_sentence", spacy_model(), file),
        READY: partial(ask, "ours", "tag_one_sentence", "builtin:auto", file),
        "`builtin:en`": partial(ask, "ours", "tag_one_sentence", "builtin:en", file),
        "`builtin:en`, tokenised as a batch": partial(
            ask, "stages", "tag_one_sentence_as_a_batch", "builtin:en", file
        ),
    }
    seconds = interleaved(trials, rounds)
    rows = [[name, f"{1e3 * each:.2f}", f"{seconds[SPACY] / each:.1f}×"] for name, each in seconds.items()]
    print_table(["One sentence", "Milliseconds", "Ratio"], rows)


def accuracy(rounds: int) -> None:
    """On CoNLL-2003's test split."""
    models = {DEFAULT: resources.model("conll"), "`default`, 66 types": fine_types.model(66)}
    tests = [resources.labelled_files("conll")[2], fine_types.corpus(66) / "test"]
    rows: list[list[object]] = []
    for (name, model), test in zip(models.items(), tests, strict=True):
        scores = [resources.f1_on(model, test, *options) for options in ([], ["--float32"])]
        rows.append([name, *(f"{f1:.2f}" for f1 in scores)])
    print_table(["Model", "F1 in int8", "In float32"], rows)

    test = resources.conll_as_json("test")
    gold = [tags for _, tags in json.loads(test.read_bytes())]
    print(f"{CRFSUITE}: {100 * f1_score(gold, ask('crfsuite', 'predict', crfsuite_model(), test)):.1f}\n")


def main() -> None:
    benchmarks = {each.__name__: each for each in (speed, stages, one_sentence, accuracy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=benchmarks)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="leave wider instructions unused")
    arguments = parser.parse_args()
    os.environ.update(AVX2 if arguments.avx2 else {})
    print(f"{resources.processor()}{', held to AVX2' * arguments.avx2}\n")
    for name in [arguments.only] if arguments.only else benchmarks:
        benchmarks[name](arguments.rounds)


if __name__ == "__main__":
    main()
