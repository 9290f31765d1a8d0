import gzip
import lzma

import msgspec
import numpy as np
import pytest

from ner_core import InputError
from ner_core.kernels.hashing import hash_strings
from ner_core.kernels.vectors import MISSING
from ner_core.model.vector_sources import map_vectors, read_vectors
from ner_core.model.vectors import Vectors
from tests.support.networks import random_vectors


def read(tmp_path, content, name="v.txt", encoding="utf-8"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return read_vectors(str(tmp_path / name), encoding)


def rows_of(vectors, words, caseless=False):
    return vectors.find(words, np.full(len(words), caseless))[0].tolist()


def assert_holds(vectors, expected):
    assert len(vectors.keys) == len(expected)
    rows = rows_of(vectors, list(expected))
    stored = vectors.rows[rows] * vectors.scales[rows, None]
    np.testing.assert_allclose(stored, list(expected.values()), atol=0.04)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("word2vec.txt", "2 3\ncat 1 2 3 \ndog 4 5 6 \n"),
        ("glove.txt", "cat 1 2 3\ndog 4 5 6"),
        ("windows.vec", "\ufeff2 3\r\ncat 1.0 2.0 3.0\r\n\r\ndog 4e0 5 6\r\n"),
        ("tabs.tsv", "cat\t1\t2\t3\ndog\t4\t5\t6\n"),
        ("twice.txt", "cat 1 2 3\ndog 4 5 6\ncat 9 9 9\n"),
        ("v.txt.gz", gzip.compress(b"cat 1 2 3\ndog 4 5 6\n", mtime=0)),
        ("v.txt.xz", lzma.compress(b"cat 1 2 3\ndog 4 5 6\n")),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value[:12],
)
def test_text_files_read_alike(tmp_path, name, content):
    assert_holds(read(tmp_path, content, name), {"cat": [1, 2, 3], "dog": [4, 5, 6]})


def test_a_key_may_hold_spaces_or_be_one(tmp_path):
    vectors = read(tmp_path, "a 1 2\n.\u00a0. 3 4\n\u3000 5 6\nnew york 7 8\n")
    assert_holds(vectors, {"a": [1, 2], ".\u00a0.": [3, 4], "\u3000": [5, 6], "new york": [7, 8]})


def test_another_encoding_is_read_once_it_is_named(tmp_path):
    content = "北 1 2\n京 3 4\n"
    assert_holds(read(tmp_path, content, encoding="gb18030"), {"北": [1, 2], "京": [3, 4]})
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path, content.encode("gb18030"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cat 1 2 3\ndog 4 5\n", ":2: expected a word and 3 numbers"),
        ("cat 1.0 2.0\ndog 4.0 5.0 6.0\n", ":2: expected a word and 2 numbers"),
        ("cat 1,5 2,5\n", ":1: .*decimal points"),
        ("cat 1 2\ndog nan 2\n", ":2: .*not a finite number"),
        ("3 2\ncat 1 2\ndog 3 4\n", ":1: the header promises 3 vectors, but 2 follow"),
        ("", ":1: expected a word"),
        (b"1 2\ncat " + np.array([1.5, 2.5], np.float32).tobytes(), ""),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=f"v.txt{message}"):
        read(tmp_path, content)


def test_a_spacy_folder_is_read_without_spacy(tmp_path):
    vocab = tmp_path / "en_toy" / "vocab"
    vocab.mkdir(parents=True)
    with pytest.raises(InputError, match="0 spaCy models"):
        read_vectors(str(tmp_path))
    with (vocab / "vectors").open("wb") as file:
        np.save(file, np.array([[1, 2], [3, 4]], np.float32))
    keys = hash_strings(["coffee", "Coffee", "tea"]).tolist()
    (vocab / "key2row").write_bytes(msgspec.msgpack.encode(dict(zip(keys, [1, 1, 0], strict=True))))
    assert_holds(read_vectors(str(tmp_path)), {"coffee": [3, 4], "Coffee": [3, 4], "tea": [1, 2]})


def test_a_word_is_found_as_written_then_capitalised_then_in_lower_case():
    vectors = random_vectors(["may", "May", "Lima", "US", "Us", "LIMA", "the", "A380"])
    words = ["may", "May", "lima", "US", "LIMA", "THE", "A380", "A000"]
    assert rows_of(vectors, words) == [0, 1, 2, 3, 2, 6, 7, MISSING]
    assert rows_of(vectors, ["may", "us", "lima"], caseless=True) == [0, 3, 2]


def test_values_are_centred_and_of_one_spread_and_zero_for_a_missing_word(tmp_path):
    vectors = read(tmp_path, "cat 11 12 9\ndog 9 8 11\n")
    expected = 0.6 * np.array([[1, 2, -1], [-1, -2, 1], [0, 0, 0]]) / np.sqrt(2)
    np.testing.assert_allclose(vectors.values(np.array([0, 1, MISSING])), expected, atol=0.03)


def test_stored_vectors_are_mapped_not_copied(tmp_path):
    vectors = random_vectors(["a", "b", "c"])
    (tmp_path / "v").write_bytes(vectors.to_bytes())
    mapped = map_vectors(str(tmp_path / "v"))
    for name, values in vars(mapped).items():
        assert not values.flags.owndata and not values.flags.writeable
        np.testing.assert_array_equal(values, getattr(vectors, name))


@pytest.mark.parametrize("count", [1, 2, 50, 3000])
@pytest.mark.parametrize("is_even", [True, False])
def test_words_are_found_as_in_a_dictionary_however_their_hashes_are_spread(count, is_even):
    words = np.array([f"w{number}" for number in range(4 * count)])
    hashes = hash_strings(words.tolist())
    kept = np.arange(count) if is_even else hashes.argsort()[count : 2 * count]
    order = hashes[kept].argsort()
    table = np.ones((count, 2), np.int8), np.ones(count, np.float32), np.zeros(2, np.float32)
    vectors = Vectors(hashes[kept][order], order.astype(np.int32), *table)
    row_of = {word: row for row, word in enumerate(words[kept])}
    expected = np.array([row_of.get(word, MISSING) for word in words])

    rows, ranks = vectors.find(words.tolist(), np.zeros(len(words), bool))
    assert rows.tolist() == expected.tolist()
    lower_case_ranks = np.where(expected == MISSING, 0, 1 - np.log1p(expected.clip(0)) / np.log1p(2 * count))
    np.testing.assert_allclose(ranks, np.outer(lower_case_ranks, [1, 0, 0]), atol=1e-6)
