"""The peers' sentence splitters. Each takes a JSON list of texts, and returns where their sentences start."""

import json
from pathlib import Path

import pysbd
import spacy


def sentencizer(texts: str) -> list[list[int]]:
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    documents = nlp.pipe(json.loads(Path(texts).read_bytes()))
    return [[sentence.start_char for sentence in document.sents] for document in documents]


def py_sbd(texts: str) -> list[list[int]]:
    segmenter = pysbd.Segmenter(language="en", clean=False, char_span=True)
    return [[span.start for span in segmenter.segment(text)] for text in json.loads(Path(texts).read_bytes())]
