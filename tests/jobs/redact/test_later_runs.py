"""Later runs on one output: with other settings, and on machines that lack the first one's secret."""

import hashlib
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from ner_core.inference.redaction.key import KEY_VARIABLE
from ner_core.io import storage
from ner_core.io.files import listing
from tagmill.jobs import cli
from tests.support.redacting import KEY, everything_in, last_record, redact, texts


def test_later_runs_do_only_what_is_new(project, capsys, tmp_path, monkeypatch):
    project.put("log.jsonl", {"1": "I met Ana Ruiz."})
    project.put_bytes("b.txt", b"I met Bo Li.")
    assert last_record(project, capsys)["documents_tagged"] == 2
    project.append("log.jsonl", {"2": "I met Cy Dee today."})
    project.rename("b.txt", "c.txt")
    assert last_record(project, capsys)["documents_tagged"] == 1

    monkeypatch.setenv("TAGMILL_CACHE", str(tmp_path / "another machine"))
    assert last_record(project, capsys)["documents_tagged"] == 0
    project.append("log.jsonl", {"3": "Nobody."})
    record = last_record(project, capsys)
    assert record["documents_tagged"] == 3 and KEY_VARIABLE in "".join(record["warnings"])
    assert sorted(texts(project)) == [project.uri("c.txt"), "1", "2", "3"]


@pytest.mark.parametrize(
    ("options", "key", "message"),
    [
        ("--style pseudonym", f"{KEY}!", "another key"),
        ("--style mask", KEY, "--style 'pseudonym'"),
        ("--style pseudonym --label ORG", KEY, "--label 'ORG'"),
    ],
)
def test_one_output_has_one_way_of_hiding(options, key, message, project, monkeypatch, capsys):
    project.put("a.jsonl", {"1": "Acme met Ana Ruiz."})
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    assert redact(project, "--style pseudonym") == 0
    before = texts(project)
    monkeypatch.setenv(KEY_VARIABLE, key)
    for more in ("", "--on-change keep"):
        assert redact(project, f"{options} {more}") == 2 and message in capsys.readouterr().err
    assert texts(project) == before
    assert redact(project, f"{options} --on-change retag") == 0
    assert texts(project).keys() == before.keys() and texts(project) != before


def test_edited_rules_are_noticed(project, tmp_path, capsys, monkeypatch):
    project.put("a.jsonl", {"1": "Falcon flies."})
    listed = tmp_path / "PROJECT.txt"
    listed.write_text("Falcon")
    assert redact(project, f"--rules {listed}") == redact(project, f"--rules {listed}") == 0
    listed.write_text("Falcom")
    assert redact(project, f"--rules {listed}") == 2 and "other rules" in capsys.readouterr().err
    monkeypatch.setenv("TAGMILL_CACHE", str(tmp_path / "another machine"))
    listed.write_text("Falcon\nEagle")
    assert redact(project, f"--rules {listed}") == 2 and "other rules" in capsys.readouterr().err


@pytest.mark.parametrize("on_change", ["refuse", "retag", "keep"])
def test_entities_and_redacted_text_never_share_a_folder(on_change, project, tmp_path, capsys):
    project.put("a.jsonl", {"1": "I met Ana Ruiz."})
    assert redact(project) == 0
    assert cli.run(project.arguments("--on-change", on_change)) == 2
    assert "made by redact" in capsys.readouterr().err
    project.output = str(tmp_path / "entities")
    assert cli.run(project.arguments()) == 0
    assert redact(project, f"--on-change {on_change}") == 2
    assert "made by annotate" in capsys.readouterr().err


def test_a_new_container_each_night_goes_on(project, tmp_path, capsys, monkeypatch):
    (tmp_path / "PROJECT.txt").write_text("Falcon")
    local_file = listing._local_file

    def as_on_s3(path, status):
        etag = hashlib.md5(Path(path).read_bytes()).hexdigest()
        return local_file(path, status)._replace(stamp=etag, modified=str(status.st_mtime))

    monkeypatch.setattr(listing, "_local_file", as_on_s3)
    for night in range(3):
        monkeypatch.setenv("TAGMILL_CACHE", str(tmp_path / f"container {night}"))
        project.put(f"{night}.jsonl", {str(night): "Falcon flies."})
        record = last_record(project, capsys, f"--rules {tmp_path}/PROJECT.txt")
        assert record["documents_tagged"] == 1
    assert list(texts(project).values()) == ["[PROJECT] flies."] * 3
    assert KEY_VARIABLE in "".join(record["warnings"])


@pytest.mark.slow
def test_a_new_container_reads_nothing_of_s3_again(project, s3_bucket, tmp_path, monkeypatch, capsys):
    project.store = f"{s3_bucket}/store"
    for night in range(2):
        monkeypatch.setenv("TAGMILL_CACHE", str(tmp_path / f"container {night}"))
        project.put(f"{night}.jsonl", {str(night): "I met Ana Ruiz."})
        assert last_record(project, capsys)["documents_tagged"] == 1
    etag = hashlib.md5(storage.read_bytes(project.uri("0.jsonl"))).hexdigest()
    assert etag not in everything_in(project.output)


@pytest.mark.parametrize("is_one_machine", [True, False])
def test_documents_that_differ_only_in_what_is_hidden_are_not_lost(
    is_one_machine, project, tmp_path, monkeypatch
):
    def visits(*names):
        return {name: f"We met {name} today." for name in names}

    def rows_after(night):
        if not is_one_machine:
            monkeypatch.setenv("TAGMILL_CACHE", str(tmp_path / f"container {night}"))
        assert redact(project) == 0
        return len(pq.read_table(project.output))

    project.has_ids = False
    project.put("today.jsonl", visits("Ana", "Okafor", "Bo"))
    assert rows_after(1) == 3
    project.put("today.jsonl", visits("Zofia", "Cy", "Dee", "Eve"))
    assert rows_after(2) == 7
    project.append("today.jsonl", visits("Femi"))
    assert rows_after(3) == 8
    project.put("monday.jsonl.gz", project.files["today.jsonl"])
    project.delete("today.jsonl")
    assert rows_after(4) == 8
