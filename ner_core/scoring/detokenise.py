"""Tokenised sentences back into a document, as a person would type it."""

import re
import unicodedata
from collections.abc import Sequence

from ner_core.text.settings import TextSettings

Edges = tuple[int, int]

_JOINS_LEFT = re.compile(r"[.,;:!?%)\]}”’…]+|['’](?:s|re|ve|ll|d|m)|n['’]t", re.IGNORECASE)
_JOINS_RIGHT = frozenset("([{“‘$£€¿¡")
_CONTRACTIONS = frozenset(["s", "t", "re", "ve", "ll", "d", "m"])
_ENDS_SENTENCE = re.compile(r"""[.!?…。！？][\s"'”’)\]」』）]*\Z""")


def locate(tokens: Sequence[str], text: str) -> list[Edges] | None:
    """Where each token is in the text, unless the two differ by more than spaces and marks."""
    edges, end = [], 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or any(map(str.isalnum, text[end:start])):
            return None
        end = start + len(token)
        edges.append((start, end))
    return None if any(map(str.isalnum, text[end:])) else edges


def _is_unspaced(character: str) -> bool:
    """Whether it is of a script that puts no spaces between words. Korean is wide, but does."""
    return unicodedata.east_asian_width(character) in "WF" and not "가" <= character <= "힣"


class Detokeniser:
    """Builds one document. Each method adds a sentence, and returns where its tokens went."""

    def __init__(self, settings: TextSettings) -> None:
        self._conventions, self._by_character = settings.conventions, settings.unit == "char"
        self._parts: list[str] = []
        self._length = 0
        self._open_quotes: set[str] = set()
        self._holds_next = False  # the last token was an opening bracket or the like

    def text(self) -> str:
        return "".join(self._parts)

    def copy(self, sentence: str, edges: list[Edges]) -> list[Edges]:
        self._part_sentences()
        offset, _ = self._write(sentence)
        return [(offset + start, offset + end) for start, end in edges]

    def type(self, tokens: Sequence[str]) -> list[Edges]:
        self._part_sentences()
        if self._by_character and all(len(token) == 1 for token in tokens):
            return list(map(self._write, tokens))
        edges = []
        for previous, token, following in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
            joins_left, joins_right = self._joins(previous, token, following)
            if previous and not (joins_left or self._holds_next):
                self._write(" ")
            edges.append(self._write(token))
            self._holds_next = joins_right
        return edges

    def _joins(self, previous: str, token: str, following: str) -> tuple[bool, bool]:
        """Whether no space comes before the token, and whether none comes after it."""
        conventions = self._conventions
        is_between_words = previous[-1:].isalnum() and following[:1].isalnum()
        if is_between_words and (
            (token == "-" and conventions.split_hyphens)
            or (token == "/" and conventions.split_slashes)
            or (token in ("'", "’") and following.lower() in _CONTRACTIONS)
        ):
            return True, True
        if token in ('"', "'"):
            is_possessive = token == "'" and previous[-1:] in ("s", "S")
            # A quotation of several paragraphs opens again in each, and closes only in the last.
            closes = bool(previous) and (token in self._open_quotes or is_possessive)
            (self._open_quotes.discard if closes else self._open_quotes.add)(token)
            return closes, not closes
        return (
            bool(_JOINS_LEFT.fullmatch(token)) or _is_unspaced(token[0]),
            token in _JOINS_RIGHT
            or _is_unspaced(token[-1])
            or (token in ("@", "#") and conventions.split_sigils)
            or (token[-1] in "'’" and conventions.split_elisions and token[:-1].isalpha()),
        )

    def _part_sentences(self) -> None:
        """Prose runs on. A headline or a row of a list, which has no full stop, ends its line."""
        if self._parts:
            if not (ending := _ENDS_SENTENCE.search("".join(self._parts[-6:]))):
                self._write("\n")
            elif not (self._holds_next or _is_unspaced(ending[0][0])):
                self._write(" ")
        self._holds_next = False

    def _write(self, text: str) -> Edges:
        self._parts.append(text)
        self._length += len(text)
        return self._length - len(text), self._length
