"""Listing the input store."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ner_core import storage
from ner_core.annotation.file_ranges import FileRange
from ner_core.annotation.parts import PART_NAME
from ner_core.documents.formats.registry import BY_SUFFIX, is_supported
from ner_core.errors import InputError
from ner_core.files.listing import list_files


@dataclass(frozen=True)
class Store:
    """The document files by URI, each as a range that covers it whole, and the files that are not read."""

    files: dict[str, FileRange]
    ignored: list[str]


def list_store(inputs: Sequence[str], own_folders: Iterable[str]) -> Store:
    """List `inputs`, leaving out any output or model folder that lies within them."""
    prefixes = tuple(spelling + "/" for folder in own_folders for spelling in _spellings(folder))
    files = {}
    ignored = []
    for file in list_files(inputs):
        if file.uri.startswith(prefixes):
            continue
        printable = file.uri.encode(errors="backslashreplace").decode()
        is_annotation = PART_NAME.fullmatch(file.uri.rpartition("/")[2])
        if is_supported(file.uri) and printable == file.uri and not is_annotation:
            files[file.uri] = FileRange(file.uri, file.size, file.stamp)
        else:
            ignored.append(printable)
    if not files:
        example = f" (such as {ignored[0]})" if ignored else ""
        raise InputError(
            f"{', '.join(inputs)}: no document files, only other files{example}; annotate reads "
            f"{', '.join(BY_SUFFIX)}, outside its own output"
        )
    return Store(files, ignored)


def _spellings(folder: str) -> set[str]:
    return {folder, os.path.realpath(folder)} if storage.is_local(folder) else {folder}
