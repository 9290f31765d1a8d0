"""The workers of one run: this process alone, unless `torch.distributed` has been started."""

from typing import Any, TypeVar

import torch
import torch.distributed as distributed

Item = TypeVar("Item")


class ProcessGroup:
    def __init__(self) -> None:
        is_shared = distributed.is_available() and distributed.is_initialized()
        self.rank = distributed.get_rank() if is_shared else 0
        self.size = distributed.get_world_size() if is_shared else 1

    def add_up(self, values: torch.Tensor) -> None:
        if self.size > 1:
            distributed.all_reduce(values)

    def gather(self, item: Item) -> list[Item]:
        """Every worker's item, in order of rank."""
        items: list[Any] = [item] * self.size
        if self.size > 1:
            distributed.all_gather_object(items, item)
        return items
