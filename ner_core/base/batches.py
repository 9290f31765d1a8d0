"""Batches of bounded size from a stream, so that memory does not grow with it."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

BLOCK_CHARACTERS = 1_000_000  # of text that a model is given at once

Item = TypeVar("Item")


def batch_by_size(items: Iterable[Item], size_of: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """Consecutive batches whose sizes add up to `limit` at most. A larger item is a batch of its own."""
    batch: list[Item] = []
    filled = 0
    for item in items:
        size = size_of(item) or 1  # an empty item takes memory too
        if batch and filled + size > limit:
            yield batch
            batch = []
            filled = 0
        batch.append(item)
        filled += size
    if batch:
        yield batch
