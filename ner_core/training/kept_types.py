"""`train --keep-types`: the old model labels its own types where the new data marks nothing."""

from collections.abc import Collection

import numpy as np

from ner_core.arrays import lengths_to_offsets
from ner_core.corpus.stream import LabelledSentences
from ner_core.model.model import Model
from ner_core.schemes import Scheme, spans_to_tags
from ner_core.tagging.span_finder import SpanFinder


class KeptTypes:
    """Adds an old model's entities of some types to labelled sentences. People's labels always win."""

    def __init__(self, old: Model, labels: Collection[str], scheme: Scheme) -> None:
        self._finder = SpanFinder(old)
        self._is_kept = np.array([label in labels for label in self._finder.labels])
        self._scheme = scheme

    def add_to(self, part: LabelledSentences) -> LabelledSentences:
        """The same sentences, with those entities that touch no labelled one."""
        if not len(part.tag_index):
            return part
        tags = np.array(part.tags, object)[part.tag_index]
        labelled_before = lengths_to_offsets((tags != "O").astype(np.int64))
        spans = self._finder.find(part.sentences, False, part.document_offsets)
        is_free = labelled_before[spans.starts] == labelled_before[spans.ends]
        for start, end, label, _ in zip(*spans.take(is_free & self._is_kept[spans.labels]), strict=True):
            length = end - start
            tags[start:end] = spans_to_tags([(0, length, self._finder.labels[label])], length, self._scheme)
        distinct, tag_index = np.unique(tags.astype(str), return_inverse=True)
        return LabelledSentences(part.sentences, distinct.tolist(), tag_index, part.document_offsets)
