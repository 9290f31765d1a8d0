"""Have the teacher label what is not yet recorded: whole documents, then doubtful passages."""

import argparse
import time

from tagmill import Tagger

from .doubt import guesses, most_useful_first
from .recorded import DOCUMENTS, PASSAGES, Place, read_spans, record
from .sources import first_documents, wide_documents
from .teacher import Teacher

_CHUNK_PASSAGES = 1000  # the most that a killed run loses
_INT8_SAMPLE = slice(5000, 30000, 1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--student", default="builtin:en", help="the model whose doubt chooses passages")
    parser.add_argument("--minutes", type=float, required=True, help="how long to label passages")
    arguments = parser.parse_args()
    teacher = Teacher()
    label_documents(teacher)
    if arguments.minutes:
        label_passages(teacher, Tagger.load(arguments.student), time.monotonic() + 60 * arguments.minutes)


def label_documents(teacher: Teacher) -> None:
    """Record the documents that are read whole, in float32."""
    train, dev = first_documents()
    held_out = wide_documents("dev") + wide_documents("test")
    for file, documents in [(DOCUMENTS, train + dev), (PASSAGES, held_out)]:
        done = read_spans(file) if file.exists() else {}
        if missing := {Place(each.id): each.text for each in documents if Place(each.id) not in done}:
            record(file, dict(zip(missing, teacher.label(list(missing.values())), strict=True)))


def label_passages(teacher: Teacher, student: Tagger, deadline: float) -> None:
    """Record passages, the most useful first, until `time.monotonic()` passes the deadline."""
    waiting = most_useful_first(list(guesses(student, wide_documents("train"))), read_spans(PASSAGES))
    teacher.speed_up([guess.labelled.text for guess in waiting[_INT8_SAMPLE]])
    for first in range(0, len(waiting), _CHUNK_PASSAGES):
        if time.monotonic() > deadline:
            return
        chunk = {guess.place: guess.labelled.text for guess in waiting[first : first + _CHUNK_PASSAGES]}
        record(PASSAGES, dict(zip(chunk, teacher.label(list(chunk.values())), strict=True)))
        print(f"{first + len(chunk)} passages", flush=True)


if __name__ == "__main__":
    main()
