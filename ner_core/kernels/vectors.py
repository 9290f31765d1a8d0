"""Finding words in a table of pretrained vectors, and reading their rows. `model.vectors` gives the rules."""

from math import log1p

import numpy as np

from ner_core.kernels.compiler import exact_kernel, in_place_kernel

MISSING = -1  # the row of a word that has no vector
_AS_WRITTEN, _IN_LOWER, _CAPITALISED, _IN_UPPER = range(4)  # a word's spellings
TARGET_STD = np.float32(0.6)  # of a vector's values: near that of the learned inputs beside them

_GUESSES = 3


@exact_kernel
def find_rows(
    keys: np.ndarray,
    key_rows: np.ndarray,
    absent: int,  # the number of rows, so that it ranks after all of them
    hashes: np.ndarray,  # [words, spellings]
    is_headline: np.ndarray,
    is_caseless: np.ndarray,
    places: np.ndarray,  # zeros [words, spellings], as scratch space
    rows: np.ndarray,
    ranks: np.ndarray,
) -> None:
    """Fill `rows` [words] and `ranks` [words, 3], as `Vectors.find` returns them."""
    # Hashes are spread evenly, so a few interpolations come close. Bisection misses the cache far more.
    last = len(keys) - 1
    keys_per_unit = len(keys) / 2.0**64
    for _ in range(_GUESSES):  # the outer loop, so that the reads of many searches overlap
        for word in range(len(rows)):
            for spelling in range(hashes.shape[1]):
                place = places[word, spelling]
                place += np.int64((np.float64(hashes[word, spelling]) - keys[place]) * keys_per_unit)
                places[word, spelling] = 0 if place < 0 else last if place > last else place

    for word in range(len(rows)):
        found = places[word]  # each place is now replaced by its row
        most_frequent = absent
        for spelling in range(hashes.shape[1]):
            place = found[spelling]
            key = hashes[word, spelling]
            while place > 0 and keys[place - 1] >= key:
                place -= 1
            while place < last and keys[place] < key:
                place += 1
            row = found[spelling] = key_rows[place] if keys[place] == key else absent
            most_frequent = row if row < most_frequent else most_frequent
            if spelling != _AS_WRITTEN:
                # On a log scale, stretched so that the table's rarest word still scores above an absent one.
                ranks[word, spelling - 1] = 0 if row == absent else 1 - log1p(row) / log1p(2 * absent)

        if is_caseless[word]:
            row = most_frequent
        elif found[_CAPITALISED] != absent and (is_headline[word] or found[_AS_WRITTEN] == absent):
            row = found[_CAPITALISED]
        else:
            row = found[_AS_WRITTEN] if found[_AS_WRITTEN] != absent else found[_IN_LOWER]
        rows[word] = MISSING if row == absent else row


@in_place_kernel
def read_rows(
    table: np.ndarray, scales: np.ndarray, mean: np.ndarray, rows: np.ndarray, values: np.ndarray
) -> None:
    """Fill the zeros `values` [words, dim], as `Vectors.values` returns them."""
    for word in range(len(rows)):
        row = rows[word]
        if row == MISSING:
            continue
        scale = scales[row]
        squares = np.float32(1e-24)
        for k in range(len(mean)):
            value = values[word, k] = np.float32(table[row, k]) * scale - mean[k]
            squares += value * value
        gain = np.float32(TARGET_STD / np.sqrt(squares / len(mean)))
        for k in range(len(mean)):
            values[word, k] *= gain
