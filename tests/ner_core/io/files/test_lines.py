import io
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from ner_core.io.files import lines
from ner_core.io.files.streams import TextStream

LIMIT = 6


@given(st.text("ab\r\n", max_size=60), st.integers(1, 20), st.integers(0, 60), st.none() | st.integers(0, 70))
def test_a_range_gives_the_lines_that_start_in_it_wherever_the_buffer_ends(text, buffer_size, start, end):
    content = text.encode()
    expected = []
    position = 0
    for line in io.BytesIO(content):
        if start <= position and (end is None or position < end):
            expected.append((position, line if len(line) <= LIMIT else None))
        position += len(line)

    source = TextStream("a.jsonl", io.BufferedReader(io.BytesIO(content), buffer_size), b"", 0, True)
    with patch.object(lines, "MAX_RECORD_BYTES", LIMIT):
        assert list(lines.lines_between(source, start, end)) == expected
