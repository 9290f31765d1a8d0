"""A user's own Beam and Ray jobs can hold a `Tagger`."""

import pytest

from ner_core import Tagger
from tests.support.models import toy_texts

TEXTS = toy_texts(4)


def test_a_tagger_works_inside_a_beam_transform(toy_model):
    import apache_beam as beam
    from apache_beam.testing.util import assert_that, equal_to

    tagger = Tagger.load(toy_model)
    with beam.Pipeline(runner="FnApiRunner") as pipeline:
        found = (
            pipeline
            | beam.Create([[text] for text in TEXTS])
            | beam.Map(lambda text: len(tagger.tag(text)[0]))
        )
        assert_that(found, equal_to(list(map(len, tagger.tag(TEXTS)))))


@pytest.mark.slow
def test_a_tagger_works_inside_a_ray_task(toy_model, ray_cluster):
    import ray

    tagger = Tagger.load(toy_model)
    assert ray.get(ray.remote(lambda: tagger.tag(TEXTS)).remote()) == tagger.tag(TEXTS)
