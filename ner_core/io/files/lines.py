"""Read the lines in a byte range of a file, in bounded memory, and count lines on demand."""

import io
import math
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, chain

from ner_core.io.files.listing import StoredFile, describe_file
from ner_core.io.files.streams import CHUNK_BYTES, MAX_RECORD_BYTES, TextStream, open_bytes

Line = tuple[int, bytes | None]  # its offset, and its content unless that is too large


def _skip_line(source: TextStream, limit: float = math.inf) -> int:
    """Move past the next line break, giving up after `limit` bytes. Return the number of bytes skipped."""
    skipped = 0
    while skipped < limit and (chunk := source.stream.readline(CHUNK_BYTES)):
        skipped += len(chunk)
        if chunk.endswith(b"\n"):
            break
    return skipped


def seek_line(source: TextStream, offset: int, end: int | None = None) -> int:
    """Move to the first line that starts at or after `offset`, and return where that is.

    The search stops beyond `end`, or each slice of one huge line would read all the rest of it.
    """
    if offset <= source.bom_length:
        return source.stream.seek(source.bom_length) if source.is_seekable else source.bom_length
    source.stream.seek(offset - 1)
    return offset - 1 + _skip_line(source, math.inf if end is None else end - offset + 1)


def lines_between(source: TextStream, start: int, end: int | None) -> Iterator[Line]:
    """Yield each line that starts in the range."""
    return chain.from_iterable(_runs_of_lines(source, start, end))


def _runs_of_lines(source: TextStream, start: int, end: int | None) -> Iterator[Iterable[Line]]:
    """Yield the whole lines in the stream's buffer together, and one that goes beyond it by itself."""
    position = seek_line(source, start, end)
    end = sys.maxsize if end is None else end
    while position < end and (buffered := source.stream.peek()):
        if size := buffered.rfind(b"\n", 0, min(end - position, MAX_RECORD_BYTES)) + 1:
            lines = io.BytesIO(source.stream.read(size)).readlines()
            yield zip(accumulate(map(len, lines), initial=position), lines, strict=False)
            position += size
        else:
            line = source.stream.readline(MAX_RECORD_BYTES + 1)
            fits = len(line) <= MAX_RECORD_BYTES
            yield [(position, line if fits else None)]
            position += len(line) if fits or line.endswith(b"\n") else len(line) + _skip_line(source)


def lines_before(uri: str, offset: int) -> int:
    """Count the line breaks before `offset` in an uncompressed file."""
    counts = _line_count_cache(describe_file(uri))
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
def _line_count_cache(file: StoredFile) -> dict[int, int]:
    """Return the counts made so far, by offset. Else an error in every slice takes quadratic time."""
    return {0: 0}
