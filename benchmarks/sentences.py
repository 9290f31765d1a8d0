"""Sentence-boundary F1 on Universal NER EWT, beside spaCy's sentencizer and pySBD."""

import argparse
import gzip
import json
import tempfile
from itertools import accumulate
from pathlib import Path

import resources
from measuring import ask, print_table

from ner_core.text.settings import TextSettings
from ner_core.text.tokeniser import tokenise


def read_documents(split: str) -> list[list[str]]:
    """Each document's sentences, as they were written."""
    file = resources.data() / f"uner-en-ewt/en_ewt-ud-{split}.iob2.gz"
    documents: list[list[str]] = []
    for line in gzip.decompress(file.read_bytes()).decode().split("\n"):
        if line.startswith("# newdoc"):
            documents.append([])
        elif line.startswith("# text = "):
            documents[-1].append(line.removeprefix("# text = ").strip())
    return documents


def tagmill_starts(text: str) -> list[int]:
    tokens = tokenise([text], TextSettings())
    return tokens.starts[tokens.sentence_offsets[:-1]].tolist()


def boundaries(starts: list[list[int]]) -> set[tuple[int, int]]:
    """Pairs of document and offset. A document's first sentence is left out, since nobody can miss it."""
    return {(document, start) for document, offsets in enumerate(starts) for start in offsets[1:]}


def main(split: str, folder: Path) -> None:
    documents = read_documents(split)
    texts = [" ".join(sentences) for sentences in documents]
    gold = boundaries([[0, *accumulate(len(each) + 1 for each in sentences[:-1])] for sentences in documents])
    file = folder / "texts.json"
    file.write_text(json.dumps(texts))
    found = {
        "Tagmill": boundaries(list(map(tagmill_starts, texts))),
        "spaCy's sentencizer": boundaries(ask("splitters", "sentencizer", file)),
        "pySBD": boundaries(ask("splitters", "py_sbd", file)),
    }
    rows: list[list[object]] = []
    for name, predicted in found.items():
        correct = len(predicted & gold)
        scores = [correct / len(predicted), correct / len(gold), 2 * correct / (len(predicted) + len(gold))]
        rows.append([name, *(f"{100 * score:.1f}" for score in scores)])
    print(f"{split}: {len(documents)} documents, {len(gold)} boundaries\n")
    print_table(["Splitter", "Precision", "Recall", "F1"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="dev", help="choose rules on dev only")
    with tempfile.TemporaryDirectory() as temporary:
        main(parser.parse_args().split, Path(temporary))
