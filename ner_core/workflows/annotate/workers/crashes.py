"""Finding the one document that makes a worker fail, so that it is rejected and the rest are tagged.

If the model raises an exception, the block is halved until the document stands alone. If the process is
killed, the next attempt notes each step in its journal before taking it. The documents of a block in which it
dies again are then tagged one by one.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import msgspec

from ner_core.base.errors import InputError
from ner_core.base.messages import place
from ner_core.data.documents.reader import Document, Reject
from ner_core.workflows.annotate.rows.protocol import RowWriter

logger = logging.getLogger(__name__)

Place = tuple[int, int]  # the number of a range in its shard, and of a record in that range's slice

KILLED = "killed, perhaps for lack of memory"
MAX_CRASHES = 3  # of one file's reader, or of the model on the probe
_MAX_CRASHES_ALONE = 2  # one could be chance, such as a lost machine
PROBE_TEXT = "Ana Ruiz flew to Lima."


class Entry(msgspec.Struct, frozen=True, gc=False):  # it is in no cycle, and thousands wait at once
    """A document that waits to be tagged."""

    source: str
    document: Document
    place: Place
    line: Callable[[], int]

    def rejected(self, reason: str) -> Reject:
        line = 0
        with suppress(InputError, OSError):  # counting lines opens the file, which may be gone
            line = self.line()
        return Reject(self.source, line, reason)


class Reading(msgspec.Struct, frozen=True, tag=True):
    file: str


class Tagging(msgspec.Struct, frozen=True, tag=True):
    first: Place
    last: Place  # inclusive


class Probing(msgspec.Struct, frozen=True, tag=True):
    """Tagging a harmless text, to tell a bad document from a model that fails on everything."""


Step = Reading | Tagging | Probing


class BrokenModelError(Exception):
    """The model fails on any text, so no document is to blame."""


class Crashes(msgspec.Struct):
    """The step at each crash of a task, and the step that it is at. Steps are noted only after a crash."""

    steps: list[Step | None] = []
    current: Step | None = None

    def forget_before(self, place: Place) -> None:
        """Keep only the suspects that lie ahead, now that all before `place` is staged."""
        self.steps = [step for step in self.steps if isinstance(step, Tagging) and step.last >= place]
        if not self.steps:
            self.current = None


class CrashGuard:
    """Tags blocks of documents, and rejects those that fail alone. `save` stores `crashes`."""

    def __init__(
        self, crashes: Crashes, save: Callable[[], None], writer: RowWriter, may_quote: bool
    ) -> None:
        self.crashes = crashes
        self._save = save
        self._predictor = writer.predictor
        self._may_quote = may_quote

    def note(self, step: Step | None) -> None:
        """Save the step that comes next, to blame it for a crash. Until a first crash, nothing is written."""
        if self.crashes.steps and step != self.crashes.current:
            self.crashes.current = step
            self._save()

    def tag(self, block: Sequence[Entry], tag_together: Callable[[Sequence[Entry]], None]) -> list[Reject]:
        """Pass the block to `tag_together`, whole or in pieces, and return the documents that fail."""
        interrupted = self.crashes.current
        rejects = []
        for batch in self._batches(block):
            rejects += self._try(batch, tag_together)
        self.note(interrupted)
        return rejects

    def _batches(self, block: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
        """The block in order, with each document alone that was being tagged at a crash."""
        start = 0
        suspects = [step for step in self.crashes.steps if isinstance(step, Tagging)]
        for position, entry in enumerate(block if suspects else ()):
            if any(step.first <= entry.place <= step.last for step in suspects):
                if start < position:
                    yield block[start:position]
                yield [entry]
                start = position + 1
        if start < len(block):
            yield block[start:]

    def _try(self, batch: Sequence[Entry], tag_together: Callable[[Sequence[Entry]], None]) -> list[Reject]:
        step = Tagging(batch[0].place, batch[-1].place)
        tries = _MAX_CRASHES_ALONE - self.crashes.steps.count(step) if len(batch) == 1 else 1
        cause = detail = KILLED
        for _ in range(tries):
            self.note(step)
            try:
                tag_together(batch)
                return []
            except Exception as error:
                cause = type(error).__name__  # it is stored, and its text may quote the document
                detail = str(error) if self._may_quote else cause
        if len(batch) > 1:
            half = len(batch) // 2
            return self._try(batch[:half], tag_together) + self._try(batch[half:], tag_together)
        self._probe()
        reject = batch[0].rejected(f"the model failed on this document ({cause}); fix or remove it")
        logger.warning("warning: %s: the model failed: %s", place(reject.file, reject.line), detail[:200])
        return [reject]

    def _probe(self) -> None:
        if self.crashes.steps.count(Probing()) >= MAX_CRASHES:
            raise BrokenModelError(KILLED)
        self.note(Probing())
        try:
            self._predictor.predict([PROBE_TEXT], 0.0)
        except Exception as error:
            raise BrokenModelError(error) from error
