"""How a corpus treats text. Its models keep these settings, so tagging sees what training saw."""

from typing import Literal

import msgspec

from ner_core.text.conventions import Conventions
from ner_core.text.spelling import zero_digits

Unit = Literal["word", "char"]


class TextSettings(msgspec.Struct, frozen=True, kw_only=True):
    unit: Unit = "word"
    zero_digits: bool = True
    lower_case: bool = True
    conventions: Conventions = Conventions()

    def chars(self, token: str) -> str:
        """What the character vocabulary counts of a token: its case is kept."""
        return zero_digits(token) if self.zero_digits else token

    def word(self, token: str) -> str:
        """What the word vocabulary counts of a token."""
        chars = self.chars(token)
        return chars.lower() if self.lower_case else chars
