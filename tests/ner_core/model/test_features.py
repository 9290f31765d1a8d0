import numpy as np

from ner_core.model.features import CASELESS
from ner_core.text.encoded import Sentences
from tests.support.models import tiny
from tests.support.networks import bigrams_of, toy_features


def features_of(features, tokens):
    sentences = Sentences.of([tokens])
    return features.of_words(features.spell(sentences, features.forms(sentences)))


def test_the_network_is_given_the_featurisers_record():
    features, tokens = toy_features(tiny()), ["Ana", "flew", "A380", "☃", "McCoy", "<UNK>"]
    words, record = features_of(features, tokens), features.featuriser.encode(tokens)
    assert (words.ids.tolist(), words.caps.tolist()) == (record.words, record.caps)
    assert words.chars.tolist() == [char for word in record.chars for char in word]


def test_a_sentence_all_in_one_case_looks_the_same_in_either():
    features = toy_features(tiny({"caseless": True}))
    lower, upper = features_of(features, ["ana", "left", "."]), features_of(features, ["ANA", "LEFT", "."])
    np.testing.assert_equal(vars(lower), vars(upper))
    assert set(lower.caps) == {CASELESS}
    mixed = features_of(features, ["Ana", "left", "."])
    assert CASELESS not in mixed.caps and (mixed.frozen == lower.frozen).all()


def test_bigrams_are_those_that_the_corpus_counted():
    features, sentences = toy_features(tiny(), "char"), [list("AnaRuiz12"), ["A"], list("Lima.")]
    pairs = [
        pair for tokens in sentences for pair in bigrams_of(list(map(features.featuriser.text.word, tokens)))
    ]
    expected = features.featuriser.vocabularies["bigrams"].encode(pairs)
    assert features.bigram_ids(Sentences.of(sentences)).tolist() == expected
