import numpy as np
import pytest

from ner_core.kernels import compiler
from ner_core.kernels.hashing import hash_strings
from ner_core.kernels.interpreter import interpret, little_work
from ner_core.kernels.siphash import one_way_hashes
from tagmill import Tagger
from tagmill.jobs import cli

TEXTS = [
    "Ana Ruiz flew to Lima on 3 May with $40. RUIZ SAID the Bank of New Zealand had paid Zoë.\nRuiz left.",
    "Angela Merkel besuchte am Montag die Deutsche Bank in Frankfurt am Main und sprach über Europa.",
    "王小明星期一在北京大学见到了联合国的代表。",
    "",
]


@pytest.fixture
def interpreted(monkeypatch):
    """The names of the kernels that get interpreted, on what seems a machine that has compiled none."""
    names = []

    def note_and_interpret(kernel, *arguments):
        names.append(kernel.__name__)
        return interpret(kernel, *arguments)

    monkeypatch.setattr(compiler, "_is_compiled", lambda kernel: False)
    monkeypatch.setattr(compiler, "interpret", note_and_interpret)
    return names


def test_entities_and_scores_are_the_same_to_the_bit(interpreted):
    compiled = Tagger.load().tag(TEXTS)
    assert all(compiled[:3]) and not interpreted
    with little_work():
        assert Tagger.load().tag(TEXTS) == compiled
    assert {"_viterbi", "_forward_backward", "find_rows"} <= set(interpreted)


@pytest.mark.parametrize("hashes_of", [hash_strings, one_way_hashes])
def test_hashes_are_the_same(hashes_of, interpreted):
    chance = np.random.default_rng(0)
    strings = ["".join(chance.choice(list("az09é北😀"), size)) for size in [*range(20), 100, 300]]
    compiled = hashes_of(strings)
    with little_work():
        np.testing.assert_array_equal(hashes_of(strings), compiled)
    assert interpreted


def test_a_kernel_that_is_compiled_already_is_used(monkeypatch):
    compiled = hash_strings(["Lima"])
    monkeypatch.setattr(compiler, "interpret", None)
    with little_work():
        assert hash_strings(["Lima"]) == compiled


@pytest.mark.parametrize(("sentences", "is_little"), [(1, True), (100, False)])
def test_the_command_interprets_only_for_a_little_text(sentences, is_little, interpreted, capfd):
    assert cli.run(["tag", "Ana flew to Lima. " * sentences]) == 0
    assert bool(interpreted) == is_little
    assert "[Lima GPE]" in capfd.readouterr().out
