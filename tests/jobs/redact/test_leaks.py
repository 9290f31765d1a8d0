"""Nothing that was hidden is anywhere in the output, the messages or the log."""

import hashlib
import random
import re
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import xxhash

from ner_core.data.documents.formats.registry import BY_NAME, format_of
from ner_core.inference.redaction.key import KEY_VARIABLE
from ner_core.io.files import listing
from ner_core.workflows.annotate.run import annotate
from ner_core.workflows.annotate.workers.worker import Worker
from tagmill.jobs import cli
from tagmill.jobs.redact import job_of
from tests.support.annotation import TINY, read_output
from tests.support.articles import ARTICLE_WRITERS
from tests.support.bad_files import bad_files
from tests.support.documents import WRITERS
from tests.support.history import killed_after
from tests.support.office import as_xlsx, zip_of
from tests.support.people import FAILING
from tests.support.redacting import KEY, everything_in, last_record, mail_with, redact, texts


def plain_hashes(content):
    yield from (xxhash.xxh3_64_hexdigest(content), xxhash.xxh3_128_hexdigest(content))
    yield from (hashlib.new(name, content).hexdigest() for name in ("md5", "sha256"))


@pytest.mark.parametrize(("seed", "style"), [(0, "label"), (1, "pseudonym")])
def test_nothing_that_is_planted_is_in_the_output(seed, style, project, monkeypatch, capsys, caplog):
    chance = random.Random(seed)
    first, last, user = ("".join(chance.choices(["kra", "zo", "vul", "pix"], k=4)) + end for end in "qwy")
    name = f"{first} {last}".title()
    numbers = [
        f"+44 20 7946 0{chance.randint(100, 999)}",
        "4111 1111 1111 1111",
        "GB82 WEST 1234 5698 7654 32",
    ]
    identifiers = [
        f"{user}@example.org",
        "203.0.113.77",
        "536-22-8471",
        f"https://example.org/{user}",
        *numbers,
    ]
    paragraphs = [f"A note on {last}", f"We met {name} on the day that {last.upper()} came to the office."]
    paragraphs += [f"The file has {each} in it." for each in chance.sample(identifiers, len(identifiers))]
    text = "\n\n".join(paragraphs)
    good = {file: write(paragraphs) for file, write in ARTICLE_WRITERS.items()}
    for file, write in WRITERS.items():
        content = write([{"id": "1", "text": text}])
        good[file] = content.encode() if isinstance(content, str) else content
    good["a.xlsx"] = as_xlsx({1: ["text"], 2: [text]})
    attached = f"We met {name}. ".encode()
    good["attached.eml"] = mail_with(name, {f"{first}_{last}.txt": attached + b"\xff", "empty.txt": b""})
    assert {format_of(file).name for file in good} == set(BY_NAME)
    files = good | {f"bad/{file}": content for file, content in bad_files(f"{user}@example.org").items()}
    # A crawled page's URL is its id, which is kept. The archives hold that crawl too.
    files["bad/crawl.warc"] = files["bad/crawl.warc"].replace(f"?key={user}@example.org".encode(), b"?key=")
    del files["bad/all.zip"], files["bad/all.tar"]
    files["bad.zip"] = zip_of({file: content for file, content in files.items() if file.startswith("bad/")})
    for file, content in files.items():
        project.put_bytes(file, content)
    if style == "pseudonym":
        monkeypatch.setenv(KEY_VARIABLE, KEY)
    fields = " ".join(f"--keep-typed {field}=string" for field in ("title", "from", "url"))

    assert redact(project, f"--style {style} {fields} --keep-typed views=int64") == 3

    rows = pq.read_table(project.output).to_pylist()
    assert {row["source"] for row in rows if "to the office" in row["text"]} == {
        project.uri(file) for file in good if file != "attached.eml"
    }
    assert any(row["title"] for row in rows) and any(row["from"] for row in rows) and project.rejects()
    for row in rows:
        assert all(row["text"][e["start"] : e["end"]] == e["text"] for e in row["entities"])
        assert row["text_hash"].split()[1] == xxhash.xxh3_128_hexdigest(row["text"].encode())
    stored = everything_in(project.output) + str(capsys.readouterr()).lower() + caplog.text.lower()
    contents = [text.encode(), *files.values(), *(content.split(b"\n")[0] for content in files.values())]
    hashes = [digest for content in contents if content for digest in plain_hashes(content)]
    secrets = [first, last, user, "zoë", "zoe@", KEY, *identifiers, *hashes]
    assert [secret for secret in secrets if secret.lower() in stored] == []


def test_no_stored_hash_is_one_that_annotate_would_store(project, tmp_path, monkeypatch, capsys):
    """Whatever way `annotate` hashes the input or the rules, a guess could be hashed in that way."""
    (tmp_path / "list.csv").write_text("name,label,id,aliases\nZed Quux,VIP,id-of-quux,Quuxy\n")
    project.put("a.jsonl", {"1": "I met Ana Ruiz and Zed Quux."})
    project.put_bytes("b.txt", b"I met Bo Li.")
    local_file = listing._local_file

    def with_etag(path, status):
        return local_file(path, status)._replace(stamp=hashlib.md5(Path(path).read_bytes()).hexdigest())

    monkeypatch.setattr(listing, "_local_file", with_etag)
    options = f"--rules builtin:identifiers --rules {tmp_path}/list.csv"
    assert cli.run(project.arguments(*options.split())) == 0
    plain = everything_in(project.output)
    project.output = str(tmp_path / "redacted")
    assert redact(project, options) == 0
    assert last_record(project, capsys, options)["documents_tagged"] == 0
    hashes = set(re.findall(r"\b[0-9a-f]{16,}\b", plain))
    stored = everything_in(project.output)
    assert len(hashes) > 8 and [each for each in hashes if each in stored] == []
    assert "quux" not in stored
    assert {e["score"] for row in read_output(project.output) for e in row["entities"]} == {None}


def test_a_models_error_is_not_logged(project, caplog):
    project.model = FAILING
    project.put("a.jsonl", {"1": "I met Bo Li.", "2": "I met Ana Ruiz, with poison."})
    assert redact(project) == 3
    assert "the model failed" in caplog.text and "Ruiz" not in caplog.text


def test_a_killed_run_leaves_nothing_hidden_and_is_finished_by_the_next(project, tmp_path, monkeypatch):
    project.put("a.jsonl", {str(number): f"Note {number}: I met Zofia Okafor." for number in range(40)})
    job = replace(job_of(cli.parse(["redact", *project.arguments()[1:]])), limits=TINY)

    def engine(config, tasks):
        yield from map(Worker(config).run, tasks)

    for changes in (2, 5, 8):
        project.output = str(tmp_path / f"killed after {changes}")
        with killed_after(changes, project.output):
            annotate(replace(job, output=project.output), engine)
            pytest.fail("it was not killed")
        assert "okafor" not in everything_in(project.output)
        monkeypatch.setenv("TAGMILL_CACHE", str(tmp_path / f"container {changes % 2}"))
        assert redact(project) == 0
        assert len(read_output(project.output)) == 40
        assert texts(project) == {str(number): f"Note {number}: I met [PERSON]." for number in range(40)}
