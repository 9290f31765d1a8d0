from hypothesis import given
from hypothesis import strategies as st

from ner_core.annotation.file_ranges import FileRange, cut, cut_records, gaps

WHOLE = FileRange("file", 40, "stamp")
cuts = st.sets(st.integers(1, 39), max_size=5).map(sorted)


def records(piece):
    """In a file with a record at every position."""
    return list(range(40))[piece.start : piece.end][piece.first : piece.last]


@given(cuts, st.integers(1, 4), cuts, st.randoms(use_true_random=False))
def test_gaps_complete_a_file_however_it_is_cut_the_second_time(starts, shares, other_starts, random):
    pieces = [p for whole in cut(WHOLE, starts) for p in cut_records(whole, len(records(whole)), shares)]
    done = [piece for piece in pieces if random.random() < 0.5]
    everything = done + [piece for gap in gaps(WHOLE, done) for piece in cut(gap, other_starts)]
    assert sorted(record for piece in everything for record in records(piece)) == list(range(40))
    assert not list(gaps(WHOLE, everything))
    assert all(a.overlaps(b) == (a is b) for a in everything for b in everything)
