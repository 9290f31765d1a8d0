import json
import subprocess
import sys
from pathlib import Path

import pytest

from tagmill.jobs import cli
from tests.support.reading import saved

CASES = [
    json.loads(line)
    for name in ("labelled_cases.jsonl", "export_cases.jsonl")
    for line in Path(__file__).with_name(name).read_bytes().splitlines()
]


def convert(capsys, *words):
    status = cli.run(["convert", *words])
    return status, *capsys.readouterr()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_faults_that_users_of_other_tools_report(tmp_path, capsys, case):
    uri = saved(tmp_path / case["file"], case["content"])
    status, output, errors = convert(capsys, uri, "--to", "jsonl")
    if "error_line" in case:
        assert status == 2 and f"{uri}:{case['error_line']}: " in errors
        return
    assert (status, [json.loads(line) for line in output.splitlines()]) == (0, case["sentences"])
    if any("\t" in sentence["tokens"] for sentence in case["sentences"]):
        return  # no column can hold it
    again = saved(tmp_path / "again.conll", convert(capsys, uri, "--to", "conll")[1])
    assert convert(capsys, again, "--to", "jsonl")[1] == output


def test_conll_keeps_the_order_of_files_and_marks_documents(tmp_path, capsys):
    first = saved(tmp_path / "z.txt", "Ana S-PER\n\nHi O\n")
    second = saved(tmp_path / "a.jsonl", '{"tokens": ["Bo"], "tags": ["U-PER"]}')
    assert (
        convert(capsys, first, second, "--to", "conll")[1]
        == "Ana\tB-PER\n\nHi\tO\n\n-DOCSTART-\tO\n\nBo\tB-PER\n\n"
    )


@pytest.mark.parametrize("marker", ["", "-DOCSTART- O\n\n"])
def test_jsonl_says_that_it_leaves_documents_out(tmp_path, capsys, caplog, marker):
    caplog.set_level("INFO")
    uri = saved(tmp_path / "a.conll", f"{marker}Ana B-PER\n\nHi O\n\n" * 2)
    assert convert(capsys, uri, "--to", "jsonl")[0] == 0
    assert ("parted from their documents, which --to conll keeps: 2" in caplog.text) == bool(marker)
    assert ("document markers: 2" in caplog.text) == bool(marker)


@pytest.mark.parametrize("token", ["a\tb", "a\nb", "-DOCSTART-", " a", "# text = a"])
def test_conll_refuses_a_token_that_would_not_read_back(tmp_path, capsys, token):
    uri = saved(tmp_path / "a.jsonl", "\n" + json.dumps({"tokens": [token], "tags": ["O"]}))
    status, _, errors = convert(capsys, uri, "--to", "conll")
    assert status == 2 and f"{uri}:2: " in errors and "--to jsonl" in errors


@pytest.mark.parametrize("content", ["", "\n\n", "word,tag\n", "-DOCSTART- O\n", "[]"])
def test_no_sentences_is_an_error(tmp_path, capsys, content):
    status, output, errors = convert(capsys, uri := saved(tmp_path / "a.txt", content), "--to", "jsonl")
    assert (status, output) == (2, "") and f"{uri}:1: " in errors


def test_the_script_reports_its_reading_and_imports_nothing_heavy(tmp_path):
    uri = saved(tmp_path / "a.conll", "Ana B-PER\nBo B-PER\nsaw O\n京 I-LOC\n".encode("gb18030"))
    script = Path(cli.__file__).with_name("convert.py")
    command = [sys.executable, "-X", "importtime", script, uri, "--to", "conll", "--encoding", "gb18030"]
    result = subprocess.run(command, capture_output=True, check=True, encoding="utf-8")
    assert result.stdout.endswith("京\tB-LOC\n\n")
    assert "tags in column 2, IOB2" in result.stderr
    assert f"illegal tag sequences repaired: 1 (first at {uri}:4)" in result.stderr
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "msgspec" in imported and not imported & {"numpy", "pyarrow", "torch", "ray", "apache_beam"}
