import pytest

from ner_core.text.conventions import Conventions
from ner_core.text.dashes import hyphenate_names
from ner_core.text.settings import TextSettings
from ner_core.text.tokeniser import tokenise


def seen(texts, split_hyphens):
    settings = TextSettings(conventions=Conventions(split_hyphens=split_hyphens))
    sentences = hyphenate_names(tokenise(texts, settings))
    assert len(set(sentences.words)) == len(sentences.words)
    return [sentences.words[index] for index in sentences.word_index]


@pytest.mark.parametrize("split_hyphens", [False, True])
def test_a_name_with_an_en_dash_looks_as_it_does_with_a_hyphen(split_hyphens):
    text = "The Export{}Import Bank – Ana said–and Bo–not Li – is an Export-Import bank of 1990–95."
    assert seen([text.format("–")], split_hyphens) == seen([text.format("-")], split_hyphens)
    assert seen([text.format("–")], split_hyphens).count("–") == 5


def test_a_dash_joins_no_names_of_two_texts():
    assert seen(["Ana", "   –Bo", "Li–", "   Eva"], split_hyphens=True).count("–") == 2
