"""Vocabularies: ordered by count descending, then by code points, and numbered from 0."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import pyarrow as pa
import pyarrow.parquet as pq

Kind = Literal["words", "chars", "tags", "bigrams"]

SCHEMA = pa.schema([("id", pa.int32()), ("token", pa.string()), ("count", pa.int64())])
PAD, UNK, START, STOP = "<PAD>", "<UNK>", "<START>", "<STOP>"

_SPECIALS = {"words": (PAD, UNK), "bigrams": (PAD, UNK), "chars": (UNK, PAD), "tags": (START, STOP)}


@dataclass
class Vocabulary:
    """The ordinary entries. The two special ones are known by place, so a real token may be spelled alike."""

    kind: Kind
    tokens: list[str]
    counts: list[int]

    def __post_init__(self) -> None:
        self.ids = {token: number for number, token in enumerate(self.tokens)}
        count = len(self.tokens)
        numbers = (-1, -2) if self.kind == "tags" else (count, count + 1)
        self.special_ids = dict(zip(_SPECIALS[self.kind], numbers, strict=True))

    @classmethod
    def from_counts(cls, kind: Kind, counts: Mapping[str, int]) -> Self:
        tokens = sorted(counts, key=lambda token: (-counts[token], token))
        return cls(kind, tokens, [counts[token] for token in tokens])

    @classmethod
    def from_parquet(cls, kind: Kind, content: bytes) -> Self:
        table = pq.ParquetFile(pa.BufferReader(content)).read()
        return cls(kind, table["token"].to_pylist()[:-2], table["count"].to_pylist()[:-2])

    def to_parquet(self) -> bytes:
        columns = [
            [*range(len(self.tokens)), *self.special_ids.values()],
            [*self.tokens, *self.special_ids],
            [*self.counts, 0, 0],
        ]
        sink = pa.BufferOutputStream()
        pq.write_table(pa.table(columns, schema=SCHEMA), sink, compression="zstd")
        return sink.getvalue().to_pybytes()

    def __len__(self) -> int:
        return len(self.tokens) + 2

    @property
    def unknown(self) -> int:
        return self.special_ids[UNK]

    def encode(self, tokens: Sequence[str]) -> list[int]:
        find, unknown = self.ids.get, self.unknown
        return [find(token, unknown) for token in tokens]


def bigrams_of(words: Sequence[str]) -> list[str]:
    """Each normalised character joined to the next. The last of a sentence stands alone."""
    return [first + second for first, second in zip(words, [*words[1:], ""], strict=False)]
