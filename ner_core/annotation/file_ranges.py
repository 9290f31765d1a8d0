"""The unit of done and undone work: a run of records in one version of one file."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import inf

import msgspec
from msgspec.structs import replace


class FileRange(msgspec.Struct, frozen=True, omit_defaults=True):
    """Records `first` to `last` of the slice `start` to `end`. Ends are exclusive; None is the very end.

    A slice is what the reader can seek to. Counting records within it lets a compressed file, which is
    one slice however large, be saved and resumed in the middle.
    """

    uri: str
    size: int
    stamp: str
    start: int = 0
    end: int | None = None
    first: int = 0
    last: int | None = None

    @property
    def version(self) -> tuple[int, str]:
        return self.size, self.stamp

    def overlaps(self, other: "FileRange") -> bool:
        """Whether this shares a record with another piece of the same file and version."""
        if (self.start, self.end) == (other.start, other.end):
            return self.first < _limit(other.last) and other.first < _limit(self.last)
        return self.start < _limit(other.end) and other.start < _limit(self.end)


def _limit(end: int | None) -> float:
    return inf if end is None else end


def gaps(whole: FileRange, done: Iterable[FileRange]) -> Iterator[FileRange]:
    """What is left of a file after the pieces that are done, however those were cut."""
    position: int | None = 0
    in_order = sorted(done, key=lambda piece: (piece.start, piece.first))
    for (start, end), pieces in groupby(in_order, key=lambda piece: (piece.start, piece.end)):
        if position is not None and position < start:
            yield replace(whole, start=position, end=start)
        record: int | None = 0
        for piece in pieces:
            if record is not None and record < piece.first:
                yield replace(piece, first=record, last=piece.first)
            record = piece.last
        if record is not None:
            yield replace(whole, start=start, end=end, first=record)
        position = end
    if position is not None:
        yield replace(whole, start=position)


def cut(piece: FileRange, starts: Sequence[int]) -> list[FileRange]:
    """`piece` in slices that begin at `starts`. One that counts records is tied to its slice, and stays."""
    if piece.first or piece.last is not None:
        return [piece]
    inside = [start for start in starts if piece.start < start < _limit(piece.end)]
    ranges = zip([piece.start, *inside], [*inside, piece.end], strict=True)
    return [replace(piece, start=start, end=end) for start, end in ranges]


def cut_records(piece: FileRange, records: int, shares: int) -> list[FileRange]:
    """`piece` cut where its slice, of so many `records`, divides into equal `shares`."""
    marks = {records * share // shares for share in range(1, shares)}
    inside = sorted(mark for mark in marks if piece.first < mark < _limit(piece.last))
    ranges = zip([piece.first, *inside], [*inside, piece.last], strict=True)
    return [replace(piece, first=first, last=last) for first, last in ranges]
