import random
import string
import sys

import pytest

from ner_core import Tagger


def python_lines_run(work):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += event == "line"
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(earlier)
    return count


def new_words(count, seed):
    chance = random.Random(seed)
    words = ["".join(chance.choices(string.ascii_lowercase + "éø", k=8)) for _ in range(count)]
    shapes = ["{}", "{}", "{},", "({})", "The {}", "{}. Ana Ruiz met"]
    return " ".join(chance.choice(shapes).format(chance.choice([word, word.title()])) for word in words)


@pytest.mark.parametrize("float32", [False, True])
def test_no_python_runs_for_each_token(float32):
    tagger = Tagger.load("builtin:en", float32=float32)
    few, many = ("The cat (a grey, well-fed animal) sat on the mat. " * count for count in (40, 440))
    assert tagger.tag([many]) == [[]]
    assert python_lines_run(lambda: tagger.tag([many])) - python_lines_run(lambda: tagger.tag([few])) < 1000


@pytest.mark.parametrize("float32", [False, True])
def test_little_python_runs_for_each_new_word_or_entity(float32):
    """Each takes a few lines, in loops that are faster than a pass over them all for each step."""
    tagger = Tagger.load("builtin:en", float32=float32)
    tagger.tag([new_words(500, 0)])
    few, many = new_words(500, 1), new_words(5500, 2)
    lines = python_lines_run(lambda: tagger.tag([many])) - python_lines_run(lambda: tagger.tag([few]))
    assert lines / 5000 < 15
