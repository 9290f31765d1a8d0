"""Writes what today's code stores, from toy text: `python -m tests.support.write_stored tests/stored/N`.

`expected.json` records what today's code makes of it. Before a release, add whatever is new in its formats.
"""

import json
import os
import random
import sys
import tempfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from string import ascii_letters
from unittest.mock import patch

import msgspec
import numpy as np

from ner_core import Featuriser, Tagger
from ner_core.io import storage
from ner_core.model.manifest import Epoch
from ner_core.model.unigram_vectors import WORD_START, UnigramVectors
from ner_core.training.loop import TrainingLoop
from ner_core.training.run import TrainingRun
from tests.support import write_stored_outputs as outputs
from tests.support.corpora import build_vocab
from tests.support.engines import S3Server, free_port
from tests.support.fine_tuning import fine_tune, save_base
from tests.support.models import NAMES, build_corpus, tiny, toy_sentences, toy_texts, train_here
from tests.support.stored import BUCKET, create_bucket, entities_of, json_lines
from tests.support.teachers import find_names

CORPUS = f"{BUCKET}/corpus"
VECTORS = f"{BUCKET}/vectors.txt"
CONFIG = tiny(
    {"word_dim": 6, "caps_dim": 2, "char_dim": 4, "char_units": 6, "units": 8, "vector_ranks": True},
    learning_rate=0.03,
)
BY_CHARACTER = tiny(
    {"word_dim": 6, "bigram_dim": 6, "char_encoder": "none", "encoder": "peephole", "units": 8}
)

# The model keeps this stop only if it finds the digest of its abbreviation.
ABBREVIATED = ["Al", "left", "Calif.", "on", "Monday", "."], ["B-PER", "O", "B-LOC", "O", "O", "O"]

# Only the first sentence says what Jordan is in the second, so a model needs document context.
AMBIGUOUS = {
    "PER": "Jordan flew to Lima. Jordan was in the news.",
    "LOC": "Ingrid flew to Jordan. Jordan was in the news.",
}
# Every fast model is sure of these, so int8 finds the same entities on any CPU.
PLAIN_TEXTS = ["Nobody from Acme Corp came. Mei Chen flew to Lima.", "Ana Ruiz left Oslo on Monday."]
TEXTS = [
    *PLAIN_TEXTS,
    *AMBIGUOUS.values(),
    "ANA RUIZ FLEW TO QUITO.",
    "Zoë left Osloa 12 times.",
    "Al left Calif. on Monday.",
]

# Patterns of raw text that is split by the conventions of other languages.
GERMAN = "{PER} flog am 3. Oktober mit der Familie nach {LOC}-Süd, weil das Wetter dort mild ist."
CHINESE = "{PER}星期一带着iPhone12飞到了{LOC}，她说那里的天气在这个季节算是很温和的，所以大家都很高兴。"
NAMED = {"PER": "Ana Ruiz", "LOC": "Lima"}


def labelled_documents(count):
    for number, toy_text in enumerate(toy_texts(count)):
        label = ["PER", "LOC"][number % 2]
        text = f"{toy_text} {AMBIGUOUS[label]}"
        [spans] = find_names([text])
        spans += [(at, at + len("Jordan"), label) for at in range(len(text)) if text.startswith("Jordan", at)]
        spans = [{"start": start, "end": end, "label": label} for start, end, label in sorted(spans)]
        yield {"id": f"story-{number}", "text": text, "spans": spans}


def write_corpus():
    """A corpus of raw documents, with whole ones held out."""
    source = f"{BUCKET}/labels.jsonl"
    storage.write_bytes(source, json_lines(labelled_documents(300)))
    assert build_vocab("--train", source, "--output", CORPUS) == 0
    storage.remove(source)
    record = Featuriser.load(CORPUS).encode(["Ana", "flew", "12"], ["B-PER", "O", "O"])
    return {"record": asdict(record)}


def write_vectors():
    chance = random.Random(0)
    words = ["to", "flew", *(name.split()[0] for name in NAMES["LOC"])]
    lines = [" ".join([word, *(f"{chance.gauss():.2f}" for _ in range(4))]) + "\n" for word in words]
    storage.write_bytes(VECTORS, "".join(lines).encode())


def raw_corpus(folder, pattern):
    """A corpus of raw text in the language of a pattern."""
    chance, records = random.Random(0), []
    for number in range(100):
        named = {label: chance.choice(NAMES[label]) for label in NAMED}
        text = pattern.format(**named)
        spans = [[text.index(name), text.index(name) + len(name), label] for label, name in named.items()]
        records.append({"id": number, "text": text, "label": spans})
    storage.write_bytes(str(folder / "labels.jsonl"), json_lines(records))
    assert build_vocab("--train", folder / "labels.jsonl", "--output", folder / "corpus") == 0
    return folder / "corpus"


def unigram_vectors():
    """A small table of the kind that `builtin:multi` has, and so every model trained with its vectors."""
    pieces = [WORD_START, *ascii_letters, *(WORD_START + name.split()[0] for name in NAMES["LOC"])]
    chance = np.random.default_rng(0)
    return UnigramVectors.of(
        pieces, chance.uniform(-9, -3, len(pieces)), chance.normal(size=(len(pieces), 4))
    )


def write_models(scratch):
    """A model for each feature that is stored. Training gives int8 to the standard BiLSTMs."""
    splits = toy_sentences(400) + [ABBREVIATED] * 20, toy_sentences(60, seed=1)
    sentences = build_corpus(scratch, *splits)  # with no documents
    characters = build_corpus(scratch / "characters", *splits, "--unit", "char")
    base = save_base(scratch)
    train_here(CORPUS, f"{BUCKET}/models/context", CONFIG, vectors_uri=VECTORS)
    train_here(sentences, f"{BUCKET}/models/int8", CONFIG, vectors_uri=VECTORS)
    train_here(sentences, f"{BUCKET}/models/pieces", CONFIG, vectors_uri=base[1])
    train_here(characters, f"{BUCKET}/models/characters", BY_CHARACTER)
    assert fine_tune(sentences, f"{BUCKET}/models/transformer", base) == 0
    train_here(raw_corpus(scratch / "zh", CHINESE), f"{BUCKET}/models/chinese", BY_CHARACTER)
    with patch("ner_core.training.run.read_vectors", return_value=unigram_vectors()):
        train_here(
            raw_corpus(scratch / "de", GERMAN), f"{BUCKET}/models/german", CONFIG, vectors_uri="unigrams"
        )


def answers_of_models():
    fast = ["context", "int8", "pieces"]
    english = [*fast, "characters", "student", "transformer"]
    models = {name: answers(name, TEXTS, float32=True) for name in english}
    for name, pattern in {"chinese": CHINESE, "german": GERMAN}.items():
        texts = [pattern.format(**NAMED)]
        models[name] = answers(name, texts, float32=True) | {"texts": texts}
    return {
        "texts": TEXTS,
        "models": models,
        "int8_texts": PLAIN_TEXTS,
        "int8_models": {name: answers(name, PLAIN_TEXTS, float32=False) for name in fast},
    }


def answers(name, texts, float32):
    tagger = Tagger.load(f"{BUCKET}/models/{name}", float32=float32)
    entities = [[*span, round(score, 5)] for *span, score in entities_of(tagger, texts)]
    assert float32 or min(score for *_, score in entities) > 0.9
    return {"identity": tagger.identity, "entities": entities}


def write_checkpoint():
    """A run that is interrupted after one epoch, and all its settings."""

    def interrupt(event):
        if isinstance(event, Epoch):
            raise InterruptedError

    lines = []
    for section, settings in msgspec.to_builtins(CONFIG).items():
        lines.append(f"[{section}]\n")
        lines += [f"{key} = {json.dumps(value)}\n" for key, value in settings.items()]
    storage.write_bytes(f"{BUCKET}/config.toml", "".join(lines).encode())
    run = TrainingRun.prepare(CORPUS, f"{BUCKET}/unfinished", CONFIG, VECTORS)
    with suppress(InterruptedError):
        TrainingLoop(run, report=interrupt).train()


def write_everything(scratch):
    """Fill the bucket, and return the content of `expected.json`."""
    write_vectors()
    expected = write_corpus()
    write_models(scratch)
    write_checkpoint()
    expected |= outputs.write_annotations()
    outputs.write_mixed_annotations()
    expected |= outputs.write_rotated_annotations()
    outputs.write_default_annotations(scratch)
    expected |= outputs.write_redacted_text()
    expected |= outputs.write_distillations()
    return expected | outputs.saved_components() | answers_of_models()


def main(folder):
    folder.mkdir()  # never over what a release wrote
    port = free_port()
    os.environ.pop("RAY_ADDRESS", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}",
            AWS_ACCESS_KEY_ID="testing",
            AWS_SECRET_ACCESS_KEY="testing",
            AWS_DEFAULT_REGION="us-east-1",
            AWS_EC2_METADATA_DISABLED="true",
            TAGMILL_CACHE=f"{scratch}/cache",
        )
        server = S3Server(port)
        server.start()
        bucket = create_bucket()
        expected = write_everything(Path(scratch))
        for file in bucket.objects.all():
            if "/lease-" not in file.key:  # which names this machine
                storage.write_bytes(str(folder / file.key), file.get()["Body"].read())
        server.stop()
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
