"""What is left to do: the store less the output."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ner_core.annotation.file_ranges import FileRange, gaps
from ner_core.annotation.output import Output
from ner_core.annotation.record import FileCounts
from ner_core.annotation.store import Store
from ner_core.documents import reader
from ner_core.documents.reader import DocumentOptions
from ner_core.errors import InputError


@dataclass
class Plan:
    store: Store
    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    pending: dict[str, list[FileRange]] = field(default_factory=dict)

    def counts(self) -> FileCounts:
        return FileCounts(
            new=len(self.new),
            changed=len(self.changed),
            unfinished=len(self.unfinished),
            unchanged=len(self.store.files) - len(self.pending),
            removed=len(self.removed),
            ignored=len(self.store.ignored),
        )

    def actions(self, prune: bool) -> dict[str, list[str]]:
        pruned = self.removed if prune else []
        return {"tag": self.new, "replace": self.changed, "finish": self.unfinished, "prune": pruned}

    def warnings(self, prune: bool) -> Iterator[str]:
        if self.store.ignored:
            yield f"not read, because of their format or name: {_some(self.store.ignored)}"
        if self.removed and not prune:
            yield f"gone from the store, but their rows stay until --prune: {_some(self.removed)}"
            if self.new:
                yield (
                    "some files vanished and others appeared: if they were renamed, their documents are in "
                    "the output twice until a run with --prune"
                )


def _some(uris: list[str]) -> str:
    return ", ".join(uris[:3]) + (f" and {len(uris) - 3:,} more" if len(uris) > 3 else "")


def make_plan(store: Store, output: Output) -> Plan:
    plan = Plan(store, removed=sorted(output.coverage.keys() - store.files.keys()))
    for uri, whole in sorted(store.files.items()):
        published = output.pieces_of(uri)
        done = [piece for piece in published if piece.version == whole.version]
        if missing := list(gaps(whole, done)):
            plan.pending[uri] = missing
            (plan.unfinished if done else plan.changed if published else plan.new).append(uri)
    return plan


def check_columns(plan: Plan, options: DocumentOptions) -> None:
    """Blame the options if none of a sample of files can be read. One odd file is only that file's fault."""
    uris = [uri for uri in plan.pending if plan.store.files[uri].size]
    if options.named_columns() != DocumentOptions().named_columns():  # a text file cannot vouch for them
        uris = list(filter(reader.has_columns, uris)) or uris
    errors = []
    for uri in uris[:: max(1, len(uris) // 10)]:
        try:
            reader.check(uri, options)
            return
        except InputError as error:
            errors.append(error)
    if errors:
        raise errors[0]
