"""The lines of a byte range, in bounded memory, and their numbers on demand."""

import math
from collections.abc import Iterator
from functools import lru_cache

from ner_core.files.listing import StoredFile, describe_file
from ner_core.files.streams import CHUNK_BYTES, MAX_RECORD_BYTES, TextStream, open_bytes


def skip_line(source: TextStream, far_enough: float = math.inf) -> int:
    """Move past the next line break, or at least `far_enough` towards it, and return the distance."""
    skipped = 0
    while skipped < far_enough and (piece := source.stream.readline(CHUNK_BYTES)):
        skipped += len(piece)
        if piece.endswith(b"\n"):
            break
    return skipped


def seek_line(source: TextStream, offset: int, end: int | None = None) -> int:
    """Move to the first line that starts at or after `offset`, and return where that is.

    The search stops beyond `end`, or each slice of one huge line would read all the rest of it.
    """
    if offset <= source.bom_length:
        return source.stream.seek(source.bom_length) if source.is_seekable else source.bom_length
    source.stream.seek(offset - 1)
    return offset - 1 + skip_line(source, math.inf if end is None else end - offset + 1)


def lines_between(source: TextStream, start: int, end: int | None) -> Iterator[tuple[int, bytes | None]]:
    """The offset and content of each line that starts in the range. One past the size limit is None."""
    position = seek_line(source, start, end)
    while (end is None or position < end) and (line := source.stream.readline(MAX_RECORD_BYTES + 1)):
        fits = len(line) <= MAX_RECORD_BYTES
        yield position, line if fits else None
        position += len(line) if fits or line.endswith(b"\n") else len(line) + skip_line(source)


def lines_before(uri: str, offset: int) -> int:
    """Count line breaks before `offset` in a plain file, going on from the nearest earlier count."""
    counts = _counts_so_far(describe_file(uri))
    position = max(known for known in counts if known <= offset)
    count = counts[position]
    with open_bytes(uri) as stream:
        stream.seek(position)
        while chunk := stream.read(min(CHUNK_BYTES, offset - position)):
            count += chunk.count(b"\n")
            position += len(chunk)
    counts[offset] = count
    return count


@lru_cache(maxsize=16)
def _counts_so_far(file: StoredFile) -> dict[int, int]:
    """Without this memory, a fault in every slice of a large file would take quadratic time to report."""
    return {0: 0}
