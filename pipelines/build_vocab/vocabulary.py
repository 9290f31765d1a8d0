"""The vocabulary stage: the training split's parts are counted, summed and thinned."""

import apache_beam as beam

from ner_core.corpus.cleanup import CleanedSlice
from ner_core.corpus.counting import add_up, count_part, frequent
from ner_core.corpus.plan import CorpusConfig


class CountVocabularies(beam.PTransform):
    """Cleaned slices in, disjoint shares of each vocabulary out, as `(kind, counts)`."""

    def __init__(self, recipe: CorpusConfig) -> None:
        super().__init__()
        self.recipe = recipe

    def expand(self, cleaned: beam.PCollection) -> beam.PCollection:
        return (
            cleaned
            | "Training parts" >> beam.FlatMap(_training_parts)
            # A compressed file is cleaned by one worker, but its parts can be counted by many.
            | "Share out" >> beam.Reshuffle()
            | "Count" >> beam.FlatMap(count_part, self.recipe)
            | "Add up" >> beam.CombinePerKey(add_up)
            | "Keep the frequent" >> beam.Map(frequent, self.recipe.min_count)
        )


def _training_parts(cleaned: CleanedSlice) -> list[str]:
    return [part.name for part in cleaned.parts if part.split == "train"]
