"""The bucket that `tests/stored/VERSION` is a copy of. Its URIs are the same on every machine."""

import json
from unittest.mock import patch

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tagmill.jobs import cli
from tests.support.annotation import Project

BUCKET = "s3://stored"


def create_bucket():
    return boto3.resource("s3").create_bucket(Bucket="stored")


def entities_of(tagger, texts):
    """The start, end, label and score of every entity in the texts."""
    return [[e.start, e.end, e.label, e.score] for each in tagger.tag(texts) for e in each]


def stored_project(model, store="store", output="entities"):
    """One of the bucket's stores, and its annotations."""
    project = Project(BUCKET, f"{BUCKET}/models/{model}")
    project.store = f"{BUCKET}/{store}"
    project.output = f"{BUCKET}/{output}"
    return project


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def parquet_bytes(columns):
    content = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), content)
    return content.getvalue().to_pybytes()


class _Killed(BaseException):
    pass


def distil_until_labelled(words):
    """Run a `distil` command, and kill it once it has all of its labels."""
    with (
        patch("tagmill.pipelines.distil.run.build_student_corpus", side_effect=_Killed),
        pytest.raises(_Killed),
    ):
        cli.run(words)
