"""Tagmill's side of each contest."""

import json
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ner_core import Tagger
from ner_core.model.model import Model
from ner_core.predictors import fast
from ner_core.tagging import cpu_network, decoder, encoders, projection_cache, span_finder

_STAGES = {
    "Tokenising and splitting sentences": (fast, "tokenise"),
    "Looking words up": (projection_cache.ProjectionCache, "rows"),
    "Encoding words at their first sighting": (cpu_network.CpuNetwork, "_project_words"),
    "The recurrence": (encoders.LstmEncoder, "__call__"),
    "Viterbi": (decoder, "viterbi"),
    "Span probabilities": (decoder, "span_probabilities"),
    "Document context, less its decoding": (span_finder.SpanFinder, "_decode_in_context"),
}


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def _warmed_up(model: str, material: str) -> tuple[Tagger, dict[str, Any]]:
    loaded, text = Tagger.load(model), json.loads(Path(material).read_bytes())
    loaded.tag(text["warm_up"])
    return loaded, text


def tag_texts(model: str, material: str) -> float:
    loaded, text = _warmed_up(model, material)
    return _seconds(loaded.tag, text["documents"])


def tag_tokens(model: str, material: str) -> float:
    loaded, text = _warmed_up(model, material)
    return _seconds(loaded.tag_tokens, text["sentences"])


def tag_one_sentence(model: str, material: str) -> float:
    """The median over a thousand different sentences, of 15 to 35 tokens."""
    loaded, text = _warmed_up(model, material)
    sentences = [" ".join(tokens) for tokens in text["sentences"] if 15 <= len(tokens) <= 35][:1000]
    return statistics.median(_seconds(loaded.tag, [sentence]) for sentence in sentences)


def tag_store(model: str, store: str) -> float:
    """Seconds inside `Tagger.tag` alone, for a folder of JSON Lines."""
    loaded = Tagger.load(model)
    loaded.tag(["This loads the kernels."])
    files = (file.read_bytes().splitlines() for file in sorted(Path(store).iterdir()))
    return sum(_seconds(loaded.tag, [json.loads(line)["text"] for line in lines]) for lines in files)


def profile(model: str, material: str) -> dict[str, Any]:
    """Each stage's own seconds, and the floating-point operations of the network's matrix products."""
    spent, calls = Counter[str](), ["Tag scores, batching and the rest"]

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any) -> Any:
            calls.append(stage)
            began = time.perf_counter()
            result = function(*arguments)
            seconds = time.perf_counter() - began
            spent[calls.pop()] += seconds
            spent[calls[-1]] -= seconds
            return result

        return wrapper

    for stage, (owner, name) in _STAGES.items():
        setattr(owner, name, timed(stage, getattr(owner, name)))
    loaded, text = _warmed_up(model, material)
    spent.clear()
    total = _seconds(loaded.tag, text["documents"])
    spent[calls[0]] += total

    def weights(part: str) -> int:
        return sum(values.size for name, values in Model.load(model).weights.items() if part in name)

    tokens = [token for sentence in text["sentences"] for token in sentence]
    per_token, per_word = weights("weight_hh") + weights("scores.weight"), weights("weight_ih")
    return {"seconds": spent, "operations": 2 * (len(tokens) * per_token + len(set(tokens)) * per_word)}


def matrix_rate() -> float:
    """Floating-point operations a second, at best, in a large float32 product."""
    square = np.ones((1536, 1536), np.float32)
    return 2 * len(square) ** 3 / min(_seconds(np.matmul, square, square) for _ in range(10))


def train(corpus: str) -> float:
    """Seconds of one epoch without vectors, after one that warms up."""
    from ner_core.model.presets import configure
    from ner_core.training.loop import TrainingLoop
    from ner_core.training.run import TrainingRun

    with tempfile.TemporaryDirectory() as output:
        run = TrainingRun.prepare(corpus, output, configure("default", has_vectors=False, epochs=2))
        TrainingLoop(run).train()
        return run.finish().epochs[-1].cpu_seconds
