"""The cleanup stage: slices of labelled files become the corpus's Parquet parts."""

import gc

import apache_beam as beam

from ner_core.corpus.cleanup import CleanedSlice, clean
from ner_core.corpus.plan import CorpusConfig, Slice
from tagmill.pipelines.build_vocab.refusals import storing_refusal


class Cleanup(beam.PTransform):
    """Slices in, a report on each out. Sentences go straight to storage, so none is ever shuffled."""

    def __init__(self, recipe: CorpusConfig) -> None:
        super().__init__()
        self.recipe = recipe

    def expand(self, slices: beam.PCollection) -> beam.PCollection:
        return slices | "Share out" >> beam.Reshuffle() | "Clean" >> beam.Map(_clean, self.recipe)


def _clean(piece: Slice, recipe: CorpusConfig) -> CleanedSlice:
    usual = gc.get_threshold()
    gc.set_threshold(200_000)  # sentences hold no cycles, and looking for them is costly
    try:
        with storing_refusal(recipe.output):
            return clean(piece, recipe)
    finally:
        gc.set_threshold(*usual)
