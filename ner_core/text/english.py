"""Whether a corpus is clearly English."""

from collections.abc import Mapping

# Common in any English, and rare in other languages: not "in", "is", "of", "to", "for" or "was".
_FUNCTION_WORDS = frozenset(
    "the and that with you this from have are it they their which were been would his she said at".split()  # noqa: SIM905
)
_MIN_SHARE = 0.05  # of all tokens. English tweets have 9%, and prose more.


def is_english(word_counts: Mapping[str, int], tokens: int) -> bool:
    """Whether enough of the tokens are English function words, and of several different ones."""
    counts = [count for word, count in word_counts.items() if word.lower() in _FUNCTION_WORDS]
    return len(counts) >= 3 and sum(counts) >= _MIN_SHARE * tokens
