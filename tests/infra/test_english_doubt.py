"""Which passages the English teacher labels first."""

from infra.ready_models.english.doubt import Guess, most_useful_first
from infra.ready_models.english.recorded import Place
from infra.ready_models.texts import Labelled


def guess(name, phrase, doubt=0.4, length=100):
    return Guess("wikipedia", Place(name), Labelled("x" * length, []), {phrase: doubt})


def order(guesses, done=""):
    return "".join(each.place.id for each in most_useful_first(guesses, set(map(Place, done))))


def test_doubtful_and_short_passages_come_first():
    assert order([guess("a", "Lima", 0.1), guess("b", "Oslo", length=200), guess("c", "Kyiv")]) == "cba"


def test_a_frequent_phrase_comes_first_but_only_until_it_is_taught():
    guesses = [guess("a", "Lima"), *(guess(name, "Sahel") for name in "bcd")]
    assert order(guesses) == "bacd"
    assert order(guesses, done="b") == "acd"
