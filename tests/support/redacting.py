"""Runs `tagmill redact` on a project's store, and looks into its output."""

import json
from email.message import EmailMessage
from pathlib import Path

import pyarrow.parquet as pq

from tagmill.jobs import cli
from tests.support.annotation import read_output

KEY = "a key that is long enough"


def redact(project, options=""):
    return cli.run(["redact", *project.arguments(*options.split())[1:]])


def last_record(project, capsys, options=""):
    capsys.readouterr()
    assert redact(project, f"{options} --json") == 0
    return json.loads(capsys.readouterr().out)


def texts(project):
    return {row["id"]: row["text"] for row in read_output(project.output)}


def everything_in(folder):
    """Every file's name and bytes, and each part's rows and statistics once they are decoded."""
    contents = []
    for file in filter(Path.is_file, Path(folder).rglob("*")):
        contents += [str(file.relative_to(folder)), file.read_bytes().decode(errors="replace")]
        if file.suffix == ".parquet":
            contents += [str(pq.read_table(file).to_pylist()), str(pq.read_metadata(file).to_dict())]
    return "\n".join(contents).lower()


def mail_with(name, attachments):
    message = EmailMessage()
    message["Subject"] = "Notes"
    message["From"] = f"{name} <{name.split()[1].lower()}@example.org>"
    message.set_content("They are attached.")
    for file_name, content in attachments.items():
        message.add_attachment(content, "text", "plain", filename=file_name, params={"charset": "utf-8"})
    return message.as_bytes()
