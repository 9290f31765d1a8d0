"""What each format version wrote still opens. `tests/stored/VERSION` is a copy of the bucket `stored`."""

import json
from dataclasses import asdict
from pathlib import Path

import boto3
import pytest

from ner_core import Featuriser, Tagger, storage
from ner_core.annotation.parts import PART_NAME, read_rows
from ner_core.model.presets import configure
from ner_core.training.loop import TrainingLoop
from ner_core.training.run import TrainingRun
from tests.support.annotation import Project

BUCKET = "s3://stored"


@pytest.fixture(params=sorted((Path(__file__).parents[1] / "stored").iterdir()), ids=lambda path: path.name)
def expected(request, s3_server):
    """Fills the bucket. There a stamp is a hash of the content, so files look unchanged."""
    bucket = boto3.resource("s3").create_bucket(Bucket="stored")
    for file in filter(Path.is_file, request.param.rglob("*")):
        bucket.upload_file(file, file.relative_to(request.param).as_posix())
    yield json.loads((request.param / "expected.json").read_bytes())
    bucket.objects.delete()


def test_models_keep_their_identity_and_their_entities(expected):
    for name, model in expected["models"].items():
        tagger = Tagger.load(f"{BUCKET}/models/{name}")
        found = [[e.start, e.end, e.label, e.score] for each in tagger.tag(expected["texts"]) for e in each]
        assert tagger.identity == model["identity"]
        assert found and found == [pytest.approx(entity, abs=1e-3) for entity in model["entities"]]


def test_a_corpus_gives_the_same_ids(expected):
    record = Featuriser.load(f"{BUCKET}/corpus").encode(["Ana", "flew", "12"], ["B-PER", "O", "O"])
    assert asdict(record) == expected["record"]


def test_a_checkpoint_resumes(expected):
    config, events = configure("tiny", True, f"{BUCKET}/config.toml"), []
    run = TrainingRun.prepare(f"{BUCKET}/corpus", f"{BUCKET}/unfinished", config, f"{BUCKET}/vectors.txt")
    TrainingLoop(run, report=events.append).train()
    assert events[0] == run.schedule.steps_per_round + 1
    assert run.finish().dev["f1"] > 80


def test_annotations_are_kept_and_added_to(expected):
    def rows():
        parts = filter(PART_NAME.fullmatch, storage.sizes(f"{BUCKET}/entities"))
        return [row for part in parts for row in read_rows(f"{BUCKET}/entities/{part}").to_pylist()]

    kept = [row for row in rows() if row["source"].endswith("a.jsonl")]
    project = Project(BUCKET, f"{BUCKET}/models/lstm")
    project.output = f"{BUCKET}/entities"
    project.put_bytes("b.txt", b"Mei Chen left Oslo.")
    record = project.annotate()
    assert (record.files.unchanged, record.files.changed, record.documents_tagged) == (1, 1, 1)
    assert len(kept) == len(expected["texts"]) and [row for row in rows() if row in kept] == kept
    assert len(rows()) == len(kept) + 1


def test_annotations_keep_their_schema_and_their_formats_until_told_otherwise(expected):
    project = Project(BUCKET, f"{BUCKET}/models/lstm")
    project.output = f"{BUCKET}/entities"
    [old_part] = project.parts()
    project.put_bytes("c.txt", b"Mei Chen left Oslo.")
    project.put_bytes("page.html", b"<p>Mei Chen left Oslo.</p>")
    record = project.run("")
    assert (record.documents_tagged, record.unread_files) == (1, [project.uri("page.html")])
    assert "--on-change keep" in record.warnings[0]
    assert project.run("").documents_tagged == 0
    assert project.run("--on-change keep").documents_tagged == 1
    project.put_bytes("later.html", b"<p>Ana Ruiz flew to Lima.</p>")
    assert project.run("").documents_tagged == 1
    schemas = {part: read_rows(f"{project.output}/{part}").schema for part in project.parts()}
    assert len(schemas) == 4 and all(schema.equals(schemas[old_part]) for schema in schemas.values())
