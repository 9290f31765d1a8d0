"""The raw English documents in TAGMILL_DATA, and what each is used for."""

from functools import cache
from typing import Literal, NamedTuple

from ner_core.workflows.distil.sample import Sample, hold_out

from ..texts import data_folder, read_records, text_id

Split = Literal["train", "dev", "test"]

_SHARES: dict[Split, range] = {"test": range(3), "dev": range(3, 6), "train": range(6, 400)}  # of 400


class Document(NamedTuple):
    """A raw document. `source` is the name of its file, and `id` the hash of its text."""

    source: str
    id: str
    text: str


def first_documents() -> tuple[list[Document], list[Document]]:
    """The first stage's documents, which the teacher labels whole: train, and dev as `distil` takes it."""
    documents = _read("en") | _read("en-more")
    sample = Sample(budget=10**9)
    for document in documents.values():
        sample.add(document.text)
    ids = [document.id for document in sample.documents()]
    dev = hold_out(sample.documents())
    return [documents[id_] for id_ in ids if id_ not in dev], [documents[id_] for id_ in ids if id_ in dev]


def wide_documents(split: Split) -> list[Document]:
    """The second stage's documents, split by their hash alone. Test teaches nothing and chooses nothing."""
    return [each for each in _read("en-wide").values() if int(each.id, 16) % 400 in _SHARES[split]]


def known_ids() -> set[str]:
    """The hashes of all the documents."""
    return {*_read("en"), *_read("en-more"), *_read("en-wide")}


@cache
def _read(folder: str) -> dict[str, Document]:
    documents = (
        Document(path.name, text_id(record["text"]), record["text"])
        for path in sorted(data_folder().glob(f"rawtext/{folder}/*.gz"))
        for record in read_records(path)
    )
    return {document.id: document for document in documents}
