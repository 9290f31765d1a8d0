import json

import pytest

from tagmill.jobs import cli
from tests.support.articles import ARTICLE_WRITERS
from tests.support.documents import as_parquet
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


ARTICLE = ["Ana Ruiz left", "She flew to São Paulo on Monday morning."]


def test_a_store_is_previewed(tmp_path, capsys):
    for name, write in ARTICLE_WRITERS.items():
        saved(tmp_path / name, write(ARTICLE))
    saved(tmp_path / "b.pdf", "Not found")
    saved(tmp_path / "a.jsonl", '{"id": "\\u001b", "text": "\\u001b[2J", "day": 1}\n' * 300)
    saved(tmp_path / "a.parquet", as_parquet([{"body": "Lima", "views": 1}]))
    picture = saved(tmp_path / "a.png", b"\x89PNG")
    assert cli.run(["inspect", str(tmp_path), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    formats = {each["format"]: each for each in found["formats"]}
    assert found["unread"] == [picture]
    for name in ("text", "html", "markdown", "mail", "mbox", "pdf", "word", "warc"):
        assert formats[name]["examples"][0]["start"] == "\n\n".join(ARTICLE)
    assert formats["mail"]["columns"] == ["text", "title", "date", "from"]
    assert formats["parquet"]["columns"] == ["body", "views"]
    assert "--text-column" in formats["parquet"]["problems"][0]

    assert cli.run(["inspect", str(tmp_path), "--exclude", "*.png"]) == 0
    output = capsys.readouterr().out
    assert "documents 1, rejected 1\n" in output and "b.pdf:1: the file is damaged" in output
    assert "documents at least 200\n  columns: 'id', 'text', 'day'\n" in output
    assert "\x1b" not in output and "not read" not in output


@pytest.mark.parametrize("name", [*ARTICLE_WRITERS, "a.csv"])
def test_one_file_of_documents_needs_no_option(tmp_path, capsys, name):
    content = ARTICLE_WRITERS[name](ARTICLE) if name in ARTICLE_WRITERS else "id,body\n1,Ana left\n"
    assert cli.run(["inspect", saved(tmp_path / name, content), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["formats"][0]["columns"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Ana 1\nran 0\n\nLima 3\n"),
        ("a.conll", "Ana 1\nran 0\n"),
        ("a.jsonl", '{"text": "Ana ran", "tokens": ["Ana", "ran"], "ner_tags": [1, 0]}\n'),
    ],
)
def test_a_fault_in_labelled_files_is_still_an_error(tmp_path, capsys, name, content):
    saved(tmp_path / name, content)
    saved(tmp_path / "readme.md", "These files were labelled for the tutorial.")
    assert cli.run(["inspect", str(tmp_path)]) == 2
    assert "--tag-names" in capsys.readouterr().err
    assert cli.run(["inspect", str(tmp_path), "--documents"]) == 0


def test_a_store_with_a_column_of_tags_gets_a_hint_and_shows_its_partitions(tmp_path, capsys, caplog):
    caplog.set_level("INFO")
    (tmp_path / "day=1").mkdir()
    saved(tmp_path / "day=1/a.jsonl", '{"body": "Ana left for Lima.", "tags": ["news"]}\n')
    assert cli.run(["inspect", str(tmp_path)]) == 2
    assert "add --documents" in caplog.text
    assert cli.run(["inspect", str(tmp_path), "--documents"]) == 0
    assert "partitions: 'day'" in capsys.readouterr().out
