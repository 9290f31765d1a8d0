"""Splits a run of text between spaces into tokens, by the conventions of a corpus."""

from functools import lru_cache

import regex

from ner_core.text.conventions import Conventions

# Only those that are no word without their stop, so that they can be matched in any letter case.
COMMON_ABBREVIATIONS = frozenset(
    "adm. apr. aug. ave. blvd. brig. bros. capt. cmdr. co. col. corp. dec. dept. dr. esq. etc. feb. ft. "  # noqa: SIM905
    "gen. gov. hon. inc. jan. jr. lt. ltd. maj. messrs. mlle. mme. mr. mrs. ms. mt. nov. oct. ph.d. "
    "prof. pvt. rep. rev. sen. sep. sept. sgt. sr. sra. st. vol. vs.".split()
)


def _token_pattern(conventions: Conventions) -> regex.Pattern[str]:
    """Every repeat is possessive or bounded, so that matching takes linear time on any text."""
    letter = r"[\p{L}\p{N}]"
    has_clitics = conventions.split_clitics and not conventions.split_apostrophes
    clitic = rf"(?i:['’](?:s|re|ve|ll|d|m)|n['’]t)(?!{letter})" if has_clitics else "(?!)"
    elision = r"(?i:[cdjlmnst]|qu|dell|all|nell|un)['’](?=\p{L})" if conventions.split_elisions else "(?!)"
    sigil = "" if conventions.split_sigils else "[@#]?"
    joiners = "&_" + "".join(
        marks
        for marks, is_split in [
            (r"\-‐‑", conventions.split_hyphens),
            ("/", conventions.split_slashes),
            ("@", conventions.split_sigils),
            ("'’", conventions.split_apostrophes),
        ]
        if not is_split
    )
    initials = r"(?:\p{L}\.){2,8}(?!\p{L})"
    if not conventions.split_abbreviations:
        initials += r"|(?![Ii])(?:\p{Lu}\p{M}?+|^\p{Ll})\.(?!\.|\p{Ll}{2})"
    return regex.compile(
        rf"""(?:https?://|www\.)(?:[^\s<>"”.,;:!?)\]'’]|[.,;:!?'’]{{1,8}}+(?=[\w/]))++
        |\w[\w.+\-]{{0,63}}+@[\w\-]{{1,63}}+(?:\.[\w\-]{{1,63}}+){{1,8}}
        |{clitic}
        |{elision}
        |[A-Z]{{1,3}}\$                           # US$
        |(?:^[+\-.](?=\d)|{sigil})(?:{initials}|{letter})
            (?:(?!{clitic})
                (?:(?<!\.)[\p{{L}}\p{{N}}\p{{M}}]
                |\p{{Cf}}{{1,8}}+{letter}        # an invisible character inside a word
                |[{joiners}](?:{initials}|{letter})
                |(?<=\d)[.,:/]\d                 # 1,000.5 and 12:30
                |(?<!\.)\.\p{{Ll}}               # example.org
                |(?<=\b\p{{Lu}})\.\p{{Lu}}\b))*+ # U.S without its last stop
        |[!?]++|\.{{3,}}+|-++|=++|\*++|_++|~++
        |\p{{Regional_Indicator}}{{2}}             # a flag; \X would take quadratic time on a row of them
        |\P{{Cf}}(?:[\p{{M}}\p{{Emoji_Modifier}}]|\u200d\p{{Extended_Pictographic}})*+""",
        regex.VERBOSE,
    )


class WordSplitter:
    """Splits chunks of text that hold no spaces, such as `(Ana's)`, into tokens."""

    def __init__(self, conventions: Conventions) -> None:
        self._pattern = _token_pattern(conventions)
        self._keeps_stops = not conventions.split_abbreviations
        self._abbreviations = frozenset(conventions.abbreviations)

    def edges(self, chunk: str) -> list[int]:
        """The offsets of the chunk's tokens, as a flat list: start, end, start, end and so on."""
        stem = chunk[:-1]
        if chunk[-1] in ",.:;" and len(stem) > 1 and stem.isalpha() and stem.isascii():  # most, so no regex
            return [0, len(chunk)] if self._is_abbreviation(chunk) else [0, len(stem), len(stem), len(chunk)]
        edges: list[int] = []
        for match in self._pattern.finditer(chunk):
            if match[0] == "." and edges and self._is_abbreviation(chunk[edges[-2] : match.end()]):
                edges[-1] = match.end()
            else:
                edges += match.span()
        return edges

    def _is_abbreviation(self, token: str) -> bool:
        return self._keeps_stops and (token in self._abbreviations or token.lower() in COMMON_ABBREVIATIONS)


splitter_for = lru_cache(maxsize=16)(WordSplitter)
