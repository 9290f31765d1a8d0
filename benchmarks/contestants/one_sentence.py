"""How each contestant is timed on single sentences."""

import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path


def median_seconds(tag: Callable[[str], object], material: str) -> float:
    """Over a thousand different sentences of 15 to 35 tokens, after a warm-up on other text."""
    text = json.loads(Path(material).read_bytes())
    sentences = text["raw_sentences"][:1000]
    seconds = []
    for sentence in [*text["warm_up"], *sentences]:
        began = time.perf_counter()
        tag(sentence)
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds[-len(sentences) :])
