"""`builtin:en` on headlines, signatures, forms and the like."""

import re
import tomllib
from itertools import chain
from pathlib import Path

import pytest

from ner_core import Tagger

CASES = tomllib.loads(Path(__file__).with_name("not_prose.toml").read_text(encoding="utf-8"))
KNOWN_MISS = pytest.mark.xfail(reason="a known miss")
MISSED = [pytest.param(case, marks=KNOWN_MISS) for case in CASES.pop("missed") + CASES.pop("older_missed")]
ENTITY = re.compile(r"\[(.+?) ([A-Z]+)\]")


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load("builtin:en")


@pytest.mark.parametrize("marked", [*chain(*CASES.values()), *MISSED])
def test_the_marked_entities_are_found(tagger, marked):
    [entities] = tagger.tag([ENTITY.sub(r"\1", marked)])
    assert set(ENTITY.findall(marked)) <= {(entity.text, entity.label) for entity in entities}
