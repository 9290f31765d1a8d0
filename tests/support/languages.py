"""A few texts in several languages, and tiny models that stand in for the ready ones."""

import gzip
import json
import shutil

import pytest

from ner_core.model import names
from tests.support.releases import ROOT

TEXTS = {
    "en": "Ana Ruiz flew to Lima on Monday, and said that the weather there was mild for the time of year.",
    "de": "Ana Ruiz ist nach Lima geflogen und sagte, dass das Wetter dort für die Jahreszeit mild sei.",
    "ru": "Ana Ruiz в понедельник прилетела в Lima и сказала, что погода там мягкая для этого сезона.",
    "zh": "Ana Ruiz 星期一飞到了 Lima ，她说那里的天气在这个季节算是很温和的，所以大家都很高兴。",
    "sw": "Ana Ruiz alisafiri kwenda Lima siku ya Jumatatu, na alisema kwamba hali ya hewa ni nzuri.",
}
MODEL_OF = {"en": "en", "de": "multi", "ru": "multi", "zh": "cjk", "sw": "multi"}


def copy_tiny_ready_models(folder):
    for name, model in {"en": "lstm", "multi": "idcnn", "cjk": "peephole"}.items():
        shutil.copytree(ROOT / "tests/stored/1/models" / model, folder / name)
    return folder


@pytest.fixture
def tiny_ready_models(tmp_path, monkeypatch):
    """The folder of the ready models, which are three small ones that give different scores."""
    from tests.support.annotation import load_predictor

    folder = copy_tiny_ready_models(tmp_path / "ready")
    monkeypatch.setattr(names, "_BUILTIN", folder)
    load_predictor.cache_clear()
    yield folder
    load_predictor.cache_clear()


def news_articles(data):
    """The same 123 articles in each of 33 languages, by the language's code."""
    paths = {path.parent.name: path for path in sorted(data.glob("rawtext/world/*/news_ntrex.jsonl.gz"))}
    paths["en"] = data / "rawtext/en-more/news_ntrex.jsonl.gz"
    return {
        code: [json.loads(line)["text"] for line in gzip.decompress(path.read_bytes()).splitlines()]
        for code, path in paths.items()
    }
