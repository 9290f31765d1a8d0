"""Parquet files, a batch at a time. Arrow is imported late, since most commands start without it."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from ner_core.base.messages import error_at, parser_error
from ner_core.io import storage
from ner_core.io.files.records import Record
from ner_core.io.files.streams import CHUNK_BYTES, WRONG_ENCODING, EncodingError, is_store_failure, open_bytes
from ner_core.io.object_stores import RemoteFile

SUFFIXES = (".parquet", ".pq", ".parq")
MAGIC = b"PAR1"

_DAMAGED = "is not a whole Parquet file; copy it again"
_BATCH_BYTES = 4 << 20
_MAX_BATCH_ROWS = 256  # bounds memory where texts repeat, since a row group's size counts each only once


@contextmanager
def open_parquet(uri: str, if_damaged: str = _DAMAGED, *, is_ours: bool = False) -> Iterator[Any]:
    """Open a `pyarrow.parquet.ParquetFile`. Damage that is found while it is open raises InputError.

    A file that `is_ours` is uncompressed and has small row groups, so just the bytes asked for are fetched.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with _open_exactly(uri) if is_ours else _open_unpacked(uri) as source:
            # Without a buffer size, Arrow would load a whole row group, which can be the whole file.
            # In nanoseconds, Spark's INT96 timestamps would wrap round outside the years 1677 to 2262.
            buffer_size = 0 if is_ours else CHUNK_BYTES
            yield pq.ParquetFile(
                source, buffer_size=buffer_size, pre_buffer=False, coerce_int96_timestamp_unit="us"
            )
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if is_store_failure(error):
            raise
        raise error_at(uri, None, parser_error(if_damaged, error)) from error


def _open_exactly(uri: str) -> Any:
    import pyarrow as pa

    return pa.OSFile(storage.absolute(uri)) if storage.is_local(uri) else RemoteFile(uri, "none")


@contextmanager
def _open_unpacked(uri: str) -> Iterator[Any]:
    with open_bytes(uri) as stream, tempfile.SpooledTemporaryFile(_BATCH_BYTES) as unpacked:
        if not stream.seekable():  # compressed as a whole, while the index is at the end
            shutil.copyfileobj(stream, unpacked)
        yield stream if stream.seekable() else unpacked


def read_parquet(
    file: Any, columns: Sequence[str], start: int = 0, end: int | None = None
) -> Iterator[Record]:
    """Yield the rows of the row groups from `start` to `end`. A row's line is its number, from 1."""
    for position, batch in read_batches(file, columns, start, end):
        yield from batch_records(batch, position)


def read_batches(file: Any, columns: Sequence[str], start: int, end: int | None) -> Iterator[tuple[int, Any]]:
    """Yield small batches of those row groups, each with the number of rows before it in the file."""
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    position = sum(group.num_rows for group in groups[:start])
    for index, group in list(enumerate(groups))[start:end]:
        rows = min(_MAX_BATCH_ROWS, 1 + _BATCH_BYTES * group.num_rows // (group.total_byte_size + 1))
        for batch in file.iter_batches(rows, row_groups=[index], columns=columns, use_threads=False):
            yield position, batch
            position += batch.num_rows


def batch_records(batch: Any, first_position: int) -> Iterator[Record]:
    for position, value in enumerate(_rows(batch), first_position):
        yield Record(position, value, partial(int, position + 1))


def _rows(batch: Any) -> list[Any]:
    """Return the batch's rows as dictionaries, with a RecordError for each that cannot be converted."""
    may_hold_maps = any(type_.num_fields or hasattr(type_, "storage_type") for type_ in batch.schema.types)
    try:
        return batch.to_pylist(maps_as_pydicts="lossy" if may_hold_maps else None)  # None is much faster
    except (ValueError, OverflowError, KeyError) as error:  # KeyError: an unknown time zone
        if batch.num_rows > 1:
            return [row for index in range(batch.num_rows) for row in _rows(batch.slice(index, 1))]
        if isinstance(error, UnicodeDecodeError):
            return [EncodingError(WRONG_ENCODING)]
        return [parser_error("a value cannot be read, such as a time in an unknown zone; fix the row", error)]
