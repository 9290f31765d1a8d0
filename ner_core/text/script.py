"""Whether a text is better read by word or by character."""

import re
from collections.abc import Iterable

from ner_core.text.settings import Unit

_HAN_OR_KANA = re.compile(
    "[\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af]"
)
_LETTER = re.compile(r"[^\W\d_]")


def choose_unit(tokens: Iterable[str]) -> Unit:
    """`char` if most words are in Han or kana, which are written without spaces; otherwise `word`."""
    words = [token for token in tokens if _LETTER.search(token)]
    han_or_kana = sum(bool(_HAN_OR_KANA.search(word)) for word in words)
    return "char" if 2 * han_or_kana > len(words) else "word"
