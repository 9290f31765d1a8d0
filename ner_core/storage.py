"""Local paths and object-store URIs behind one set of functions."""

import os
import uuid
from typing import TypeVar

import fsspec
import msgspec

from ner_core.errors import InputError

Record = TypeVar("Record")
Location = str | os.PathLike[str]

_EXTRAS = {"s3": "aws", "gs": "gcp", "gcs": "gcp"}


def is_local(uri: Location) -> bool:
    return fsspec.core.split_protocol(os.fspath(uri))[0] in (None, "file")


def resolve(uri: Location) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system that holds `uri`, and the path within it."""
    if is_local(uri):
        local = fsspec.filesystem("file", auto_mkdir=True)
        return local, local._strip_protocol(os.fspath(uri))
    protocol = fsspec.core.split_protocol(os.fspath(uri))[0]
    try:
        # Other processes write to the same folders, so a remembered listing would be stale.
        filesystem, path = fsspec.core.url_to_fs(uri, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        remedy = f"install Tagmill with its [{_EXTRAS[protocol]}] extra" if protocol in _EXTRAS else error
        raise InputError(f"{uri}: cannot open {protocol}:// locations: {remedy}") from error
    return filesystem, path


def absolute(uri: Location) -> str:
    """The spelling of `uri` that means the same in any process and working folder."""
    return resolve(uri)[1] if is_local(uri) else os.fspath(uri).rstrip("/")


def join(folder: Location, *names: str) -> str:
    return "/".join([os.fspath(folder).rstrip("/"), *names])


def exists(uri: Location) -> bool:
    filesystem, path = resolve(uri)
    return bool(filesystem.exists(path))


def read_bytes(uri: Location) -> bytes:
    filesystem, path = resolve(uri)
    return bytes(filesystem.cat_file(path))


def write_bytes(uri: Location, content: bytes) -> None:
    """Write a file that readers see whole or not at all."""
    filesystem, path = resolve(uri)
    if not is_local(uri):
        filesystem.pipe_file(path, content)
        return
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name}.{uuid.uuid4().hex}.draft")
    try:
        with filesystem.open(draft, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.remove(draft)


def write_record(uri: Location, record: object) -> None:
    write_bytes(uri, msgspec.json.format(msgspec.json.encode(record)) + b"\n")


class _Versioned(msgspec.Struct):
    format_version: int


def read_record(uri: Location, kind: type[Record], newest_version: int) -> Record:
    """Read one of our own JSON files, refusing a damaged one or one from a later Tagmill."""
    content = read_bytes(uri)
    try:
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if version > newest_version:
            raise InputError(
                f"{uri}: format version {version} is newer than this Tagmill reads ({newest_version}); "
                "upgrade Tagmill"
            )
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{uri}: damaged ({error}); restore it from a copy, or make it again") from error
