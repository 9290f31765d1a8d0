import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.text.utf8 import Utf8Texts

PLACES = st.integers(0, 12)


@given(st.lists(st.text(max_size=12), min_size=1), st.lists(st.tuples(PLACES, PLACES, PLACES)))
def test_texts_and_their_substrings_are_pythons(texts, picks):
    rows = [
        (n % len(texts), *sorted(min(at, len(texts[n % len(texts)])) for at in pair)) for n, *pair in picks
    ]
    in_arrow = pa.array(["é", *texts, "北"], pa.large_string())[1:-1]
    for encoded in (Utf8Texts.of(texts), Utf8Texts.from_arrow(in_arrow)):
        assert (list(encoded), encoded[-1], encoded[1:]) == (texts, texts[-1], texts[1:])
        found = encoded.substrings(*np.array(rows, np.int64).reshape(-1, 3).T)
        assert found.to_pylist() == [texts[n][start:end] for n, start, end in rows]


def test_an_arrow_array_that_is_not_utf8_is_refused():
    with pytest.raises(pa.ArrowInvalid, match="UTF8"):
        Utf8Texts.from_arrow(pa.array([b"Ana\xf0"], pa.large_binary()).view(pa.large_string()))
