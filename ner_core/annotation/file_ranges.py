"""File ranges, the unit of work: each is a run of records in one version of one input file."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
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
        """The size and the stamp (a modification time or an ETag), which change when the file does."""
        return self.size, self.stamp

    def overlaps(self, other: "FileRange") -> bool:
        """Whether this shares a record with another range of the same file and version."""
        if (self.start, self.end) == (other.start, other.end):
            return self.first < _or_infinity(other.last) and other.first < _or_infinity(self.last)
        return self.start < _or_infinity(other.end) and other.start < _or_infinity(self.end)


def _or_infinity(end: int | None) -> float:
    return inf if end is None else end


def missing_ranges(whole: FileRange, done: Iterable[FileRange]) -> Iterator[FileRange]:
    """Yield what is left of the file `whole` after the `done` ranges, however those were split."""
    position: int | None = 0
    in_order = sorted(done, key=lambda each: (each.start, each.first))
    for (start, end), ranges in groupby(in_order, key=lambda each: (each.start, each.end)):
        if position is not None and position < start:
            yield replace(whole, start=position, end=start)
        record: int | None = 0
        for file_range in ranges:
            if record is not None and record < file_range.first:
                yield replace(file_range, first=record, last=file_range.first)
            record = file_range.last
        if record is not None:
            yield replace(whole, start=start, end=end, first=record)
        position = end
    if position is not None:
        yield replace(whole, start=position)


def split_slices(file_range: FileRange, starts: Sequence[int]) -> list[FileRange]:
    """Split a range into slices that begin at `starts`.

    A range that counts records is returned whole, since its counts only hold within its own slice.
    """
    if file_range.first or file_range.last is not None:
        return [file_range]
    inside = [start for start in starts if file_range.start < start < _or_infinity(file_range.end)]
    bounds = pairwise([file_range.start, *inside, file_range.end])
    return [replace(file_range, start=start, end=end) for start, end in bounds]


def split_records(file_range: FileRange, records: int, shares: int) -> list[FileRange]:
    """Split a range where its slice, which holds so many `records`, divides into equal `shares`."""
    cuts = {records * share // shares for share in range(1, shares)}
    inside = sorted(cut for cut in cuts if file_range.first < cut < _or_infinity(file_range.last))
    bounds = pairwise([file_range.first, *inside, file_range.last])
    return [replace(file_range, first=first, last=last) for first, last in bounds]
