import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.inference.runtime.projection_cache import ProjectionCache


class Squares:
    def __init__(self, capacity):
        self.table = ProjectionCache(np.empty((capacity, 1), np.uint64), at_once=3)
        self.projected = []

    def __call__(self, keys):
        keys = np.array(keys, np.uint64)

        def project(index):
            self.projected.extend(keys[index].tolist())
            return np.square(keys[index])

        return self.table.values[self.table.rows(keys, project), 0].tolist()


@given(st.integers(8, 11), st.lists(st.lists(st.integers(0, 30), max_size=8, unique=True), max_size=60))
def test_a_full_table_still_gives_each_key_its_own_value(capacity, calls):
    squares = Squares(capacity)
    for keys in calls:
        assert squares(keys) == [key**2 for key in keys]


def test_a_call_that_needs_the_whole_table_keeps_the_rows_that_it_has():
    squares = Squares(8)
    for keys in (range(8), range(1, 9), range(7, 15)):
        assert squares(keys) == [key**2 for key in keys]
    assert squares.projected == list(range(15))


def test_a_common_key_is_worked_out_once_however_many_rare_ones_pass():
    squares = Squares(8)
    for rare in range(1, 100):
        squares([0, rare])
    assert squares.projected == list(range(100))


def test_a_key_that_came_twice_outlasts_later_ones_that_came_once_but_not_for_ever():
    squares = Squares(8)
    for key in [0, 0, *range(1, 20), 0]:
        squares([key])
    assert squares.projected.count(0) == 1
    for key in [*range(20, 80), 0]:
        squares([key])
    assert squares.projected.count(0) == 2


def test_interrupted_calls_leave_the_table_right():
    def interrupt(index):
        raise KeyboardInterrupt

    squares = Squares(8)
    for first in range(0, 200, 4):
        with pytest.raises(KeyboardInterrupt):
            squares.table.rows(np.arange(first, first + 4, dtype=np.uint64), interrupt)
    assert squares([196, 3, 197]) == [196**2, 9, 197**2]
