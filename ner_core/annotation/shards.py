"""Packing what is left to do into shards of a few megabytes. Packing never changes the rows."""

import msgspec

from ner_core.annotation.file_ranges import FileRange, cut, cut_records
from ner_core.documents import reader
from ner_core.documents.reader import DocumentOptions
from ner_core.errors import InputError
from ner_core.files import parquet_records
from ner_core.files.listing import StoredFile
from ner_core.files.streams import suffix_of

_COST_OF_OPENING = 1000  # in bytes of text; it also bounds the number of files in a shard
_MIN_SHARDS = 32  # so that the workers of a small job end at about the same time
_MAX_SHARES_OF_A_ROW_GROUP = 16  # each reads past the rows before its own


class Limits(msgspec.Struct, frozen=True):
    smallest_shard_bytes: int = 1_000_000
    largest_shard_bytes: int = 8_000_000
    block_characters: int = 400_000
    part_characters: int = 16_000_000
    part_seconds: float = 30  # the most work that a kill costs a worker, give or take a block


class Shard(msgspec.Struct):
    pieces: list[FileRange]
    size: int


def make_shards(pending: dict[str, list[FileRange]], options: DocumentOptions, limits: Limits) -> list[Shard]:
    total = sum(pieces[0].size + _COST_OF_OPENING for pieces in pending.values())
    target = min(max(total // _MIN_SHARDS, limits.smallest_shard_bytes), limits.largest_shard_bytes)
    shards, group = [], Shard([], 0)
    for pieces in pending.values():
        if pieces[0].size > target:
            shards += _slice(pieces, options, target)
            continue
        group.pieces += pieces
        group.size += pieces[0].size + _COST_OF_OPENING
        if group.size >= target:
            shards.append(group)
            group = Shard([], 0)
    # A file that cannot be split should not be the last to start.
    return sorted([*shards, group] if group.pieces else shards, key=lambda shard: -(shard.size // target))


def _slice(gaps: list[FileRange], options: DocumentOptions, target: int) -> list[Shard]:
    file = StoredFile(gaps[0].uri, gaps[0].size, gaps[0].stamp)
    try:
        starts = [start for start, _ in reader.slices(file, options, target)][1:]
        pieces = [piece for gap in gaps for piece in cut(gap, starts)]
        if suffix_of(file.uri) in parquet_records.SUFFIXES:
            pieces = _share_row_groups(pieces, target)
    except (InputError, OSError):  # its worker will meet the same fault, and report it
        starts, pieces = [], gaps
    return [Shard([piece], file.size // max(len(starts) + 1, len(pieces))) for piece in pieces]


def _share_row_groups(pieces: list[FileRange], target: int) -> list[FileRange]:
    """Most writers put a million rows in a group, which would leave a large file to one worker."""
    with parquet_records.open_parquet(pieces[0].uri) as parquet:
        groups = [parquet.metadata.row_group(number) for number in range(parquet.num_row_groups)]
    shared = []
    for piece in pieces:
        held = groups[piece.start : piece.end]
        shares = min(sum(group.total_byte_size for group in held) // target, _MAX_SHARES_OF_A_ROW_GROUP)
        shared += cut_records(piece, sum(group.num_rows for group in held), shares)
    return shared
