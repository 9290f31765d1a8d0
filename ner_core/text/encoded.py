"""Many sentences with no Python object per token."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Self

import numpy as np


@dataclass
class Sentences:
    words: list[str]  # the distinct tokens
    word_index: np.ndarray  # [tokens] into `words`
    lengths: np.ndarray  # [sentences], none of them 0

    def __post_init__(self) -> None:
        self.bounds = bounds_of(self.lengths)

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> Self:
        numbers: dict[str, int] = defaultdict(count().__next__)  # a new word takes the next number
        kept = [tokens for tokens in sentences if len(tokens)]
        index = np.fromiter(map(numbers.__getitem__, chain.from_iterable(kept)), np.int64)
        return cls(list(numbers), index, np.array(list(map(len, kept)), np.int64))


class Members:
    """`np.isin` for a fixed set of small numbers, without its cost on every call."""

    def __init__(self, members: Sequence[int]) -> None:
        self._table = np.isin(np.arange(max(members) + 2), members)

    def among(self, numbers: np.ndarray) -> np.ndarray:
        return self._table.take(numbers, mode="clip")


def bounds_of(lengths: np.ndarray) -> np.ndarray:
    """Where each run starts, and where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=bounds[1:])
    return bounds


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`range(start, start + length)` for each pair, end to end."""
    bounds = bounds_of(lengths)
    return np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])


def batches(lengths: np.ndarray, most_tokens: int, most_sentences: int) -> list[slice]:
    """Cut sentences, in the order given, into runs within both limits. A longer sentence goes alone."""
    bounds = bounds_of(lengths)
    cuts = [0]
    while (start := cuts[-1]) < len(lengths):
        fitting = int(np.searchsorted(bounds, bounds[start] + most_tokens, "right")) - 1
        cuts.append(min(max(fitting, start + 1), start + most_sentences))
    return list(map(slice, cuts, cuts[1:]))
