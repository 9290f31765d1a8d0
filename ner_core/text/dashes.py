"""Shows a network the en dash inside a name as the hyphen that it knows from training."""

import numpy as np

from ner_core.text.encoded import Sentences
from ner_core.text.tokeniser import Tokens

_EN_DASH = "–"


def hyphenate_names(tokens: Tokens) -> Sentences:
    """The sentences, with `Export–Import` as `Export-Import`, or as `Export - Import` if hyphens are split.

    Corpora mostly have the en dash between clauses, so a network takes it for the end of an entity.
    """
    lengths = np.diff(tokens.sentence_offsets)
    inner_dashes = _dashes_between_names(tokens)
    if not len(inner_dashes) and not any(_EN_DASH in word and word != _EN_DASH for word in tokens.words):
        return Sentences(tokens.words, tokens.word_index, lengths)
    spellings = [word if word == _EN_DASH else word.replace(_EN_DASH, "-") for word in tokens.words]
    distinct = Sentences.of([[*spellings, "-"]])
    word_index = distinct.word_index[tokens.word_index]
    word_index[inner_dashes] = distinct.word_index[-1]
    return Sentences(distinct.words, word_index, lengths)


def _dashes_between_names(tokens: Tokens) -> np.ndarray:
    """The en dashes that are tokens of their own, and touch a capitalised word on each side."""
    if _EN_DASH not in tokens.words:
        return np.zeros(0, np.int64)
    dashes = np.flatnonzero(tokens.word_index[1:-1] == tokens.words.index(_EN_DASH)) + 1
    dashes = dashes[tokens.ends[dashes - 1] == tokens.starts[dashes]]
    dashes = dashes[tokens.ends[dashes] == tokens.starts[dashes + 1]]
    dashes = dashes[~np.isin(dashes, tokens.document_offsets)]
    dashes = dashes[~np.isin(dashes + 1, tokens.document_offsets)]
    neighbours, index = np.unique(tokens.word_index[np.append(dashes - 1, dashes + 1)], return_inverse=True)
    is_capitalised = np.array([tokens.words[word][0].isupper() for word in neighbours.tolist()], bool)
    return dashes[is_capitalised[index].reshape(2, -1).all(axis=0)]
