"""A linear CRF over lean spelling features, which is the fastest that it is commonly run."""

import gc
import json
import time
from collections.abc import Callable
from pathlib import Path

import pycrfsuite


def _around(own: list[list[str]], shared: list[list[str]], reach: int) -> list[list[str]]:
    """Each token's `own` features, and the `shared` ones of itself and of its neighbours."""
    padded = [["edge"]] * reach + shared + [["edge"]] * reach
    for step in range(-reach, reach + 1):
        prefix = f"{step}:"
        for features, other in zip(own, padded[reach + step :], strict=False):
            features += [prefix + each for each in other] if step else other
    return own


def _lean(tokens: list[str]) -> list[list[str]]:
    """Those of python-crfsuite's tutorial, less the parts of speech."""
    own = [["bias", f"end3={t[-3:]}", f"end2={t[-2:]}", f"digit={t.isdigit()}"] for t in tokens]
    return _around(
        own, [[f"lower={t.lower()}", f"upper={t.isupper()}", f"title={t.istitle()}"] for t in tokens], 1
    )


def _load(model: str) -> Callable[[list[str]], list[str]]:
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    return lambda tokens: tagger.tag(_lean(tokens))


def fit(model: str, labelled: str) -> None:
    trainer = pycrfsuite.Trainer(params={"c1": 0.1, "c2": 0.1, "max_iterations": 100}, verbose=False)
    for tokens, tags in json.loads(Path(labelled).read_bytes()):
        trainer.append(_lean(tokens), tags)
    trainer.train(model)


def tag_tokens(model: str, material: str) -> float:
    tag, text = _load(model), json.loads(Path(material).read_bytes())
    for warm_up in text["warm_up"]:
        tag(warm_up.split())
    gc.collect()
    began = time.process_time()
    for tokens in text["sentences"]:
        tag(tokens)
    return time.process_time() - began


def predict(model: str, labelled: str) -> list[list[str]]:
    tag = _load(model)
    return [tag(tokens) for tokens, _ in json.loads(Path(labelled).read_bytes())]
