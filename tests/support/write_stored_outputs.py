"""The part of `write_stored` that runs models over stores: `annotate`, `redact`, `distil` and spaCy."""

import os
from unittest.mock import patch

import spacy

from ner_core.inference.redaction.key import KEY_VARIABLE
from ner_core.io import storage
from ner_core.model import names
from tagmill.jobs import cli
from tests.support.annotation import encode, read_output
from tests.support.chat_server import MODEL, ChatServer, answer, completion
from tests.support.languages import TEXTS, copy_tiny_ready_models
from tests.support.models import toy_texts
from tests.support.office import zip_of
from tests.support.redacting import KEY, mail_with, redact
from tests.support.stored import BUCKET, distil_until_labelled, json_lines, parquet_bytes, stored_project
from tests.support.teachers import find_names

ANNOTATE_OPTIONS = (
    f"--rules {BUCKET}/terms.csv --text-column title --text-column body --markup body=html "
    "--keep body --keep-typed views=int64 --keep-typed day=date"
)
LOG = [
    {
        "id": "a0",
        "title": "Ingrid left",
        "body": "<p>Mei Chen flew to Lima.</p>",
        "day": "2031-01-05",
        "views": 9,
    },
    {"id": "a1", "body": "Nobody from <b>Globex</b> came.", "views": "100"},
    {"id": "a2", "body": "It rained all day.", "views": 1.5},  # rejected
]
PAGE = "<html><head><title>Ana Ruiz left</title></head><body><p>Globex opened 12 shops.</p></body></html>"
CUSTOMERS = f"{BUCKET}/customers.csv"


def write_annotations():
    """The annotations of a page, and of a log that grew once and now ends in a half-written line."""
    storage.write_bytes(f"{BUCKET}/terms.csv", b"term,label,id\nGlobex,COMPANY,Q1\n")
    project = stored_project("context")
    project.put_bytes("page.html", PAGE.encode())
    project.put_bytes("log.jsonl", json_lines(LOG[:1]))
    project.run(ANNOTATE_OPTIONS)
    project.append_bytes("log.jsonl", json_lines(LOG[1:]) + b'{"id": "a3", ')
    project.run(ANNOTATE_OPTIONS)
    return {"annotate_options": ANNOTATE_OPTIONS}


def write_mixed_annotations():
    """Two parts with different settings, which keep a Parquet column's own type."""
    project = stored_project("int8", "tables", "mixed")
    table = {"text": ["Mei Chen flew to Lima."], "meta": [{"rank": 1, "topics": ["travel"]}]}
    project.put_bytes("a.parquet", parquet_bytes(table))
    project.run("--keep-typed meta")
    project.put_bytes("b.parquet", parquet_bytes(table | {"text": ["Ana Ruiz left Oslo on Monday."]}))
    project.run("--keep-typed meta --min-score 0.5 --on-change keep")


def write_rotated_annotations():
    """The gone rows of a file that was written anew, beside those of an archive and of an attachment."""
    storage.write_bytes(CUSTOMERS, b"name,label,id,aliases\nGlobex Inc.,CUSTOMER,C1,GBX\n")
    options = f"--rules {CUSTOMERS} --rules builtin:identifiers --language en --page all"
    gone = {"m0": "GBX wrote to ana@example.org.", "m1": "Al left Oslo."}
    project = stored_project("int8", "daily", "rotated")
    project.put_bytes("old.zip", zip_of({"note.txt": "Ingrid left Lima."}))
    project.put_bytes("a.eml", mail_with("Mei Chen", {"minutes.txt": b"Globex opened 12 shops."}))
    project.put("today.jsonl", gone)
    project.run(options)
    project.put("today.jsonl", {"t0": "It rained all day."})
    assert project.run(options).documents_gone == len(gone)
    return {"rotated": {"options": options, "gone": gone}}


def write_default_annotations(scratch):
    """Those of the default model. Tiny models stand in for the ready ones, which any release may change."""
    project = stored_project("int8", "world", "default")
    project.model = names.DEFAULT_MODEL
    project.put("a.jsonl", {code: TEXTS[code] for code in ("en", "de", "zh")})
    with patch.object(names, "_BUILTIN", copy_tiny_ready_models(scratch / "ready")):
        assert project.run("").documents_tagged == 3


def write_redacted_text():
    """Pseudonyms, with the user's own rules and a kept column."""
    options = f"--style pseudonym --rules {CUSTOMERS} --keep note"
    project = stored_project("int8", "letters", "redacted")
    letters = [{"id": "r0", "text": "ana@example.org", "note": "GBX"}, {"id": "r1", "text": "Al left Oslo."}]
    project.put_bytes("a.jsonl", json_lines(letters))
    with patch.dict(os.environ, {KEY_VARIABLE: KEY}):
        assert redact(project, options) == 0
    texts = {row["id"]: row["text"] for row in read_output(project.output)}
    return {"redacted": {"options": options, "key": KEY, "texts": texts}}


def write_distillations():
    """A student with the work that made it, and the replies of a language model in a run that was killed."""
    texts = [f"n{number}. {text}" for number, text in enumerate(toy_texts(12))]
    storage.write_bytes(f"{BUCKET}/sample/a.jsonl", encode("a.jsonl", dict(enumerate(texts))))
    storage.write_bytes(f"{BUCKET}/types.csv", b"label,description\nPER,A person\nLOC,A place\nORG,A firm\n")
    both = f"distil --input {BUCKET}/sample --preset tiny --config {BUCKET}/config.toml --epochs 1"
    finished = (
        f"{both} --teacher {BUCKET}/models/int8 --init {BUCKET}/models/context "
        f"--work {BUCKET}/work --output {BUCKET}/models/student"
    )
    killed = (
        f"{both} --teacher openai:{MODEL} --types {BUCKET}/types.csv --vectors none "
        f"--work {BUCKET}/asked --output {BUCKET}/unborn"
    )

    def reply(passage, request):
        [spans] = find_names([passage])
        return completion(answer((passage[start:end], label) for start, end, label in spans))

    assert cli.run(finished.split()) == 0
    with ChatServer(reply) as server, patch.dict(os.environ, server.environment):
        distil_until_labelled(killed.split())
    return {"distil": {"finished": finished, "killed": killed}}


def saved_components():
    """What a saved spaCy pipeline holds of Tagmill: the component's settings, and its one file."""
    saved = []
    for model in (f"{BUCKET}/models/int8", names.DEFAULT_MODEL):
        nlp = spacy.blank("en")
        component = nlp.add_pipe("tagmill", config={"model": model, "rules": [CUSTOMERS, "builtin:email"]})
        saved.append({"config": nlp.config["components"]["tagmill"], "file": component.to_bytes().decode()})
    return {"spacy_components": saved}
