"""What a set of labelled files holds, and what is odd in it."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
import xxhash

from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.layout import Layout
from ner_core.labelled.reader import read
from ner_core.labelled.sentence import Sentence
from ner_core.messages import place, printable, quoted
from ner_core.schemes import tags_to_spans

_EXAMPLES = 3
_PAIRS_SHOWN = 10


class FileStats(msgspec.Struct):
    file: str
    format: str
    scheme: str | None  # None for character spans
    reading: str
    documents: int = 0
    sentences: int = 0
    tokens: int = 0
    entities: int = 0
    longest_sentence: int = 0
    types: dict[str, int] = {}
    types_only_here: list[str] = []
    notes: Diagnostics = msgspec.field(default_factory=Diagnostics)


class Occurrence(msgspec.Struct):
    text: str
    places: list[str]


class Finding(msgspec.Struct):
    """Distinct sentences with something in common."""

    sentences: int = 0
    examples: list[Occurrence] = []

    def add(self, sentence: Sentence, *places: str) -> None:
        self.sentences += 1
        if len(self.examples) < _EXAMPLES:
            self.examples.append(Occurrence(" ".join(sentence.tokens), list(places)))


class Overlap(Finding, kw_only=True):
    files: tuple[str, str]


class Inspection(msgspec.Struct):
    files: list[FileStats]
    conflicts: Finding  # labelled in two ways, within a file or across files
    shared: list[Overlap]


def inspect_files(layouts: Sequence[Layout]) -> Inspection:
    repeats = _Repeats()
    files = [_survey_file(layout, repeats) for layout in layouts]
    files_with = Counter(label for file in files for label in file.types)
    if len(files) > 1:
        for file in files:
            file.types_only_here = [label for label in file.types if files_with[label] == 1]
    return Inspection(files, repeats.conflicts, list(repeats.shared.values()))


def describe(found: Inspection) -> Iterator[str]:
    for file in found.files:
        yield place(file.file)
        yield from (f"  {line}" for line in _describe_file(file))
    yield from _describe_finding("sentences labelled in two ways", found.conflicts)
    largest = sorted(found.shared, key=lambda overlap: -overlap.sentences)
    for overlap in largest[:_PAIRS_SHOWN]:
        yield from _describe_finding(f"sentences in both {' and '.join(map(place, overlap.files))}", overlap)
    if len(largest) > _PAIRS_SHOWN:
        yield f"further pairs of files that share sentences: {len(largest) - _PAIRS_SHOWN:,} (see --json)"
    if len(found.files) > 1 and not found.shared:
        yield "sentences shared between files: 0"


def _survey_file(layout: Layout, repeats: "_Repeats") -> FileStats:
    scheme = None if layout.shape == "character spans" else layout.tags.scheme
    file = FileStats(layout.uri, layout.format, scheme, layout.describe())
    types: Counter[str] = Counter()
    for sentence in read(layout, file.notes):
        file.documents += sentence.starts_document
        file.sentences += 1
        file.tokens += len(sentence.tokens)
        file.longest_sentence = max(file.longest_sentence, len(sentence.tokens))
        types.update(span.label for span in tags_to_spans(sentence.tags))
        repeats.add(sentence, layout.uri)
    file.entities, file.types = types.total(), dict(types.most_common())
    return file


class _Repeats:
    """Holds hashes and not sentences, so that a large corpus fits."""

    def __init__(self) -> None:
        self.conflicts = Finding()
        self.shared: dict[tuple[str, str], Overlap] = {}
        self._first_tags: dict[int, int | None] = {}  # None once its conflict is counted
        self._first_lines: dict[int, dict[str, int]] = {}  # in each file that has the sentence

    def add(self, sentence: Sentence, uri: str) -> None:
        key, tags = _digest(sentence.tokens), _digest(sentence.tags)
        lines = self._first_lines.setdefault(key, {})
        if self._first_tags.setdefault(key, tags) not in (tags, None):
            self._first_tags[key] = None
            self.conflicts.add(sentence, place(*next(iter(lines.items()))), place(uri, sentence.line))
        if uri not in lines:
            for other, line in lines.items():
                overlap = self.shared.setdefault((other, uri), Overlap(files=(other, uri)))
                overlap.add(sentence, place(other, line), place(uri, sentence.line))
            lines[uri] = sentence.line


def _digest(items: list[str]) -> int:
    return xxhash.xxh3_64_intdigest(msgspec.msgpack.encode(items))


def _describe_file(file: FileStats) -> Iterator[str]:
    yield f"read as {file.reading}"
    yield (
        f"documents: {file.documents:,}, sentences: {file.sentences:,}, tokens: {file.tokens:,}, "
        f"entities: {file.entities:,}, longest sentence: {file.longest_sentence:,}"
    )
    if file.types:
        yield printable("types: " + ", ".join(f"{label} {count:,}" for label, count in file.types.items()))
    if file.types_only_here:
        yield printable(f"types in no other file: {', '.join(file.types_only_here)}")
    yield from file.notes.describe()


def _describe_finding(title: str, finding: Finding) -> Iterator[str]:
    yield f"{title}: {finding.sentences:,}"
    for example in finding.examples:
        yield f"  {quoted(example.text)} at {' and '.join(example.places)}"
