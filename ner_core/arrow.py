"""Arrow arrays from NumPy's, with no Python object per item. `pa.array` would import pandas."""

import numpy as np
import pyarrow as pa

from ner_core.arrays import concat_ranges, lengths_to_offsets

_UTF8_STEPS = (0, 0x80, 0x800, 0x10000)  # the first code point of 1, 2, 3 and 4 bytes


def numbers(values: np.ndarray, kind: type[np.number]) -> pa.Array:
    """The values as an Arrow array of that type."""
    buffer = pa.py_buffer(np.ascontiguousarray(values, kind))
    return pa.Array.from_buffers(pa.from_numpy_dtype(kind), len(values), [None, buffer])


def substrings(text: str, starts: np.ndarray, ends: np.ndarray) -> pa.StringArray:
    """`text[start:end]` for each pair. They must come to less than 2 GB."""
    lengths = ends - starts
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    codes = codes[concat_ranges(starts, lengths)]
    content = codes.tobytes().decode("utf-32-le", "surrogatepass").encode()
    offsets = lengths_to_offsets(lengths)
    if len(content) > len(codes):
        offsets = lengths_to_offsets(np.searchsorted(_UTF8_STEPS, codes, "right"))[offsets]
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.string(), len(starts), buffers)


def lists(items: pa.Array, offsets: np.ndarray, is_valid: np.ndarray | None = None) -> pa.ListArray:
    """The items in lists that start at `offsets`. A list is null where `is_valid` is false."""
    validity = None if is_valid is None else pa.py_buffer(np.packbits(is_valid, bitorder="little"))
    buffers = [validity, pa.py_buffer(offsets.astype(np.int32))]
    return pa.Array.from_buffers(pa.list_(items.type), len(offsets) - 1, buffers, children=[items])
