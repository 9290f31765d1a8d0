"""The teacher's recorded spans: hashes of documents and offsets, with no text.

`spans.parquet` has whole documents of the first stage. `passages.parquet` has parts of the wider text, and
its whole dev and test documents.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ..texts import Labelled, Span
from .sources import Document, first_documents, known_ids, wide_documents

DOCUMENTS = Path(__file__).with_name("spans.parquet")
PASSAGES = Path(__file__).with_name("passages.parquet")


class Place(NamedTuple):
    """Where a passage lies: the hash of its document, and its offsets there. No `end` means the whole."""

    id: str
    start: int = 0
    end: int | None = None


def read_spans(file: Path) -> dict[Place, list[Span]]:
    """Each recorded passage's spans, which count from its own start."""
    rows = pq.read_table(file).to_pylist()
    return {
        Place(row["id"], row.get("start", 0), row.get("end")): list(
            map(Span, row["starts"], row["ends"], row["labels"])
        )
        for row in rows
    }


def read_labelled(file: Path, documents: Iterable[Document]) -> list[Labelled]:
    """The file's passages that lie in these documents, with their text."""
    texts = {document.id: document.text for document in documents}
    return [
        Labelled(texts[id_][start:end], spans)
        for (id_, start, end), spans in read_spans(file).items()
        if id_ in texts
    ]


def read_dev() -> list[Labelled]:
    """The documents that choose settings, of both the first stage's text and the wider."""
    return read_labelled(DOCUMENTS, first_documents()[1]) + read_labelled(PASSAGES, wide_documents("dev"))


def check_texts() -> None:
    """Refuse texts that have changed since they were labelled, whose spans would go unused."""
    recorded = {place.id for file in (DOCUMENTS, PASSAGES) for place in read_spans(file)}
    if missing := recorded - known_ids():
        raise ValueError(f"TAGMILL_DATA lacks {len(missing):,} of the labelled texts, or they have changed")


def record(file: Path, answers: Mapping[Place, list[Span]]) -> None:
    """Add the answers to the file."""
    earlier = read_spans(file) if file.exists() else {}
    rows = [
        {
            **place._asdict(),
            "starts": [span.start for span in spans],
            "ends": [span.end for span in spans],
            "labels": [span.label for span in spans],
        }
        for place, spans in sorted({**earlier, **answers}.items(), key=lambda item: item[0][:2])
    ]
    unfinished = file.with_suffix(".new")
    pq.write_table(pa.Table.from_pylist(rows), unfinished, compression="zstd", compression_level=19)
    unfinished.replace(file)
