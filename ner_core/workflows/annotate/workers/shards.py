"""Packing what is left to do into shards of a few megabytes. Packing never changes the rows."""

import msgspec

from ner_core.base.errors import InputError
from ner_core.data.documents import reader
from ner_core.data.documents.formats.registry import format_of
from ner_core.data.documents.reader import DocumentOptions
from ner_core.inference.registry import ModelSpec
from ner_core.io.files.listing import StoredFile
from ner_core.workflows.annotate.stored.file_ranges import FileRange, split_records, split_slices
from ner_core.workflows.annotate.stored.fingerprints import may_be_log

_FILE_OVERHEAD = 1000  # in bytes of text; it also bounds the number of files in a shard
_MIN_SHARDS = 32  # so that the workers of a small job end at about the same time
# Each share of a row group reads past the rows before its own, so 16 add 4% to the work, and 8 add 2%.
_MAX_SHARES_OF_A_ROW_GROUP = 16
_SMALL_ROW_GROUP_BYTES = 128_000_000  # which half as many workers tag in seconds


class Limits(msgspec.Struct, frozen=True):
    """The sizes of shards (a worker's task), blocks (one call of the predictor) and parts (output files).

    A character of text counts once for each of its bytes in UTF-8.
    """

    smallest_shard_bytes: int = 1_000_000
    largest_shard_bytes: int = 8_000_000
    block_characters: int = 1_000_000
    part_characters: int = 16_000_000
    part_seconds: float = 30  # the most work that a kill costs a worker, give or take a block


def limits_for(model: ModelSpec, gpu: bool) -> Limits:
    """A transformer tags about two kilobytes a second on a core, so its work is saved in small steps."""
    if model.is_teacher and not gpu:
        return Limits(
            smallest_shard_bytes=30_000, largest_shard_bytes=500_000, block_characters=12_000, part_seconds=10
        )
    return Limits()


class Shard(msgspec.Struct):
    """The file ranges of one task, and roughly how many bytes they hold."""

    ranges: list[FileRange]
    size: int


def make_shards(pending: dict[str, list[FileRange]], options: DocumentOptions, limits: Limits) -> list[Shard]:
    """Group small files and split large ones into shards of similar size.

    The largest come first, so that a file that cannot be split is not the last to start.
    """
    total = sum(_bytes_to_read(ranges, options) + _FILE_OVERHEAD for ranges in pending.values())
    target = min(max(total // _MIN_SHARDS, limits.smallest_shard_bytes), limits.largest_shard_bytes)
    shards = []
    group = Shard([], 0)
    for ranges in pending.values():
        size = _bytes_to_read(ranges, options)
        if size > target:
            shards += _split_file(ranges, options, target)
            continue
        group.ranges += ranges
        group.size += size + _FILE_OVERHEAD
        if group.size >= target:
            shards.append(group)
            group = Shard([], 0)
    return sorted([*shards, group] if group.ranges else shards, key=lambda shard: -(shard.size // target))


def _bytes_to_read(ranges: list[FileRange], options: DocumentOptions) -> int:
    """The size of one file's ranges. Only a log's are in bytes; any other file counts whole."""
    size = ranges[0].size
    if not may_be_log(ranges[0].uri, options):
        return size
    return min(size, sum((size if each.end is None else each.end) - each.start for each in ranges))


def _split_file(gaps: list[FileRange], options: DocumentOptions, target: int) -> list[Shard]:
    """One file's pending ranges, as shards of about `target` bytes where its format can be split."""
    file = StoredFile(gaps[0].uri, gaps[0].size, gaps[0].stamp)
    try:
        starts = [start for start, _ in reader.slices(file, options, target)][1:]
        ranges = [file_range for gap in gaps for file_range in split_slices(gap, starts)]
        ranges = _share_row_groups(ranges, options, target)
    except (InputError, OSError):  # its worker will meet the same fault, and report it
        starts = []
        ranges = gaps
    share = file.size // max(len(starts) + 1, len(ranges))
    return [Shard([each], min(share, _bytes_to_read([each], options))) for each in ranges]


def _share_row_groups(ranges: list[FileRange], options: DocumentOptions, target: int) -> list[FileRange]:
    """Split ranges within large row groups. Most writers put a million rows in one: too many for a worker."""
    uri = ranges[0].uri
    groups = format_of(uri, options.format).row_groups(uri)  # with none, nothing is split
    shared = []
    for file_range in ranges:
        held = groups[file_range.start : file_range.end]
        size = sum(group.size for group in held)
        most = _MAX_SHARES_OF_A_ROW_GROUP // (2 if size < _SMALL_ROW_GROUP_BYTES else 1)
        shared += split_records(file_range, sum(group.rows for group in held), min(size // target, most))
    return shared
