import pytest

from ner_core.text.profile import TextProfile

USUAL = TextProfile(tokens=10_000, unknown_words=1000, with_unknown_characters=10, with_capitals=2000)


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        (TextProfile(2000, 1200, 0, 400), "60% of its tokens are unknown words, against 10%"),
        (TextProfile(2000, 200, 600, 400), "30% of its tokens hold unknown characters"),
        (TextProfile(2000, 200, 0, 0), "0% of its tokens hold a capital, against 20%"),
    ],
)
def test_unlike_text_is_named_with_both_shares(profile, words):
    [warning] = profile.warnings(USUAL)
    assert words in warning


def test_like_text_little_text_and_no_expectation_warn_of_nothing():
    assert TextProfile(2000, 400, 20, 200).warnings(USUAL) == []
    assert TextProfile(50, 50, 50, 0).warnings(USUAL) == []
    assert TextProfile(2000, 2000, 2000, 0).warnings(TextProfile()) == []


def test_profiles_add_up():
    assert TextProfile(4, 3, 2, 1) + TextProfile(40, 30, 20, 10) == TextProfile(44, 33, 22, 11)
