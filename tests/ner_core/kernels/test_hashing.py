from ner_core.kernels.hashing import hash_strings


def test_hashes_are_those_that_spacy_documents():
    assert hash_strings(["coffee", "apple"]).tolist() == [3197928453018144401, 8566208034543834098]
