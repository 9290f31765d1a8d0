"""The output folder, as it is: its parts, what they cover, and what else lies there."""

import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import msgspec

from ner_core import storage
from ner_core.annotation.file_ranges import FileRange
from ner_core.annotation.parts import FORMAT_VERSION, PART_NAME, RUN_ID, PartFooter, Settings, read_footer
from ner_core.annotation.record import RunRecord
from ner_core.errors import InputError

STAGING, REJECTS, RUNS, STATE = "_staging", "_rejects", "_runs", "_state"
INDEX = f"{STATE}/index.json"
# Every name that a run makes, but for the lease and the index, holds its id.
NAMED_BY_A_RUN = re.compile(rf"({STAGING}|{REJECTS}|{RUNS})/\.?(part-|shard-)?{RUN_ID}[^/]*")
_STATE_FILE = re.compile(rf"{STATE}/(index\.json|lease-\d+\.json)")


class Index(msgspec.Struct):
    """The parts as of the last run record, with their sizes. It also saves reading every footer."""

    format_version: int = FORMAT_VERSION
    parts: dict[str, tuple[int, PartFooter]] = {}
    record: RunRecord | None = None


class Output:
    def __init__(self, folder: str, settings: Settings) -> None:
        """Look at `folder`, changing nothing. Refuses one that is not ours, or has other settings."""
        self.folder, self.settings = folder, settings
        self.sizes = own_files(folder)
        self.index = Index()
        if INDEX in self.sizes:
            self.index = storage.read_record(self.uri(INDEX), Index, FORMAT_VERSION)
        self.parts: dict[str, PartFooter] = {}
        self.coverage: dict[str, list[tuple[str, FileRange]]] = defaultdict(list)  # by file: part and piece
        names = sorted(filter(PART_NAME.fullmatch, self.sizes))
        with ThreadPoolExecutor(16) as readers:
            for name, part in zip(names, readers.map(self._describe, names), strict=True):
                self.check_settings(part)
                self.add(name, part)

    def uri(self, *names: str) -> str:
        return storage.join(self.folder, *names)

    def add(self, name: str, part: PartFooter) -> None:
        self.parts[name] = part
        for piece in part.pieces:
            self.coverage[piece.uri].append((name, piece))

    def forget(self, name: str) -> None:
        for uri in {piece.uri for piece in self.parts.pop(name).pieces}:
            self.coverage[uri] = [entry for entry in self.coverage[uri] if entry[0] != name]
            if not self.coverage[uri]:
                del self.coverage[uri]

    def pieces_of(self, uri: str) -> list[FileRange]:
        return [piece for _, piece in self.coverage.get(uri, ())]

    def check_settings(self, part: PartFooter) -> None:
        for field in Settings.__struct_fields__:
            before, now = getattr(part.settings, field), getattr(self.settings, field)
            if before != now:
                raise InputError(
                    f"{self.folder}: this output was made with {_as_typed(field, before)}, and this run has "
                    f"{_as_typed(field, now)}; an output keeps its model and settings, so give a new "
                    "--output folder"
                )

    def _describe(self, name: str) -> PartFooter:
        size, part = self.index.parts.get(name, (None, None))
        return part if part and size == self.sizes[name] else read_footer(self.uri(name))[0]


def _as_typed(field: str, value: object) -> str:
    option = f"--{field.replace('_', '-')}"
    if value in (None, ()):
        return f"no {option}"
    return " ".join([option, *map(repr, value if isinstance(value, tuple) else [value])])


def own_files(folder: str) -> dict[str, int]:
    """The size of each file in an output folder. Refuses a folder that holds anyone else's."""
    sizes = storage.sizes(folder)
    for name in sizes:
        is_ours = PART_NAME.fullmatch(name) or NAMED_BY_A_RUN.fullmatch(name) or _STATE_FILE.fullmatch(name)
        # Desktops and network file systems leave hidden files about, and Parquet readers skip them.
        if not is_ours and not name.rpartition("/")[2].startswith("."):
            place = f"holds {name}, which" if name else "is a file that"
            raise InputError(f"{folder}: {place} annotate did not write; give a new or empty --output folder")
    return sizes
