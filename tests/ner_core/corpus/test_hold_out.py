import random
from itertools import pairwise

import pytest

from ner_core.corpus import hold_out, plan
from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.reader import ReadOptions
from tests.support.reading import saved


@pytest.mark.parametrize("slice_bytes", [10**6, 500, 70])
def test_each_split_marks_the_first_sentence_that_it_has_of_a_document(tmp_path, monkeypatch, slice_bytes):
    monkeypatch.setattr(plan, "SLICE_BYTES", slice_bytes)
    monkeypatch.setattr(hold_out, "LOOK_BACK_BYTES", 60)
    lengths = random.Random(0).choices([1, 2, 5, 30], k=30)
    content = "".join(
        "-DOCSTART- O\n\n" + "".join(f"doc{document} B-PER\nline{line} O\n\n" for line in range(length))
        for document, length in enumerate(lengths)
    )
    slices = plan.plan_slices({"train": [saved(tmp_path / "a.conll", content)]}, ReadOptions())
    config = plan.plan_config(slices, str(tmp_path / "corpus"))
    assigned = [pair for source in slices for pair in hold_out.assign_splits(source, config, Diagnostics())]
    assert len(assigned) == sum(lengths)
    for name in ("train", "dev"):
        sentences = [sentence for split, sentence in assigned if split == name]
        documents = [None, *(sentence.tokens[0] for sentence in sentences)]
        assert len(set(documents)) > 5
        assert [s.starts_document for s in sentences] == [one != other for one, other in pairwise(documents)]
