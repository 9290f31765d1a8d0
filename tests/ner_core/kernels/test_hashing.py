from hypothesis import given
from hypothesis import strategies as st

from ner_core.kernels.hashing import hash_strings


def test_hashes_are_those_that_spacy_documents():
    assert hash_strings(["coffee", "apple"]).tolist() == [3197928453018144401, 8566208034543834098]


def murmur_hash(content):
    """Austin Appleby's definition, in Python's integers."""
    multiplier, modulus = 0xC6A4A7935BD1E995, 2**64
    state = 1 ^ len(content) * multiplier % modulus
    for start in range(0, len(content), 8):
        block = int.from_bytes(content[start : start + 8], "little")
        if start + 8 <= len(content):
            block = block * multiplier % modulus
            block = (block ^ block >> 47) * multiplier % modulus
        state = (state ^ block) * multiplier % modulus
    state = (state ^ state >> 47) * multiplier % modulus
    return state ^ state >> 47


@given(st.lists(st.text(st.characters(), max_size=20)))
def test_any_strings_hash_as_their_bytes_do(strings):
    expected = [murmur_hash(string.encode("utf-8", "surrogatepass")) for string in strings]
    assert hash_strings(strings).tolist() == expected
