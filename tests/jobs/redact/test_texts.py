"""Texts on the command line or standard input, and bad usage."""

import io
import sys

import pytest

from ner_core.inference.redaction.key import KEY_VARIABLE
from tagmill.jobs import cli
from tests.support.people import MODEL


def test_texts_and_standard_input_are_printed(monkeypatch, capsys):
    assert cli.run(["redact", "--model", MODEL, "I met Ana Ruiz.", "ruiz: a@example.org"]) == 0
    assert capsys.readouterr().out == "I met [PERSON].\nruiz: [EMAIL]\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"ruiz:\r\n\nI met Ana Ruiz.")))
    assert cli.run(["redact", "--model", MODEL]) == 0
    assert capsys.readouterr().out == "[PERSON]:\r\n\nI met [PERSON]."


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "not text in utf-8"),
        ("Ana --input a --output b", "not both"),
        ("--input a", "needs --output"),
        ("Ana --output b", "--output needs --input"),
        ("--text-column body", "--text-column needs --input"),
        ("--input a --output b --style pseudonym", KEY_VARIABLE),
    ],
)
def test_bad_usage_prints_no_text(words, message, project, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("I met Ana".encode("utf-16-le"))))
    assert cli.run(["redact", "--model", MODEL, *words.split()]) == 2
    printed = capsys.readouterr()
    assert message in printed.err and not printed.out
