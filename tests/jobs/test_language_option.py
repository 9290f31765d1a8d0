"""The commands that run a model, on text in several languages."""

import json
from types import SimpleNamespace

import pyarrow as pa
import pytest

from ner_core import Tagger
from ner_core.inference.registry import ModelSpec
from ner_core.workflows.distil.work_folder import WorkFolder
from tagmill.jobs import cli
from tests.support.languages import MODEL_OF, TEXTS
from tests.support.models import write_sentences

pytestmark = pytest.mark.usefixtures("tiny_ready_models")


@pytest.fixture
def run(capsys):
    """A function that runs a command, and returns the JSON of each line that it prints."""

    def run(*words):
        capsys.readouterr()
        assert cli.run(list(map(str, words))) == 0
        return list(map(json.loads, capsys.readouterr().out.splitlines()))

    return run


def test_tag_routes_each_text_unless_the_language_is_given(run):
    def tag(*words):
        return [[round(e["score"], 3) for e in line["entities"]] for line in run("tag", "--json", *words)]

    expected = [tag("--model", f"builtin:{MODEL_OF[code]}", text)[0] for code, text in TEXTS.items()]
    assert tag("--model", "builtin:auto", *TEXTS.values()) == expected
    in_chinese = tag("--model", "builtin:auto", "--language", "zh", TEXTS["en"])
    assert in_chinese == tag("--model", "builtin:cjk", TEXTS["en"]) != expected[:1]


def test_a_trained_model_knows_its_language_and_warns_of_others(run, toy_model, caplog):
    run("tag", "--json", "--model", toy_model, TEXTS["en"], "Angela Merkel")
    run("tag", "--json", "--model", toy_model, "--language", "en", TEXTS["de"])
    assert "taught" not in caplog.text
    run("tag", "--json", "--model", toy_model, TEXTS["en"], TEXTS["de"])
    assert "was taught en" in caplog.text and "not the language of 1 of 2 texts (1 de)" in caplog.text


@pytest.mark.parametrize("method", ["tag", "tag_arrow"])
def test_a_tagger_warns_once(method, caplog):
    tag = getattr(Tagger.load("builtin:en"), method)
    for code, warnings in [("en", 0), ("de", 1), ("ru", 1)]:
        assert len(tag(pa.array([TEXTS[code]] * 3))) == 3
        assert caplog.text.count("builtin:en was taught en") == warnings


def test_a_few_words_in_another_script_are_warned_of_but_latin_ones_are_not(run, caplog):
    run("tag", "--json", "--model", "builtin:cjk", "Tim Cook", "2031", "東京")
    run("tag", "--json", "--model", "builtin:auto", "Газпром", "Tim Cook", "東京")
    assert "taught" not in caplog.text
    run("tag", "--json", "--model", "builtin:en", "Путин посетил Газпром в Москве.")
    assert "not the language of 1 of 1 texts (1 ru)" in caplog.text


def test_a_wrong_code_is_refused(capsys):
    with pytest.raises(SystemExit):
        cli.parse(["tag", "--language", "German"])
    assert "such as de" in capsys.readouterr().err


@pytest.mark.parametrize("raw", [[], ["--raw"]])
def test_evaluate_routes_each_sentence_unless_the_language_is_given(run, tmp_path, raw):
    def labelled(*codes):
        tokens = [TEXTS[code].split() for code in codes]
        pairs = [(each, ["B-PER", "I-PER"] + ["O"] * (len(each) - 2)) for each in tokens]
        return write_sentences(tmp_path / f"{'-'.join(codes)}.conll", pairs)

    def predictions(model, path, *more):
        options = ["--predictions", tmp_path / "out", *raw, *more]
        run("evaluate", "--json", "--model", model, "--input", path, *options)
        return (tmp_path / "out").read_text()

    codes = ["de", "en", "ru"]
    expected = [predictions(f"builtin:{MODEL_OF[code]}", labelled(code)) for code in codes]
    assert predictions("builtin:auto", labelled(*codes)) == "".join(expected)
    in_english = predictions("builtin:en", labelled(*codes))
    assert (
        predictions("builtin:auto", labelled(*codes), "--language", "en") == in_english != "".join(expected)
    )


def test_evaluate_takes_the_given_language_on_trust(run, tmp_path, caplog):
    tokens = TEXTS["de"].split()
    file = write_sentences(tmp_path / "de.conll", [(tokens, ["B-PER"] + ["O"] * (len(tokens) - 1))])
    run("evaluate", "--json", "--model", "builtin:en", "--input", file, "--language", "en")
    assert "taught" not in caplog.text
    run("evaluate", "--json", "--model", "builtin:en", "--input", file)
    assert "not the language of 1 of 1 sentences (1 de)" in caplog.text


def test_suggest_scores_and_annotates_each_document_with_its_own_model(run, tmp_path):
    def suggest(model, *codes):
        store = tmp_path / "store.jsonl"
        store.write_text("".join(json.dumps({"id": code, "text": TEXTS[code]}) + "\n" for code in codes))
        tasks = run("suggest", "--model", model, "--input", store, "--count", 9, "--to", "prodigy")
        return {task["text"]: (task["spans"], task["meta"]) for task in tasks}

    expected = {}
    for code in ("en", "de", "zh"):
        expected |= suggest(f"builtin:{MODEL_OF[code]}", code)
    assert suggest("builtin:auto", "en", "de", "zh") == expected and len(expected) >= 3


def test_distil_keeps_a_routers_labels_apart_for_each_given_language(tmp_path):
    from tagmill.pipelines.distil.labelling import Labeller

    def keys(name, language):
        request = SimpleNamespace(teacher=ModelSpec(name, language=language))
        labeller = Labeller(request, WorkFolder(str(tmp_path)))
        return labeller.key, labeller.labels.output

    assert not set(keys("builtin:auto", "de")) & set(keys("builtin:auto", None))
    assert keys("builtin:en", "de") == keys("builtin:en", None)
