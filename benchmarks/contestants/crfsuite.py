"""A linear CRF over the usual spelling features of each token and its two neighbours."""

import json
import time
from pathlib import Path

import pycrfsuite


def _shape(token: str) -> list[str]:
    return [f"lower={token.lower()}", f"upper={token.isupper()}", f"title={token.istitle()}"]


def _features(tokens: list[str]) -> list[list[str]]:
    shapes = list(map(_shape, tokens))
    before = [["first"], *([f"-1:{each}" for each in shape] for shape in shapes[:-1])]
    after = [*([f"+1:{each}" for each in shape] for shape in shapes[1:]), ["last"]]
    return [
        ["bias", f"end3={token[-3:]}", f"end2={token[-2:]}", f"digit={token.isdigit()}", *own, *left, *right]
        for token, own, left, right in zip(tokens, shapes, before, after, strict=True)
    ]


def _load(model: str) -> pycrfsuite.Tagger:
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    return tagger


def fit(model: str, labelled: str) -> None:
    trainer = pycrfsuite.Trainer(params={"c1": 0.1, "c2": 0.1, "max_iterations": 100}, verbose=False)
    for tokens, tags in json.loads(Path(labelled).read_bytes()):
        trainer.append(_features(tokens), tags)
    trainer.train(model)


def tag_tokens(model: str, material: str) -> float:
    tagger, text = _load(model), json.loads(Path(material).read_bytes())
    for warm_up in text["warm_up"]:
        tagger.tag(_features(warm_up.split()))
    began = time.process_time()
    for tokens in text["sentences"]:
        tagger.tag(_features(tokens))
    return time.process_time() - began


def predict(model: str, labelled: str) -> list[list[str]]:
    tagger = _load(model)
    return [tagger.tag(_features(tokens)) for tokens, _ in json.loads(Path(labelled).read_bytes())]
