"""Read a file of documents, whole or in slices, whatever its format."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice, pairwise
from typing import Any

from ner_core.documents.document import (
    DEFAULT_ID_COLUMN,
    Document,
    DocumentOptions,
    Reject,
    document_of,
    no_such_column,
)
from ner_core.errors import InputError
from ner_core.files import json_records, parquet_records, tables
from ner_core.files.headers import find_header
from ner_core.files.listing import StoredFile
from ner_core.files.records import MISSING, Record, look_up, match_name, plain_name
from ner_core.files.streams import (
    MAX_RECORD_BYTES,
    TOO_LARGE,
    WRONG_ENCODING,
    TextStream,
    decode,
    open_text,
    suffix_of,
)
from ner_core.messages import RecordError, error_at, printable

__all__ = ["Document", "DocumentOptions", "Reject", "check", "has_columns", "is_supported", "read", "slices"]

_TEXT_SUFFIXES = (".txt", ".text")
_SUFFIXES = (*json_records.SUFFIXES, *tables.SUFFIXES, *parquet_records.SUFFIXES, *_TEXT_SUFFIXES)
_CHECKED_RECORDS = 100

Slice = tuple[int, int | None]


def is_supported(uri: str) -> bool:
    return suffix_of(uri) in _SUFFIXES


def has_columns(uri: str) -> bool:
    return suffix_of(uri) not in _TEXT_SUFFIXES


def read(
    uri: str, options: DocumentOptions, start: int = 0, end: int | None = None
) -> Iterator[Document | Reject]:
    """The documents of one of the file's `slices`. A bad record is a Reject, a bad file an InputError."""
    name = uri.encode(errors="backslashreplace").decode()  # a file's name need not be UTF-8
    if not has_columns(uri):
        text = _whole_text(uri, options)
        is_sound = isinstance(text, str)
        yield (
            Document(name, str(text), (None,) * len(options.keep)) if is_sound else Reject(name, 1, str(text))
        )
        return
    for record in _records(uri, options, start, end):
        try:
            yield document_of(record.value, f"{name}#{record.position}", options)
        except RecordError as error:
            yield Reject(name, record.line(), printable(error))


def check(uri: str, options: DocumentOptions) -> None:
    """Raise InputError if the head of the file shows a wrong column name or encoding, or no line breaks."""
    if not has_columns(uri):
        head = [Record(0, _whole_text(uri, options), partial(int, 1))]
    else:
        with closing(_records(uri, options)) as records:
            head = [_outline(record) for record in islice(records, _CHECKED_RECORDS)]
    sound = [record for record in head if not isinstance(record.value, RecordError)]
    undecoded = [r for r in head if isinstance(r.value, RecordError) and str(r.value) == WRONG_ENCODING]
    # One damaged record among good ones is only a reject. So are several, if other accents read well.
    if undecoded and (len(undecoded) > 1 or len(sound) < 2) and all(str(r.value).isascii() for r in sound):
        raise error_at(uri, undecoded[0].line(), WRONG_ENCODING)
    if has_columns(uri) and [str(record.value) for record in head] == [TOO_LARGE]:
        raise error_at(uri, head[0].line(), TOO_LARGE)
    objects = [record for record in sound if isinstance(record.value, dict)]
    for name, option in options.named_columns():
        if objects and not any(_has(record.value, name) for record in objects):
            raise error_at(uri, objects[0].line(), no_such_column(name, option, objects[0].value))


def slices(file: StoredFile, options: DocumentOptions, target_bytes: int) -> list[Slice]:
    """Ranges for `read` that together cover the file, of about `target_bytes` each where it can be cut."""
    try:
        cuts = _cuts(file, options, target_bytes) if file.size > target_bytes else []
    except InputError:
        cuts = []  # reading it will report the fault
    return [*pairwise([0, *cuts]), (cuts[-1] if cuts else 0, None)]


def _cuts(file: StoredFile, options: DocumentOptions, target_bytes: int) -> list[int]:
    if suffix_of(file.uri) in json_records.SUFFIXES:
        with open_text(file.uri, options.encoding, by_line=True) as source:
            if source.is_seekable and json_records.is_json_lines(source):
                return list(range(target_bytes, file.size, target_bytes))
    cuts, held = [], 0
    if suffix_of(file.uri) in parquet_records.SUFFIXES:
        with parquet_records.open_parquet(file.uri) as parquet:
            for group in range(parquet.num_row_groups):
                if held >= target_bytes:
                    cuts.append(group)
                    held = 0
                held += parquet.metadata.row_group(group).total_byte_size
    return cuts


def _outline(record: Record) -> Record:
    """The record with only the start of a long text, so that a hundred of them fit in memory."""
    if not isinstance(record.value, dict):
        return record
    short = {key: value[:10_000] if isinstance(value, str) else value for key, value in record.value.items()}
    return record._replace(value=short)


def _has(record: dict[str, Any], name: str) -> bool:
    try:
        return look_up(record, name) is not MISSING
    except RecordError:  # it has several
        return True


def _whole_text(uri: str, options: DocumentOptions) -> str | RecordError:
    with open_text(uri, options.encoding) as source:
        content = source.stream.read(len(source.head) + 1)
        if len(content) > len(source.head):  # only now is the large buffer worth allocating
            content += source.stream.read(MAX_RECORD_BYTES)
    try:
        return decode(content) if len(content) <= MAX_RECORD_BYTES else RecordError(TOO_LARGE)
    except RecordError as error:
        return error


def _records(
    uri: str, options: DocumentOptions, start: int = 0, end: int | None = None
) -> Generator[Record, None, None]:
    suffix = suffix_of(uri)
    if suffix in parquet_records.SUFFIXES:
        with parquet_records.open_parquet(uri) as parquet:
            columns = _columns_used(uri, None, parquet.schema_arrow.names, options)
            yield from parquet_records.read_parquet(parquet, columns, start, end)
    elif suffix in json_records.SUFFIXES:
        with open_text(uri, options.encoding, by_line=True) as source:
            yield from json_records.read_json(source, partial(_has, name=options.text_column), start, end)
    elif suffix in tables.SUFFIXES:
        with open_text(uri, options.encoding) as source:
            if source.head.strip():
                yield from tables.read_table(source, _header(source, options))
    else:
        raise error_at(uri, None, f"is not a kind of file that holds documents; use {', '.join(_SUFFIXES)}")


def _header(source: TextStream, options: DocumentOptions) -> tables.Header:
    wanted = plain_name(options.text_column)
    header = find_header(source, lambda names: wanted in map(plain_name, names))
    # Failing that, the likeliest header serves to tell the user which columns there are.
    header = header or find_header(source, lambda names: sum(map(bool, names)) > 1)
    header = header or find_header(source, any) or tables.Header(",", 1, [])
    try:
        decode("".join(header.names).encode(errors="surrogateescape"))
    except RecordError as error:
        raise error_at(source.uri, header.line, error) from None
    _columns_used(source.uri, header.line, [name.strip() for name in header.names], options)
    return header


def _columns_used(uri: str, line: int | None, names: list[str], options: DocumentOptions) -> list[str]:
    """Which of a table's columns the options need. One that they name has to be there."""
    used = []
    try:
        for path, option in [*options.named_columns(), (options.id_column or DEFAULT_ID_COLUMN, "")]:
            name = match_name(path, names) or match_name(path.partition(".")[0], names)
            if name is not None:
                used.append(name)
            elif option:
                raise no_such_column(path, option, names)
    except RecordError as error:
        raise error_at(uri, line, error) from None
    return list(dict.fromkeys(used))
