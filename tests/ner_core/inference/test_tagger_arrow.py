"""`Tagger.tag_arrow`, against `Tagger.tag` on Python's strings."""

from dataclasses import asdict
from pathlib import Path

import pyarrow as pa
import pytest

from ner_core import Tagger
from ner_core.base.entities import ENTITY_TYPE
from ner_core.inference.predictors import batching
from ner_core.inference.predictors.predictor import Predictions
from ner_core.text.utf8 import Utf8Texts
from tests.support.models import toy_texts
from tests.support.rules import write

MODEL = Path(__file__).parents[2] / "stored/1/models/lstm"
TEXTS = [None, *toy_texts(9), "", None, "😀 é 北 Ana Ruíz flew to Lima.", "Ana left Oslo.", None]
COLUMNS = {
    "string": pa.array(TEXTS),
    "large_string": pa.array(TEXTS, pa.large_string()),
    "string_view": pa.array(TEXTS, pa.string_view()),
    "dictionary": pa.array(TEXTS).dictionary_encode(),
    "null in the dictionary": pa.array(TEXTS).dictionary_encode(null_encoding="encode"),
    "dictionary of views": pa.array(TEXTS, pa.string_view()).dictionary_encode(),
    "sliced": pa.array(["Al left Kyoto.", None, "Al", *TEXTS, "Al"])[3:-1],
    "chunked": pa.chunked_array([TEXTS[:1], [], TEXTS[1:5], TEXTS[5:]], pa.string()),
}


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load(MODEL)


def as_records(entities):
    return [pytest.approx(asdict(entity), abs=1e-4) for entity in entities]


@pytest.mark.parametrize("kind", COLUMNS)
def test_every_kind_of_string_column_gives_what_tag_does(tagger, kind, monkeypatch):
    monkeypatch.setattr(batching, "BLOCK_CHARACTERS", 300)
    monkeypatch.setattr(batching, "_ARROW_ROWS", 7)
    expected = [None if text is None else as_records(tagger.tag([text], 0.3)[0]) for text in TEXTS]
    found = tagger.tag_arrow(COLUMNS[kind], min_score=0.3)
    found.validate(full=True)
    assert any(expected) and found.to_pylist() == expected
    assert found.type == pa.list_(ENTITY_TYPE)
    assert isinstance(found, pa.ChunkedArray) == (kind == "chunked")


def test_columns_with_no_text_keep_the_type(tagger):
    for column in (pa.array([], pa.string()), pa.chunked_array([], pa.string()), pa.nulls(2)):
        found = tagger.tag_arrow(column)
        assert (found.type, found.to_pylist()) == (pa.list_(ENTITY_TYPE), [None] * len(column))


def test_rules_add_ids(tmp_path):
    tagger = Tagger.load(MODEL, rules=write(tmp_path, "terms.csv", "Lima,CITY,Q2868"))
    [entities] = tagger.tag_arrow(pa.array(["Ana Ruiz flew to Lima."])).to_pylist()
    assert [(each["text"], each["id"]) for each in entities] == [("Ana Ruiz", None), ("Lima", "Q2868")]
    assert tagger.tag_arrow(pa.array([], pa.string())).type == pa.list_(ENTITY_TYPE)


def test_it_tags_a_block_at_a_time_and_makes_no_entity_and_no_string_of_a_text(tagger, monkeypatch):
    monkeypatch.setattr(batching, "BLOCK_CHARACTERS", 100)
    monkeypatch.delattr(Predictions, "to_entities")
    monkeypatch.delattr(Utf8Texts, "__getitem__")
    found = tagger.tag_arrow(pa.chunked_array([["Ana Ruiz left Lima."] * 20]))
    assert list(map(len, found.chunks)) == [5] * 4
    assert len(found.combine_chunks().flatten()) == 40


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (pa.array([1]), "holds int64"),
        (pa.array([b"Ana"]), "holds binary"),
        (pa.table({"text": ["Ana"]}), "one column"),
        (pa.record_batch({"text": ["Ana"]}), "one column"),
        (["Ana"], "call tag"),
    ],
    ids=["numbers", "bytes", "table", "batch", "list"],
)
def test_what_is_not_a_column_of_strings_is_refused(tagger, texts, message):
    with pytest.raises(TypeError, match=message):
        tagger.tag_arrow(texts)


def test_tag_takes_an_arrow_column_without_nulls(tagger):
    texts = toy_texts(3)
    assert tagger.tag(pa.array(texts)) == tagger.tag(pa.chunked_array([texts])) == tagger.tag(texts)
    with pytest.raises(TypeError, match=r"text 1 .* missing"):
        tagger.tag(pa.array(["Ana", None]))
