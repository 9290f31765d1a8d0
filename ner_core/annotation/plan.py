"""Planning a run: comparing the input store with the output, to find what is left to tag."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ner_core.annotation.file_ranges import FileRange, missing_ranges
from ner_core.annotation.output import Output
from ner_core.annotation.record import FileCounts
from ner_core.annotation.store import Store
from ner_core.documents import reader
from ner_core.documents.formats.registry import format_of
from ner_core.documents.reader import DocumentOptions
from ner_core.errors import InputError


@dataclass
class Plan:
    """The input files' URIs by their state, and in `pending` the ranges that are still to be tagged."""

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
        """The files that a run would act on, by action."""
        pruned = self.removed if prune else []
        return {"tag": self.new, "replace": self.changed, "finish": self.unfinished, "prune": pruned}

    def warnings(self, prune: bool) -> Iterator[str]:
        """Yield warnings about files that are ignored, or that have left the store."""
        if self.store.ignored:
            yield f"not read, because of their format or name: {_first_few(self.store.ignored)}"
        if self.removed and not prune:
            yield f"gone from the store, but their rows stay until --prune: {_first_few(self.removed)}"
            if self.new:
                yield (
                    "some files vanished and others appeared: if they were renamed, their documents are in "
                    "the output twice until a run with --prune"
                )


def _first_few(uris: list[str]) -> str:
    return ", ".join(uris[:3]) + (f" and {len(uris) - 3:,} more" if len(uris) > 3 else "")


def make_plan(store: Store, output: Output) -> Plan:
    """Compare each file of the store with the ranges that the output holds of it."""
    plan = Plan(store, removed=sorted(output.coverage.keys() - store.files.keys()))
    for uri, whole in sorted(store.files.items()):
        published = output.ranges_of(uri)
        done = [file_range for file_range in published if file_range.version == whole.version]
        if missing := list(missing_ranges(whole, done)):
            plan.pending[uri] = missing
            group = plan.unfinished if done else plan.changed if published else plan.new
            group.append(uri)
    return plan


def check_columns(plan: Plan, options: DocumentOptions) -> None:
    """Raise if none of about ten pending files can be read, which points to a wrong option.

    One unreadable file among readable ones only fails by itself, later.
    """
    uris = [uri for uri in plan.pending if plan.store.files[uri].size]
    if options.named_columns() != DocumentOptions().named_columns():  # a text file has no columns
        uris = [uri for uri in uris if format_of(uri).has_columns] or uris
    errors = []
    for uri in uris[:: max(1, len(uris) // 10)]:
        try:
            reader.check(uri, options)
            return
        except InputError as error:
            errors.append(error)
    if errors:
        raise errors[0]
