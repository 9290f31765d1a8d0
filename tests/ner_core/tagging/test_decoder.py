import numpy as np
import pytest
import torch
from seqeval.metrics.sequence_labeling import get_entities

from ner_core.kernels.transitions import NEGLIGIBLE
from ner_core.schemes import tag_set
from ner_core.tagging.decoder import Decoder
from tests.support.paths import scored_paths


def listed(decoder, found):
    spans = zip(found.starts, found.ends, found.labels, strict=True)
    return [(decoder.labels[label], start, end - 1) for start, end, label in spans]


@pytest.mark.parametrize("scheme", ["iobes", "iob2"])
@pytest.mark.parametrize("has_transitions", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_the_best_path_and_its_span_probabilities_equal_enumeration(scheme, has_transitions, seed):
    random, tags = np.random.default_rng(seed), tag_set(["LOC", "PER"], scheme)
    lengths = random.permutation([1, 2, 3, 4])
    emissions = 2 * random.standard_normal((10, len(tags)), np.float32)
    transitions = random.standard_normal((len(tags) + 2,) * 2, np.float32) * has_transitions
    spans, probabilities = [], []
    for first, length in zip(np.cumsum(lengths) - lengths, lengths, strict=True):
        paths, scores = scored_paths(
            torch.tensor(emissions[first : first + length]), torch.tensor(transitions), tags, scheme
        )
        entities = [get_entities([tags[tag] for tag in path]) for path in paths]
        for label, start, last in entities[scores.argmax()]:
            spans.append((label, first + start, first + last))
            has_span = [(label, start, last) in own for own in entities]
            probabilities.append(scores.softmax(0)[has_span].sum().item())

    decoder = Decoder(tags, scheme, transitions if has_transitions else None)
    found = decoder.decode(emissions, lengths)

    assert spans and listed(decoder, found) == spans
    np.testing.assert_allclose(found.scores, probabilities, atol=1e-5)


def test_a_lone_token_takes_the_best_tag_that_is_legal():
    decoder = Decoder(["O", "I-PER", "B-PER", "E-PER", "S-PER"], "iobes", None)
    found = decoder.decode(np.array([[0, 9, 8, 0, 1]], np.float32), np.array([1]))
    assert listed(decoder, found) == [("PER", 0, 0)]
    assert found.scores == pytest.approx([np.e / (1 + np.e)])


def test_huge_scores_give_probabilities():
    tags = tag_set(["LOC", "PER"], "iobes")
    emissions = np.random.default_rng(0).choice([-1e4, 1e4], (1000, len(tags))).astype(np.float32)
    scores = Decoder(tags, "iobes", None).decode(emissions, np.array([1000])).scores
    assert len(scores) and ((scores >= 0) & (scores <= 1 + 1e-9)).all()


def test_marginals_equal_enumeration():
    random, tags = np.random.default_rng(0), tag_set(["LOC", "PER"], "iobes")
    emissions = random.standard_normal((4, len(tags)), np.float32)
    transitions = random.standard_normal((len(tags) + 2,) * 2, np.float32)
    paths, scores = scored_paths(torch.tensor(emissions[1:]), torch.tensor(transitions), tags, "iobes")
    expected = np.einsum("p,ptk->tk", scores.softmax(0), np.eye(len(tags))[np.array(paths)])
    marginals = Decoder(tags, "iobes", transitions).marginals(emissions, np.array([1, 3]))
    np.testing.assert_allclose(marginals[1:], expected, atol=1e-5)


@pytest.mark.parametrize("scheme", ["iobes", "iob2"])
@pytest.mark.parametrize("spread", [1, 10, 30])
def test_skipping_tags_that_are_far_behind_stays_within_its_bound(scheme, spread):
    random, tags = np.random.default_rng(spread), tag_set("ABCDEF", scheme)
    transitions = 2 * random.standard_normal((len(tags) + 2,) * 2)
    decoder = Decoder(tags, scheme, transitions)
    for _ in range(5):
        emissions = spread * random.standard_normal((3, len(tags)), np.float32)
        paths, scores = scored_paths(
            torch.tensor(emissions).double(), torch.tensor(transitions), tags, scheme
        )
        expected = np.einsum("p,ptk->tk", scores.softmax(0), np.eye(len(tags))[np.array(paths)])
        marginals = decoder.marginals(emissions, np.array([3]))
        np.testing.assert_allclose(marginals, expected, rtol=3 * len(tags) * NEGLIGIBLE, atol=1e-30)
        best = get_entities([tags[tag] for tag in paths[scores.argmax()]])
        assert listed(decoder, decoder.decode(emissions, np.array([3]))) == best
