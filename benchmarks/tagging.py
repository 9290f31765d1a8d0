"""Tagging speed on one core, as ratios to spaCy and python-crfsuite in the same run."""

import argparse
import json
import os
from functools import partial
from itertools import pairwise
from pathlib import Path

import resources
from measuring import ask, interleaved, print_table, seconds_of
from seqeval.metrics import f1_score

from ner_core import Tagger
from ner_core.model import manifest
from ner_core.text.tokeniser import tokenise

WARM_UP = ["Ana Ruiz flew from Lima to Oslo on Monday. She works for Acme Corp, which makes boats."] * 100
# Holds OpenBLAS, NumPy and Numba to AVX2, for the peers as for us.
AVX2 = {
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
}
SPACY, CRFSUITE, LEAN_CRFSUITE = "spaCy en_core_web_sm", "python-crfsuite", "python-crfsuite, lean"


def material(language: str, model: Path) -> tuple[Path, int]:
    """A file of the documents, and of their sentences as our tokens, which count for every system."""
    documents = resources.raw_documents(language)
    tokens = tokenise(documents, manifest.read(model).content.text)
    words = [tokens.words[index] for index in tokens.word_index]
    sentences = [words[start:end] for start, end in pairwise(tokens.sentence_offsets)]
    file = resources.WORK / f"material-{language}.json"
    file.write_text(json.dumps({"warm_up": WARM_UP, "documents": documents, "sentences": sentences}))
    return file, len(words)


def crfsuite_model(features: str) -> Path:
    file = resources.WORK / f"{features}.crfsuite"
    if not file.exists():
        ask("crfsuite", "fit", file, resources.conll_as_json("train"))
    return file


def conll_scores(models: dict[str, Path], spacy: Path, crfs: dict[str, Path]) -> dict[str, float]:
    test = resources.conll_as_json("test")
    sentences, gold = zip(*json.loads(test.read_bytes()), strict=True)
    predictions = {name: Tagger.load(model).tag_tokens(sentences) for name, model in models.items()}
    predictions[SPACY] = ask("spacy_ner", "predict", spacy, test)
    predictions |= {name: ask("crfsuite", "predict", crf, test) for name, crf in crfs.items()}
    return {name: 100 * f1_score(list(gold), tags) for name, tags in predictions.items()}


def print_limit(model: Path, english: Path) -> None:
    profile, rate = ask("ours", "profile", model, english), ask("ours", "matrix_rate")
    total = sum(profile["seconds"].values())
    share = profile["operations"] / total / rate
    print(f"This core multiplies matrices at {rate / 1e9:.0f} GFLOP/s, and tagging reaches {share:.0%}.\n")
    stages = sorted(profile["seconds"].items(), key=lambda stage: -stage[1])
    print_table(["Stage", "Share of the time"], [[name, f"{spent / total:.0%}"] for name, spent in stages])


def print_latency(model: Path, english: Path) -> None:
    command = [seconds_of("tag", "--model", model, WARM_UP[0]) for _ in range(2)][1]
    print(f"`tagmill tag` answers in {command:.1f} s on its second use.")
    sentence = ask("ours", "tag_one_sentence", model, english)
    print(f"A warm `Tagger.tag` of one sentence takes {1e3 * sentence:.2f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--avx2", action="store_true", help="leave wider instructions unused")
    parser.add_argument("--figure", type=Path, default=resources.WORK / "speed.svg")
    arguments = parser.parse_args()

    models = {f"Tagmill {name}": resources.model("conll", name) for name in ("default", "lample", "idcnn")}
    default, chinese_model = models["Tagmill default"], resources.model("resume")
    spacy = resources.spacy_model("en_core_web_sm=3.8.0")
    crfs = {CRFSUITE: crfsuite_model("full"), LEAN_CRFSUITE: crfsuite_model("lean")}
    (english, tokens), (chinese, characters) = material("en", default), material("zh", chinese_model)
    scores = conll_scores(models, spacy, crfs)
    os.environ.update(AVX2 if arguments.avx2 else {})

    # Each system's contestant, task, model and text, and the system that it is measured against.
    contests = {name: (["ours", "tag_texts", model, english], SPACY) for name, model in models.items()} | {
        SPACY: (["spacy_ner", "tag_texts", spacy, english], None),
        "Tagmill default, tokens given": (["ours", "tag_tokens", default, english], CRFSUITE),
        CRFSUITE: (["crfsuite", "tag_tokens", crfs[CRFSUITE], english], None),
        LEAN_CRFSUITE: (
            ["crfsuite", "tag_tokens", crfs[LEAN_CRFSUITE], english],
            "Tagmill default, tokens given",
        ),
        "Tagmill default, Chinese": (["ours", "tag_texts", chinese_model, chinese], "Tagmill default"),
    }
    seconds = interleaved(
        {name: partial(ask, *call) for name, (call, _) in contests.items()}, arguments.rounds
    )
    speed = {name: (characters if "Chinese" in name else tokens) / each for name, each in seconds.items()}

    print(f"{resources.processor()}{', held to AVX2' * arguments.avx2}")
    print(f"{tokens:,} English tokens, {characters:,} Chinese characters, median of {arguments.rounds}\n")
    rows = []
    for name, (_, peer) in contests.items():
        ratio = f"{speed[name] / speed[peer]:.2f}× {peer}" if peer else ""
        rows.append(
            [name, f"{round(speed[name], -2):,.0f}", ratio, f"{scores[name]:.1f}" if name in scores else ""]
        )
    print_table(["System", "Tokens a second", "Ratio", "CoNLL-2003 F1"], rows)
    print(f"A billion tokens take {1e9 / speed['Tagmill default'] / 3600:.2f} core-hours.")
    print_limit(default, english)
    print_latency(default, english)
    ask(
        "figure", "draw", arguments.figure, json.dumps({name: [speed[name], scores[name]] for name in scores})
    )


if __name__ == "__main__":
    main()
