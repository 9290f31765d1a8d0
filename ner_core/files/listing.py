"""Expand files, folders, globs and URIs into a list of files, without opening any."""

import glob
import os
import re
import stat
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fsspec.utils import glob_translate

from ner_core import storage
from ner_core.errors import InputError
from ner_core.messages import error_at

_STAMP_FIELDS = ("ETag", "etag", "generation", "mtime", "LastModified", "updated", "created")


class StoredFile(NamedTuple):
    """One version of a local or remote file."""

    uri: str  # absolute
    size: int
    stamp: str  # changes when the content does


def list_files(locations: Sequence[str]) -> list[StoredFile]:
    """Return every file under `locations`, sorted, once each. A location with no files is an InputError."""
    files: dict[str, StoredFile] = {}
    for location in locations:
        if not location:
            raise InputError("a path is empty; name a file, a folder or a glob")
        try:
            found = list(_list_local(location) if storage.is_local(location) else _list_remote(location))
        except InputError:
            raise
        except Exception as error:  # each store's client has exceptions of its own
            problem = f"cannot be listed ({error}); check the path and access"
            raise error_at(location, None, problem) from error
        if not found:
            raise error_at(location, None, "no such file, or no files in it; check the path")
        files.update((file.uri, file) for file in found)
    return sorted(files.values())


def describe_file(uri: str) -> StoredFile:
    """Return the present size and stamp of one file."""
    if storage.is_local(uri):
        path = storage.absolute(uri)
        return _local_file(path, os.stat(path))
    filesystem, path = storage.resolve(uri)
    return _remote_file(uri, filesystem.info(path))


def _is_skipped(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "_SUCCESS"  # Office hides its lock files, named ~$…


def _list_local(location: str) -> Iterator[StoredFile]:
    path = storage.absolute(location)
    if os.path.exists(path):
        if not (os.path.isfile(path) or os.path.isdir(path)):
            problem = "is a pipe or a device, which cannot be read twice; save it to a file"
            raise error_at(location, None, problem)
        yield from _walk(path)
        return
    # Only what the user typed is a pattern: the working folder's own name may hold brackets.
    for match in glob.glob(os.path.expanduser(location.removeprefix("file://")), recursive=True):
        if not _is_skipped(os.path.basename(match)):
            yield from _walk(os.path.abspath(match))


def _walk(path: str, ancestors: tuple[tuple[int, int], ...] = ()) -> Iterator[StoredFile]:
    """Yield the files under a local path. Links are followed, except back to a folder in `ancestors`."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        if os.path.islink(path):  # listed, so that reading it reports the broken link
            yield StoredFile(path, 0, "broken link")
        return
    identity = (status.st_dev, status.st_ino)
    if stat.S_ISREG(status.st_mode):
        yield _local_file(path, status)
    elif stat.S_ISDIR(status.st_mode) and identity not in ancestors:
        for name in os.listdir(path):
            if not _is_skipped(name):
                yield from _walk(os.path.join(path, name), (*ancestors, identity))


def _local_file(path: str, status: os.stat_result) -> StoredFile:
    return StoredFile(path, status.st_size, str(status.st_mtime_ns))


def _list_remote(location: str) -> Iterator[StoredFile]:
    filesystem, path = storage.resolve(location)
    path = path.rstrip("/")
    entries = filesystem.find(path, detail=True)
    root = path
    pattern = ""
    if not entries and (wildcard := re.search(r"[*?[]", path)):
        root = path[: wildcard.start()].rpartition("/")[0]
        entries = filesystem.find(root, detail=True)
        pattern = f"{glob_translate(path)}|{glob_translate(path + '/**')}"
    protocol = location.partition("://")[0]
    for name, entry in entries.items():
        is_file = entry["type"] == "file" and not name.endswith("/")  # consoles make folders as empty keys
        if is_file and re.match(pattern, name) and not any(map(_is_skipped, name[len(root) :].split("/"))):
            yield _remote_file(f"{protocol}://{name}", entry)


def _remote_file(uri: str, entry: dict[str, Any]) -> StoredFile:
    stamp = next((entry[field] for field in _STAMP_FIELDS if entry.get(field)), "")
    return StoredFile(uri, int(entry["size"]), str(stamp))
