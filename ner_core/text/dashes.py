"""Shows a network the en dash inside a name as the hyphen that it knows from training."""

from itertools import count

import numpy as np

from ner_core.text.encoded import Sentences
from ner_core.text.tokens import Tokens

_EN_DASH = "–"


def hyphenate_names(tokens: Tokens) -> Sentences:
    """The sentences, with `Export–Import` as `Export-Import`, or as `Export - Import` if hyphens are split.

    Corpora mostly have the en dash between clauses, so a network takes it for the end of an entity.
    """
    lengths = tokens.sentence_offsets[1:] - tokens.sentence_offsets[:-1]
    dashed = [word for word in tokens.words if _EN_DASH in word]
    names = [word for word in dashed if word != _EN_DASH]
    inner_dashes = _dashes_between_names(tokens) if _EN_DASH in dashed else np.zeros(0, np.int64)
    if not names and not len(inner_dashes):
        return Sentences(tokens.words, tokens.word_index, lengths)

    ids = dict(zip(tokens.words, count()))
    new_index = np.arange(len(ids))
    for name in names:
        new_index[ids[name]] = ids.setdefault(name.replace(_EN_DASH, "-"), len(ids))
    word_index = new_index[tokens.word_index]
    word_index[inner_dashes] = ids.setdefault("-", len(ids))
    return Sentences(list(ids), word_index, lengths)


def _dashes_between_names(tokens: Tokens) -> np.ndarray:
    """The en dashes that are tokens of their own, and touch a capitalised word on each side."""
    dashes = np.flatnonzero(tokens.word_index[1:-1] == tokens.words.index(_EN_DASH)) + 1
    dashes = dashes[tokens.ends[dashes - 1] == tokens.starts[dashes]]
    dashes = dashes[tokens.ends[dashes] == tokens.starts[dashes + 1]]
    if not len(dashes):
        return dashes
    dashes = dashes[~np.isin(dashes, tokens.document_offsets)]
    dashes = dashes[~np.isin(dashes + 1, tokens.document_offsets)]
    neighbours, index = np.unique(tokens.word_index[np.append(dashes - 1, dashes + 1)], return_inverse=True)
    is_capitalised = np.array([tokens.words[word][0].isupper() for word in neighbours.tolist()], bool)
    return dashes[is_capitalised[index].reshape(2, -1).all(axis=0)]
