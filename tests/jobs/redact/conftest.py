import pytest

from ner_core.inference.redaction.key import KEY_VARIABLE
from tests.support.annotation import Project
from tests.support.people import MODEL


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    return Project(tmp_path, MODEL)
