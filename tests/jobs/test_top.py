import datetime
import json
import shutil
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from ner_core.io import storage
from tagmill.jobs import cli
from tests.support.annotation import Project
from tests.support.capitals import MODELS
from tests.support.mentions import write_mentions

DOCUMENTS = [
    ["ORG:the European Union", "ORG:EU", "PER:Ana Ruiz", "ORG:EU"],
    ["ORG:Globex", "ORG:European Union", "PER:Omar"],
    ["PER:Omar"],
    [],
]


@pytest.fixture
def output(tmp_path):
    folder = tmp_path / "day=it's [1]*"
    days = ["2031-01-04", "2031-01-05", "2031-01-06", None]
    write_mentions(folder, DOCUMENTS, day=days, **{"Page Views": ["9", "100", "7", "1"]})
    return folder


@pytest.fixture
def top(capsys):
    def run(*words):
        assert cli.run(["top", *map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def error_of(capsys):
    def run(*words, status=2):
        assert cli.run(["top", *map(str, words)]) == status
        printed = capsys.readouterr()
        assert not printed.out and printed.err.count("\n") == 1
        return printed.err

    return run


def counts(ranking):
    return {entity["name"]: entity["mentions"] for entity in ranking["entities"]}


def rewrite(part, change):
    metadata = {key: value for key, value in pq.read_metadata(part).metadata.items() if b"tagmill" in key}
    rows = change(pq.ParquetFile(part).read().replace_schema_metadata(metadata))
    pq.write_table(rows, part)


def test_the_table(output, capsys):
    assert cli.run(["top", str(output)]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "ORG               mentions  documents  merged",
        "  European Union         4          2  EU (2), the European Union (1)",
        "  Globex                 1          1",
        "",
        "PER               mentions  documents  merged",
        "  Omar                   2          2",
        "  Ana Ruiz               1          1",
        "",
        "8 mentions in 4 documents",
    ]


def test_label_and_limit(output, top, caplog):
    assert counts(top(output, "--limit", 1)) == {"European Union": 4, "Omar": 2}
    ranking = top(output, "--label", "per", "--label", "PERSON")
    assert (ranking["labels"], counts(ranking)) == ({"PER": 3}, {"Omar": 2, "Ana Ruiz": 1})
    assert "no entity has the label 'PERSON'; there are 'ORG', 'PER'" in caplog.text


@pytest.mark.parametrize(
    ("where", "documents", "omars"),
    [
        ("DAY >= '2031-01-05' -- this week", 2, 2),
        ("day::DATE > DATE '2031-01-07' - INTERVAL 2 DAY OR day IS NULL", 2, 1),
        ('"Page Views"::INT > 8', 2, 1),
        ("source LIKE 'none%'", 0, None),
    ],
)
def test_where(output, top, where, documents, omars):
    ranking = top(output, "--where", where)
    assert (ranking["documents"], counts(ranking).get("Omar")) == (documents, omars)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("day >=", "one SQL condition"),
        ("", "one SQL condition"),
        ("day = '2031-01-05' LIMIT 1", "one SQL condition"),
        ("day = '2031-01-05', id = '1'", "one SQL condition"),
        ("true; SELECT 1", "one SQL condition"),
        ("site = 'news'", "day (string), Page Views (string)"),
        ("day > 5", "VARCHAR"),
        ("day::INT = 5", "Could not convert"),
    ],
)
def test_a_faulty_condition_is_one_message(output, error_of, where, message):
    assert message in error_of(output, "--where", where)


def test_a_condition_reads_no_file(output, error_of, tmp_path):
    (tmp_path / "ids.csv").write_text("id\n1\n")
    assert "--where" in error_of(output, "--where", f"id::INT IN (FROM read_csv('{tmp_path}/ids.csv'))")


def test_sorting_by_documents(tmp_path, top):
    write_mentions(tmp_path, [["PER:Omar"] * 5, ["PER:Mei"], ["PER:Mei"]])
    assert counts(top(tmp_path, "--limit=1")) == {"Omar": 5}
    assert counts(top(tmp_path, "--limit=1", "--sort=documents")) == {"Mei": 2}


def test_the_table_by_period(tmp_path, capsys):
    documents = [["PER:Omar"]] * 4 + [["PER:Mei", "PER:Mei"]] * 3 + [["PER:Omar"], [], []]
    write_mentions(tmp_path, documents, date=["2031-01-04"] * 4 + ["2031-03-31T10:00"] * 4 + ["soon", None])
    assert cli.run(["top", str(tmp_path), "--by", "date:month"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "PER     mentions  documents   2031-01  2031-02  2031-03  2031-01 to 2031-03",
        "  Mei          6          3         0        0  3 (75%)  ▁▁█  new",
        "  Omar         5          5  4 (100%)        0  1 (25%)  █▁▃",
        "",
        "A group's column gives the entity's documents, and their share. The bars are shares.",
        "",
        "Rising or new in 2031-03  documents    share   before",
        "  Mei                             3      75%      new  PER",
        "",
        "11 mentions in 10 documents; 1 date could not be read; 1 document with no date",
    ]


def test_the_table_ends_at_the_last_period_that_can_be_judged_and_says_so(tmp_path, capsys):
    documents = [["PER:Omar"]] * 10 + [["PER:Mei"]] * 10 + [["PER:Omar"]]
    write_mentions(tmp_path, documents, date=["2031"] * 10 + ["2032"] * 10 + ["2034"])
    assert cli.run(["top", str(tmp_path), "--by", "date:year"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == [
        "PER     mentions  documents       2031       2032  2031 to 2032",
        "  Omar        11         11  10 (100%)          0  █▁",
    ]
    assert lines[-1] == "21 mentions in 21 documents; 1 document after 2032, too few for a trend"


def test_the_tables_of_one_entity(tmp_path, capsys):
    texts = ["It rained. The European Union (EU) met\nOmar. He left.", "European Union and Omar", "", ""]
    documents = [["ORG:European Union", "ORG:EU", "PER:Omar"], ["ORG:European Union", "PER:Omar"], [], []]
    write_mentions(tmp_path, documents, id=list("abcd"), text=texts)
    assert cli.run(["top", str(tmp_path), "--entity", "eu"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "European Union (ORG): 3 mentions in 2 documents",
        "",
        "Written as        mentions  merged by",
        "  European Union         2  spelling",
        "  EU                     1  acronym",
        "",
        "Appears with   shared  documents  times chance",
        "  Omar              2          2           2.0  PER",
        "",
        "Examples",
        "  a",
        "    The [European Union] (EU) met Omar.",
        "  b",
        "    [European Union] and Omar",
        "",
        "5 mentions in 4 documents",
    ]


def test_parts_with_different_columns(output, top, caplog):
    write_mentions(output, [["PER:Omar#Q1"]], site=["news"])
    assert counts(top(output))["Omar"] == 3
    assert counts(top(output, "--where", "site = 'news'")) == {"Omar": 1}
    assert "'site' is null in 1 of 2 parts" in caplog.text


def test_several_text_columns_are_one_document_and_typed_columns_compare(tmp_path, top, capsys):
    times = [datetime.datetime(2031, 1, day, tzinfo=datetime.UTC) for day in (4, 6, 7)]
    rows = {"title": ["Lima", "OSLO", "Kyoto"], "body": ["Lima", "in Oslo", ""], "views": [70, 100, 9]}
    pq.write_table(pa.table(rows | {"seen": times}), tmp_path / "a.parquet")
    words = [
        "annotate",
        "--model",
        MODELS[0],
        "--input",
        tmp_path / "a.parquet",
        "--output",
        tmp_path / "out",
    ]
    words += ["--text-column=title", "--text-column=body", "--keep-typed=views", "--keep-typed=seen"]
    words += ["--keep=body"]
    assert cli.run(list(map(str, words))) == 0
    capsys.readouterr()
    [entity] = top(tmp_path / "out", "--where", "views > 10 AND seen > '2031-01-05 12:00:00+00'")["entities"]
    assert (entity["name"], entity["mentions"], entity["documents"]) == ("Oslo", 2, 1)

    table = tmp_path / "mentions.parquet"
    [entity] = top(tmp_path / "out", "--entity=lima", "--by=seen:day", "--mentions", table)["entities"]
    assert entity["groups"] == [{"group": "2031-01-04", "mentions": 2, "documents": 1, "share": 1.0}]
    assert entity["examples"][0]["sentence"] == {"text": "Lima", "start": 0, "end": 4}
    assert pq.read_table(table, columns=["column", "views", "seen"]).to_pylist() == [
        {"column": column, "views": 70, "seen": times[0]} for column in ("title", "body")
    ]


@pytest.mark.parametrize("name", ["1/entities", "2/entities", "2/mixed", "3/entities", "3/rotated"])
def test_an_output_of_a_release_is_read_and_not_changed(top, tmp_path, name):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored" / name, tmp_path / "out")
    before = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    rows = [row for part in folder.glob("part-*") for row in pq.read_table(part).to_pylist()]
    files = [f"--html={tmp_path}/top.html", f"--mentions={tmp_path}/mentions.parquet"]
    ranking = top(folder, "--limit", 100, "--by", "source", *files)
    assert {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()} == before
    assert pq.read_metadata(tmp_path / "mentions.parquet").num_rows == sum(ranking["labels"].values())
    assert ranking["documents"] == len(rows)
    assert ranking["labels"] == Counter(entity["label"] for row in rows for entity in row["entities"])
    assert sum(each["mentions"] for each in ranking["entities"]) == sum(ranking["labels"].values()) > 0


@pytest.mark.parametrize(
    "root",
    ["local", *(pytest.param(f"{store}_bucket", marks=pytest.mark.slow) for store in ("s3", "gcs"))],
    indirect=True,
)
def test_only_published_parts_are_counted_on_any_store(root, top):
    project = Project(root, MODELS[0])
    project.put("a.jsonl", {"1": "Lima and Oslo", "2": "LIMA"})
    project.annotate()
    write_mentions(storage.join(project.output, "_staging"), [["NAME:Lima"]])
    table = storage.join(root, "tables/mentions.parquet")
    assert counts(top(project.output, "--mentions", table)) == {"Lima": 2, "Oslo": 1}
    names = pq.read_table(pa.BufferReader(storage.read_bytes(table)))["name"].to_pylist()
    assert Counter(names) == {"Lima": 2, "Oslo": 1}


def test_empty_outputs(tmp_path, top, capsys):
    storage.write_bytes(tmp_path / "out/_state/index.json", b"{}")
    assert top(tmp_path / "out", "--where", "day = 'x'") == {"documents": 0, "labels": {}, "entities": []}
    files = [f"--html={tmp_path}/top.html", f"--mentions={tmp_path}/mentions.parquet"]
    assert top(tmp_path / "out", "--by=day:week", *files)["documents"] == 0
    assert pq.read_metadata(tmp_path / "mentions.parquet").num_rows == 0
    write_mentions(tmp_path / "out", [])
    assert top(tmp_path / "out", "--by=id:week", *files)["by"]["groups"] == []
    write_mentions(tmp_path / "out", [[]])
    assert cli.run(["top", str(tmp_path / "out"), "--html", str(tmp_path / "top.html")]) == 0
    assert capsys.readouterr().out == "0 mentions in 1 document\n"
    assert "No entities" in (tmp_path / "top.html").read_text()


def test_what_is_not_an_output_is_refused(output, error_of):
    assert "missing or empty" in error_of(output / "absent")
    assert "not an output" in error_of(output.parent)
    assert "not an output" in error_of(next(output.iterdir()))
    assert "write it elsewhere" in error_of(output, "--html", output / "top.html")
    assert "write it elsewhere" in error_of(output, "--mentions", output / "mentions.parquet")
    assert "end its name in .parquet" in error_of(output, "--mentions", output.parent / "mentions.csv")


def test_a_store_that_refuses_the_table_is_one_message(output, error_of, monkeypatch):
    def refuse(*_):
        raise RuntimeError("no credentials")

    monkeypatch.setattr(MemoryFileSystem, "put_file", refuse)
    assert "cannot be written" in error_of(output, "--mentions", "memory://tables/mentions.parquet")


def test_a_file_that_annotate_did_not_write_is_named(output, top, caplog):
    shutil.copy(next(output.iterdir()), output / "copy.parquet")
    assert top(output)["documents"] == 4
    assert "'copy.parquet'" in caplog.text


def test_a_part_that_is_newer_or_damaged_or_gone(output, error_of, monkeypatch):
    [part] = output.iterdir()
    rewrite(part, lambda rows: rows.replace_schema_metadata({"tagmill.part": '{"format_version": 99}'}))
    assert "upgrade Tagmill" in error_of(output)
    part.write_bytes(part.read_bytes()[:-20])
    assert "damaged" in error_of(output)
    part.unlink()
    monkeypatch.setattr(storage, "sizes", lambda folder: {part.name: 1})
    assert "removed while it was read" in error_of(output, status=1)


@pytest.mark.parametrize("options", [[], ["--json"], ["--entity=c\r\n\x1b[1md", "--by=id"], ["--by=id"]])
def test_control_characters_do_not_reach_the_terminal(tmp_path, capsys, options):
    mentions = ["L\x1b[2J:A\x07\x00\x9b\u202eb#\x1b]0", "L\x1b[2J:c\r\n\x1b[1md#\x1b]0"]
    write_mentions(tmp_path, [mentions], id=["\x1b[1md"], text=[" ".join(mentions)])
    assert cli.run(["top", str(tmp_path), *options]) == 0
    printed = capsys.readouterr().out
    assert "[1md" in printed and printed.replace("\n", "").isprintable()
