"""Detects the language of texts with CLD2, from a bounded sample of each.

CLD2 is misled by names: to it, a list of Japanese players is Danish, and Norwegian about "The Sunday Times"
is English. So its answer stands only where the ordinary words, those in lower case, bear it out.
"""

import re
from collections.abc import Iterable
from functools import cache

import msgspec
import pycld2
import regex

from ner_core.text.languages import BY_SCRIPT, UNDETERMINED, Language, share_script, standard_code

_GLANCES = ((3, 70), (7, 100))  # how many pieces of a text are read, and the characters in each
_CLOSE_LOOK = (12, 200)
_CLEAR_PERCENT = 90  # of a glance, in one language
_CLEAR_WORDS = 12
_MIN_SURE_BYTES = 20
_SENTENCE_BYTES = 100
_PARAGRAPH_BYTES = 300
_CLEAR_PART = 40  # characters
_SHORT_TEXT = 1200  # characters
_HEADLINE_WORDS = 5

_ENGLISH = Language("en")
_ENGLISH_GUESS = Language("en", is_sure=False)
# A guess from a few words counts only if it is a language that is much written.
_LIKELY = frozenset("ca cs da de es fi fr hr hu id it nb nl nn pl pt ro sk sv tr vi".split())  # noqa: SIM905

_ONLY_ENGLISH_WORDS = frozenset(
    "the that this they their there these and you your with she his been from what when which who how would "  # noqa: SIM905
    "please thanks said our about".split()
)
_ENGLISH_WORDS = _ONLY_ENGLISH_WORDS.union(  # each of these is a word in some other language too
    "of to is it was we my are be by has had have not will can".split()  # noqa: SIM905
)
# With these, a line is seldom left to CLD2. None is common in another language that a ready model knows.
_TELLING_WORDS = _ONLY_ENGLISH_WORDS.union(
    "were first after two more into its out up where then only other than being between new some made during "  # noqa: SIM905
    "people known years before became such through many while called used three against both including "
    "because them until if work did could well now very four since several found those took year take own "
    "early get should each around off much another often never without see though across does within going "
    "right among or him just think any know need".split()
)
_SHARED_WORDS = _ENGLISH_WORDS - _ONLY_ENGLISH_WORDS
_WIDELY_SHARED_WORDS = frozenset(
    "in a for on as at an he her but also one all so no do I me over like".split()  # noqa: SIM905
)
_NOT_IN_ENGLISH = re.compile(r"[^\0-\x7f\xa0‘’“”–—…£€]")
_REFUSED = regex.compile(r"[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]")  # by CLD2
_ADDRESS = re.compile(r"(?<![!-~])[!-~]*?(?:@|://|www\.)[!-~]*")
_LIST_MARK = re.compile(r"[,;|()\t\n]|\d+")
_ORDINARY_WORD = regex.compile(r"(?V1)(?<![\w.#/\\-])[\p{Ll}&&\p{Latin}][\p{Ll}\p{M}'’]+(?!\w)")
_ACCENTED = regex.compile(r"(?V1)[[\p{Latin}--\p{ASCII}--ﬀ-ﬆ]\u0300-\u036f¿¡]")
_LATIN = regex.compile(r"\p{Latin}+")
_OTHER_LETTERS = regex.compile(r"(?V1)[[\p{L}\p{M}]--\p{Latin}--\p{Common}--\p{Inherited}]+")
_SYLLABLE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")  # says as much as three letters
_SCRIPTS = {
    codes: regex.compile("|".join(rf"\p{{{script}}}" for script in scripts.split()))
    for scripts, codes in BY_SCRIPT.items()
}


class _Verdict(msgspec.Struct):
    """CLD2's answer. `percent` is the share of the letters' `size`, in bytes, that is in that language."""

    code: str
    is_reliable: bool
    percent: int
    size: int


def detect_languages(texts: Iterable[str], given: str | None = None) -> list[Language]:
    """The language of each text, which depends on that text alone. A `given` code overrules them all."""
    if given:
        return [Language(given) for _ in texts]
    return list(map(detect_language, texts))


def detect_language(text: str) -> Language:
    """The language of most of a text. At most 2,400 characters of it are read."""
    text = text.strip()  # a column of fixed width may be mostly padding
    if "\n" in text and (language := _of_main_line(text)):
        return language
    if len(text) < 2 * _SENTENCE_BYTES and _is_plainly_english(text):
        return _ENGLISH if len(text) >= _MIN_SURE_BYTES else _ENGLISH_GUESS
    for count, width in _GLANCES:
        pieces = _pieces(text, count, width)
        if language := _at_a_glance(pieces):
            return language
        if len(pieces) == 1:
            break

    sample = _ADDRESS.sub(" ", " ".join(_pieces(text, *_CLOSE_LOOK)))
    is_in_capitals = sample.isupper() and 2 * len(sample) >= _SENTENCE_BYTES
    words = _ORDINARY_WORD.findall(sample.lower() if is_in_capitals else sample)
    if not sample.isascii() and (letters := "".join(_OTHER_LETTERS.findall(sample))):
        # Latin names count little, since text in any script has them.
        latin = 0.3 * sum(map(len, _LATIN.findall(sample))) + 0.7 * sum(map(len, words))
        if len(letters) + 2 * len(_SYLLABLE.findall(letters)) > latin:
            return _in_another_script(_LATIN.sub(" ", sample), letters)
        sample = _OTHER_LETTERS.sub(" ", sample)
    return _in_latin_script(sample, words) if words else _in_title_case(sample)


def languages_of_parts(parts: Iterable[str], whole: Language) -> list[Language]:
    """The languages of a text's parts, such as a title and a body. One in doubt has that of the `whole`."""
    languages = []
    for part in parts:
        own = detect_language(part)
        is_clear = own.is_sure and len(part) >= _CLEAR_PART
        has_own_script = own != _ENGLISH_GUESS and not share_script(own.code, whole.code)
        languages.append(own if is_clear or has_own_script else whole)
    return languages


def _is_plainly_english(line: str) -> bool:
    """Whether a line has several English words. This settles nine in ten, in a fifth of CLD2's time."""
    if not line.isascii() and _NOT_IN_ENGLISH.search(line):
        return False
    words = line.split()
    needed = 2 + len(line) // _SENTENCE_BYTES
    found = len(_TELLING_WORDS.intersection(words))
    # Shared words count only beside one of English alone, since any language may borrow `up to date`.
    if found < needed and not _ONLY_ENGLISH_WORDS.isdisjoint(words):
        found += len(_SHARED_WORDS.intersection(words)) + len(_WIDELY_SHARED_WORDS.intersection(words)) // 2
    return found >= needed


def _of_main_line(text: str) -> Language | None:
    """The clear language of a line that is most of a short text. CLD2 lets an English footer outweigh it."""
    if len(text) > _SHORT_TEXT:
        return None
    line = max(text.split("\n"), key=len)
    if 2 * len(line) <= len(text):
        return None
    language = detect_language(line)
    return language if language.is_sure else None


def _pieces(text: str, count: int, width: int) -> list[str]:
    """Pieces from all through a text, so that a header or a quotation is no more of them than of it."""
    if len(text) <= count * width:
        return [text]
    step = len(text) // count
    return [text[start : start + width] for start in range((step - width) // 2, count * step, step)]


def _at_a_glance(pieces: list[str]) -> Language | None:
    """The language of the pieces, if there is no doubt of it."""
    sample = " ".join(pieces)
    verdict = _ask(sample)
    code, size = verdict.code, verdict.size
    if not verdict.is_reliable or verdict.percent < _CLEAR_PERCENT:
        return None
    if code == "en":
        in_english = sum(map(_has_english_word, pieces))
        if 4 * in_english < 3 * len(pieces):
            return None
        return _ENGLISH if size >= _MIN_SURE_BYTES else _ENGLISH_GUESS
    if size < _SENTENCE_BYTES or not _ONLY_ENGLISH_WORDS.isdisjoint(sample.split()):
        return None
    is_clear = not share_script(code, "en") or len(_ORDINARY_WORD.findall(sample)) >= _CLEAR_WORDS
    return Language(code) if is_clear else None


def _in_another_script(sample: str, letters: str) -> Language:
    """The language of a sample with these letters, none of them Latin."""
    verdict = _ask(sample)
    if verdict.is_reliable and verdict.size >= _MIN_SURE_BYTES:
        return Language(verdict.code)
    guess = _ask(sample, must_guess=True)
    counts = {codes: len(script.findall(letters)) for codes, script in _SCRIPTS.items()}
    codes = max(counts, key=counts.__getitem__)
    if 3 * counts[codes] < len(letters):  # Thai or Georgian, say, whose script is enough
        return Language(guess.code if guess.is_reliable else UNDETERMINED)
    if guess.size >= _PARAGRAPH_BYTES and guess.code in codes:
        return Language(guess.code)
    return Language(codes[0], is_sure=False)


def _in_latin_script(sample: str, words: list[str]) -> Language:
    """The language of a sample with these ordinary words. In doubt, the signs vote, and a tie is English."""
    joined = " ".join(words)
    ordinary = _ask(joined, must_guess=True)
    if ordinary.size >= _PARAGRAPH_BYTES and ordinary.is_reliable:
        return Language(ordinary.code)
    whole = _ask(sample)
    is_sure = whole.is_reliable and whole.code == ordinary.code and whole.size >= _MIN_SURE_BYTES
    if is_sure and whole.code != "en" and len(words) > 1:
        return Language(whole.code)

    guess = whole.code if whole.is_reliable else _ask(sample, must_guess=True).code
    has_english_word = _has_english_word(sample)
    for_english = [has_english_word, has_english_word, guess == "en", ordinary.code == "en"]
    against = [
        bool(_ACCENTED.search(sample)),
        bool(_ACCENTED.search(joined)),
        len(words) > 3 and not has_english_word,
        whole.is_reliable and guess != "en",
        guess in _LIKELY,
        ordinary.code in _LIKELY and len(joined) > 4,
    ]
    if sum(against) < 2 or sum(against) <= sum(for_english):
        return Language("en", is_sure and guess == "en")
    likely = (code for code in (guess, ordinary.code) if code in _LIKELY)
    return Language(next(likely, UNDETERMINED), is_sure=False)


def _in_title_case(sample: str) -> Language:
    """A guess where no word is ordinary. A headline shows its language; a list of names does not."""
    is_phrase = len(sample.split()) >= _HEADLINE_WORDS and len(_LIST_MARK.findall(sample)) <= 1
    if not is_phrase or _has_english_word(sample):
        return _ENGLISH_GUESS
    verdict = _ask(sample)
    is_clear = verdict.is_reliable and verdict.percent >= _CLEAR_PERCENT and verdict.code in _LIKELY
    return Language(verdict.code, is_sure=False) if is_clear else _ENGLISH_GUESS


def _has_english_word(sample: str) -> bool:
    return not _ENGLISH_WORDS.isdisjoint(sample.lower().split())


def _ask(sample: str, must_guess: bool = False) -> _Verdict:
    try:
        answer = pycld2.detect(sample, isPlainText=True, bestEffort=must_guess)
    except (pycld2.error, TypeError, ValueError):  # control characters are rare, so they are not looked for
        answer = pycld2.detect(_REFUSED.sub(" ", sample), isPlainText=True, bestEffort=must_guess)
    is_reliable, size, ((_, code, percent, _), _, _) = answer
    return _Verdict(_standard_code(code), is_reliable and code != "un", percent, size)


@cache
def _standard_code(code: str) -> str:
    """What CLD2 calls Scots is nearly always English with few ordinary words."""
    return "en" if code == "sco" else standard_code(code)
