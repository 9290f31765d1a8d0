"""The bucket that `tests/stored/VERSION` is a copy of. Its URIs are the same on every machine."""

import boto3
import pyarrow as pa
import pyarrow.parquet as pq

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


def parquet_bytes(columns):
    content = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), content)
    return content.getvalue().to_pybytes()
