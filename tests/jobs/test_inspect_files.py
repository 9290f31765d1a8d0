import json

import pytest

from tagmill.jobs import cli
from tests.support.reading import saved


@pytest.fixture
def files(tmp_path):
    train = "Ana B-PER\nran O\n\nLima B-LOC\n\nLima B-ORG\n\nLima B-PER\n\nto O\nRio I-LOC\n"
    dev = (
        '{"tokens": ["Hi"], "tags": ["O"]}\n' + '{"tokens": ["Ana", "ran"], "tags": ["S-PER", "S-ACT"]}\n' * 2
    )
    return saved(tmp_path / "train.conll", train), saved(tmp_path / "dev.jsonl", dev)


def test_json(files, capsys):
    train, dev = files
    assert cli.run(["inspect", train, dev, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    first, second = found["files"]
    assert (first["format"], first["scheme"], second["format"], second["scheme"]) == (
        "conll",
        "iob2",
        "json",
        "iobes",
    )
    assert (first["sentences"], first["tokens"], first["entities"], first["longest_sentence"]) == (5, 7, 5, 2)
    assert first["types"] == {"PER": 2, "LOC": 2, "ORG": 1}
    assert (first["types_only_here"], second["types_only_here"]) == (["LOC", "ORG"], ["ACT"])
    assert first["notes"]["places"] == {"illegal tag sequences repaired": [[train, 11]]}
    across = {"text": "Ana ran", "places": [f"{train}:1", f"{dev}:2"]}
    within = {"text": "Lima", "places": [f"{train}:4", f"{train}:6"]}
    assert found["conflicts"] == {"sentences": 2, "examples": [within, across]}
    assert found["shared"] == [{"files": [train, dev], "sentences": 1, "examples": [across]}]


def test_text(files, capsys):
    train, dev = files
    assert cli.run(["inspect", train, dev]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == [
        train,
        "  read as CoNLL columns split by spaces, tokens in column 1, tags in column 2, IOB2",
    ]
    assert "  types in no other file: ACT" in lines
    assert "sentences labelled in two ways: 2" in lines
    assert lines[-2:] == [f"sentences in both {train} and {dev}: 1", f"  'Ana ran' at {train}:1 and {dev}:2"]


def test_an_empty_file_in_a_folder_is_shown(files, tmp_path, capsys):
    empty = saved(tmp_path / "empty.conll", "")
    assert cli.run(["inspect", str(tmp_path)]) == 0
    assert f"{empty}\n  read as an empty file\n" in capsys.readouterr().out


def test_a_file_cannot_command_the_terminal(tmp_path, capsys):
    uri = saved(tmp_path / "a\x1b.conll", "\x1b[2J B-PER\n\n\x1b[2J O\n")
    assert cli.run(["inspect", uri]) == 0
    output = capsys.readouterr().out
    assert "\\x1b[2J" in output and "\x1b" not in output


def test_a_missing_file(tmp_path, capsys):
    assert cli.run(["inspect", str(tmp_path / "gone")]) == 2
    assert "gone: no such file" in capsys.readouterr().err
