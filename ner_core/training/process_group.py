"""The workers of one run: this process alone, unless `torch.distributed` has been started."""

from typing import Any, TypeVar

import torch
import torch.distributed as distributed

Item = TypeVar("Item")


class ProcessGroup:
    """The collectives of `torch.distributed`, which do nothing in a single process."""

    def __init__(self) -> None:
        is_distributed = distributed.is_available() and distributed.is_initialized()
        self.rank = distributed.get_rank() if is_distributed else 0
        self.world_size = distributed.get_world_size() if is_distributed else 1

    def all_reduce(self, values: torch.Tensor) -> None:
        """Replace `values` with their sum over all workers."""
        if self.world_size > 1:
            distributed.all_reduce(values)

    def all_gather(self, item: Item) -> list[Item]:
        """Every worker's item, in order of rank."""
        items: list[Any] = [item] * self.world_size
        if self.world_size > 1:
            distributed.all_gather_object(items, item)
        return items
