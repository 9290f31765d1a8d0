"""The languages of labelled sentences, and the model that a router gives each."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ner_core.data.labelled.documents import group_documents
from ner_core.data.labelled.sentence import Sentence
from ner_core.inference.predictors.predictor import Predictor
from ner_core.inference.predictors.router import Router, for_language
from ner_core.text.detection import detect_language, detect_languages, languages_of_parts
from ner_core.text.languages import Language


def sentence_languages(sentences: Sequence[Sentence], given: str | None) -> list[Language]:
    """For each of a file's sentences, the language of its document. A `given` code overrules them all.

    A file that marks no documents is read as one, in which a long sentence may have its own language.
    """
    if given:
        return [Language(given)] * len(sentences)
    documents = list(group_documents(sentences))
    texts = [" ".join(map(_text_of, document)) for document in documents]
    if all(sentence.document is None for sentence in sentences):
        return languages_of_parts(texts, detect_language(" ".join(texts)))
    pairs = zip(documents, detect_languages(texts), strict=True)
    return [language for document, language in pairs for _ in document]


def runs_by_model(
    predictor: Predictor, sentences: Sequence[Sentence]
) -> Iterator[tuple[Predictor, Sequence[Sentence]]]:
    """A file's sentences, in consecutive runs that one model tags."""
    if not isinstance(predictor, Router):
        yield predictor, sentences
        return
    pairs = zip(sentences, sentence_languages(sentences, predictor.language), strict=True)
    for member, run in groupby(pairs, lambda pair: for_language(predictor, pair[1])):
        yield member, [sentence for sentence, _ in run]


def _text_of(sentence: Sentence) -> str:
    is_by_character = 2 * len(sentence.tokens) > sum(map(len, sentence.tokens))
    return sentence.text or ("" if is_by_character else " ").join(sentence.tokens)
