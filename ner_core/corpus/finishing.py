"""The last step of a corpus: check the totals, write the vocabularies, and then the manifest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

import msgspec
import xxhash

from ner_core import storage
from ner_core.corpus.cleanup import CleanedSlice, WrittenPart, check_types
from ner_core.corpus.counting import SIGNS, Counts, add_up
from ner_core.corpus.folder import SPLITS
from ner_core.corpus.layout import MANIFEST, Manifest, SourceSummary, Split, vocabulary_kinds
from ner_core.corpus.plan import CorpusConfig
from ner_core.corpus.vocabulary import Vocabulary
from ner_core.errors import InputError
from ner_core.labelled.diagnostics import Diagnostics
from ner_core.schemes import tag_set
from ner_core.text.conventions import Conventions


def finish(
    recipe: CorpusConfig, cleaned: Iterable[CleanedSlice], counted: Iterable[tuple[str, Counts]]
) -> None:
    slices = sorted(cleaned, key=lambda piece: piece.source.number)
    parts = [part for piece in slices for part in piece.parts]
    sources = _sources(slices)
    splits = {
        name: _split([part for part in parts if part.split == name])
        for name in SPLITS
        if name != "test" or any(source.split == name for source in sources)
    }
    _check(splits, sources, held_out=recipe.hold_out_below is not None)

    counts: dict[str, Counts] = {}
    for kind, share in counted:
        counts.setdefault(kind, {}).update(share)
    counts["tags"] = dict.fromkeys(tag_set(splits["train"].entities, recipe.scheme), 0) | counts["tags"]
    sizes: dict[str, int] = {}
    for kind in vocabulary_kinds(recipe.text.unit):
        vocabulary = Vocabulary.from_counts(kind, counts.get(kind, {}))
        storage.write_bytes(storage.join(recipe.output, "vocab", f"{kind}.parquet"), vocabulary.to_parquet())
        sizes[kind] = len(vocabulary)

    text = msgspec.structs.replace(recipe.text, conventions=Conventions.from_observations(counts[SIGNS]))
    identity = [text, recipe.scheme, recipe.min_count, [(part.split, part.digest) for part in parts]]
    manifest = Manifest(
        digest=xxhash.xxh3_128_hexdigest(msgspec.json.encode(identity)),
        text=text,
        scheme=recipe.scheme,
        min_count=recipe.min_count,
        splits=splits,
        dev_held_out=recipe.hold_out_below is not None,
        tokens_split=sum(piece.tokens_split for piece in slices),
        vocabulary_sizes=sizes,
        sources=sources,
    )
    storage.write_record(storage.join(recipe.output, MANIFEST), manifest)


def _split(parts: Sequence[WrittenPart]) -> Split:
    return Split(
        files=[part.name for part in parts],
        sentences=sum(part.sentences for part in parts),
        tokens=sum(part.tokens for part in parts),
        entities=dict(sorted(add_up(part.entities for part in parts).items())),
    )


def _sources(slices: Sequence[CleanedSlice]) -> list[SourceSummary]:
    sources = []
    for (split, uri), group in groupby(slices, lambda piece: (piece.source.split, piece.source.layout.uri)):
        pieces, notes = list(group), Diagnostics()
        for piece in pieces:
            notes.merge(piece.notes)
        sentences = sum(part.sentences for piece in pieces for part in piece.parts)
        reading = pieces[0].source.layout.describe()
        sources.append(SourceSummary(split=split, uri=uri, read_as=reading, sentences=sentences, notes=notes))
    return sources


def _check(splits: dict[str, Split], sources: Sequence[SourceSummary], held_out: bool) -> None:
    first_file = {source.split: source.uri for source in reversed(sources)}
    if held_out and not (splits["train"].sentences and splits["dev"].sentences):
        raise InputError(
            f"{first_file['train']}: too few different sentences to hold some out; add more, or give --dev"
        )
    for name, split in splits.items():
        if not split.sentences:
            raise InputError(f"{first_file[name]}: no sentences for {name}; check it with `tagmill inspect`")
    if not splits["train"].entities:
        raise InputError(f"{first_file['train']}: no entities to train on; check it with `tagmill inspect`")
    check_types(Counter(splits["train"].entities), first_file["train"])
