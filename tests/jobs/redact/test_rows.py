"""What the rows hold: text columns, kept columns and attachments."""

import json
import re
from email.message import EmailMessage

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ner_core.inference.redaction.key import KEY_VARIABLE
from tagmill.jobs import cli
from tests.support.annotation import read_output
from tests.support.people import MODEL
from tests.support.redacting import KEY, everything_in, mail_with, redact, texts

THAI = "นายสมชายเดินทางไปกรุงเทพเมื่อวานนี้เพื่อพบกับนายกรัฐมนตรีและหารือเรื่องเศรษฐกิจของประเทศ"


def test_a_name_in_one_column_is_hidden_in_all(project):
    record = {
        "id": "1",
        "title": "ruiz replies",
        "body": "I met Ana Ruiz.",
        "note": "by RUIZ",
        "last_name": "Young",
        "meta": {"seen": ["ok\nruiz", None], "ana": 1.5, "ruiz": 2, "card": 4111111111111111},
    }
    project.put_bytes("a.json", json.dumps([record]).encode())
    assert (
        redact(project, "--text-column title --text-column body --keep note --keep meta --keep last_name")
        == 0
    )
    [row] = read_output(project.output)
    assert (row["title"], row["body"]) == ("[PERSON] replies", "I met [PERSON].")
    assert (row["note"], row["last_name"]) == ("by [PERSON]", "[PERSON]")
    meta = {"seen": ["ok\n[PERSON]", None], "[PERSON]": 1.5, "[PERSON] 2": 2, "card": "[CARD]"}
    assert json.loads(row["meta"]) == meta
    assert [(e["column"], e["start"], e["end"]) for e in row["entities"]] == [
        ("title", 0, 8),
        ("body", 6, 14),
    ]


def test_typed_columns_keep_their_shape(project, capsys):
    kind = pa.struct(
        [("tags", pa.list_(pa.string())), ("n", pa.int8()), ("by", pa.map_(pa.string(), pa.string()))]
    )

    def values(name, *keys):
        full = {"tags": [name, None, "red"], "n": 3, "by": [(key, name) for key in keys]}
        return [None, full, {"tags": None, "n": None, "by": None}, {"tags": ["ruiz"], "n": 1, "by": []}]

    columns = {"id": list("0123"), "text": ["I met Ana Ruiz."] * 3 + ["Nobody."], "blob": [b"x"] * 4}
    table = pa.table(columns | {"meta": pa.array(values("ruiz", "ana", "ruiz"), kind)})
    project.put_bytes("a.parquet", b"")
    pq.write_table(table, project.uri("a.parquet"))
    assert redact(project, "--keep-typed blob") == 2 and "holds bytes" in capsys.readouterr().err
    assert redact(project, "--keep-typed meta") == 0
    assert [row["meta"] for row in read_output(project.output)] == values(
        "[PERSON]", "[PERSON]", "[PERSON] 2"
    )


def test_a_typed_number_that_is_an_identifier_becomes_null(project):
    columns = {
        "phone": [2125550142.0, 7.5, float("nan")],
        "paid_with": [[4111111111111111, 3], [], None],
        "order_id": [2125550143, 1700000000, None],
    }
    project.put_bytes("a.parquet", b"")
    pq.write_table(pa.table(columns | {"text": ["Paid."] * 3}), project.uri("a.parquet"))
    assert redact(project, " ".join(f"--keep-typed {name}" for name in columns)) == 0
    rows = pq.read_table(project.output).to_pydict()
    assert rows["phone"][:2] == [None, 7.5]
    assert (rows["paid_with"], rows["order_id"]) == ([[None, 3], [], None], columns["order_id"])


def test_attachments_keep_distinct_ids(project):
    notes = {f"{name}.txt": f"I met {name}.".encode() for name in ("Ana Ruiz", "Bo Okafor")}
    project.put_bytes("a.eml", mail_with("Cy Dee", notes | {"minutes.txt": b"None."}))
    assert redact(project) == 0
    ids = sorted(id_.removeprefix(project.uri("a.eml")) for id_ in texts(project))
    assert [re.sub("#[0-9a-f]{8}$", "", id_) for id_ in ids] == ["", *["#[PERSON].txt"] * 2, "#minutes.txt"]


def test_a_mails_names_are_hidden_in_its_attachments(project):
    message = EmailMessage()
    message["From"] = "Zofia Nowak <z@example.org>"
    message.set_content("I met Bo Okafor. From zofia")
    message.add_attachment("okafor owes nowak", filename="okafor_debts.txt")
    project.put_bytes("a.eml", message.as_bytes())
    assert redact(project) == 0
    assert list(texts(project).values()) == ["I met [PERSON]. From [PERSON]", "[PERSON] owes [PERSON]\n"]
    assert "okafor" not in everything_in(project.output)


def test_an_untaught_language_is_rejected(project):
    project.model = "builtin:en"
    project.put("a.jsonl", {"1": "The office is closed on Monday.", "2": THAI})
    project.put("b.jsonl", {"3": THAI})
    assert redact(project) == 3
    assert list(texts(project)) == ["1"]
    assert [(each["line"], "(th)" in each["reason"]) for each in project.rejects()] == [(1, True), (2, True)]


def test_other_commands_read_the_output(project, capsys):
    project.put("a.jsonl", {"1": "Acme met Ana Ruiz."})
    assert redact(project) == 0
    capsys.readouterr()
    assert cli.run(["tag", "--model", MODEL, "--input", project.output, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["text"] == "Acme met [PERSON]."
    assert cli.run(["top", project.output, "--json"]) == 0
    assert "PERSON" in capsys.readouterr().out


@pytest.mark.slow
def test_workers_on_ray_give_the_same_pseudonyms(project, monkeypatch, tmp_path):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    project.model = "builtin:en"
    project.put("a.jsonl", {"1": "Yesterday Maria Gonzalez wrote to a@example.org."})
    assert redact(project, "--style pseudonym") == 0
    here = texts(project)
    project.output = str(tmp_path / "on ray")
    assert redact(project, "--style pseudonym --workers 2") == 0
    assert texts(project) == here and "[EMAIL_" in here["1"]
