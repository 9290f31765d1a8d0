from dataclasses import replace
from types import SimpleNamespace

import pytest

from ner_core import Tagger
from ner_core.model import manifest
from ner_core.model.model import Model
from ner_core.training.int8_check import with_int8
from tests.support.models import tiny, toy_texts


def scoring(f1, gold):
    return lambda model: SimpleNamespace(counts=SimpleNamespace(scores=lambda: {"f1": f1, "gold": gold}))


@pytest.mark.parametrize(
    ("f1", "gold", "is_kept"),
    [(90.3, 5000, True), (89.92, 5000, True), (89.88, 5000, False), (89.5, 300, True), (89, 300, False)],
)
def test_int8_may_cost_a_tenth_of_a_point_or_two_entities(toy_model, f1, gold, is_kept):
    model = replace(Model.load(toy_model), int8=False)
    model.metrics.dev = {"f1": 90}
    checked = with_int8(model, scoring(f1, gold))
    assert (checked.int8, checked.metrics.dev["f1"]) == (is_kept, f1 if is_kept else 90)
    assert checked.calibration == model.calibration


@pytest.mark.parametrize("network", [{"encoder": "idcnn"}, {"encoder": "peephole"}, {"tanh_units": 8}])
def test_other_networks_stay_in_float32(toy_model, network):
    model = replace(Model.load(toy_model), config=tiny(network), int8=False)
    assert not with_int8(model, scoring(100, 5000)).int8


def test_training_records_it_and_an_option_turns_it_off(toy_model, tmp_path):
    assert manifest.read(toy_model).content.int8
    replace(Model.load(toy_model), int8=False).save(tmp_path)
    texts = toy_texts(20)
    in_int8, forced = Tagger.load(toy_model), Tagger.load(toy_model, float32=True)
    assert forced.tag(texts) == Tagger.load(tmp_path).tag(texts) != in_int8.tag(texts)
    assert forced.identity == in_int8.identity
    for exact, rounded in zip(*(sum(tagger.tag(texts), []) for tagger in (forced, in_int8)), strict=True):  # noqa: RUF017
        assert replace(rounded, score=pytest.approx(rounded.score, abs=0.05)) == exact
