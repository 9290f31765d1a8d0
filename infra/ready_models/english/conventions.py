"""Where `builtin:en` puts an entity's edges. The teacher follows the parse trees of OntoNotes."""

import regex

from ..texts import Labelled, Span

NAME_TYPES = (
    *["PERSON", "ORG", "GPE", "LOC", "FAC", "NORP", "LANGUAGE"],
    *["EVENT", "WORK_OF_ART", "PRODUCT", "LAW"],
)

_ARTICLE = regex.compile(r"the\s+(?=\S)(?!Hague)", regex.IGNORECASE)
_POSSESSIVE = regex.compile(r"(?<=[\w.])\s?['’][sS]$|(?<=s)['’]$")
# After one plain word the teacher leaves a possessive out, so what it takes in is part of the name.
_BRAND = regex.compile(r"(?:\p{L}+|St\.? \p{L}+|Standard (?:&|and) Poor)['’]s")
_UNPUNCTUATED = regex.compile(r"[\s,;:]*+(.*?)(?:[\s,;:/(–—-]|(?<=\s)')*", regex.DOTALL)
_PAIRED_MARKS = ('"“”', "()")
_CURRENCY_BEFORE = regex.compile(r"(?r)(?:(?<!\S)[-−+])?(?:\b[A-Z]{1,3}(?=\$))?\p{Sc} ?$")
_SCALE_AFTER = regex.compile(r"(?:bn|[mkMKB])\b")
_NUMERIC_DATE = regex.compile(
    r"""(?<![\w/.-])
    (?: [0-3]?\d ([/.-]) [0-3]?\d \1 (?:19|20)\d\d | [0-3]?\d / [0-3]?\d / \d\d
      | (?:19|20)\d\d ([/-]) [01]\d \2 [0-3]\d )
    (?![\w/-]|\.\d)""",
    regex.VERBOSE,
)


def with_conventions(labelled: Labelled) -> Labelled:
    """The text with our edges. Spans lose stray punctuation, and names "the" and a possessive.

    Money gains its sign, and a date in digits is one date.
    """
    text = labelled.text
    dates = [Span(*match.span(), "DATE") for match in _NUMERIC_DATE.finditer(text)]
    spans: list[Span] = []
    for span in sorted(labelled.spans):
        if any(date.start <= span.start and span.end <= date.end for date in dates):
            continue
        span = _trimmed(text, span)
        if span.label in ("MONEY", "CARDINAL"):
            span = _with_currency(text, span, spans[-1].end if spans else 0)
        elif span.label in NAME_TYPES and span.label != "WORK_OF_ART":
            span = _trimmed(text, _bare(text, span))
        if any(map(str.isalnum, text[span.start : span.end])):
            spans.append(span)
    new_dates = [date for date in dates if not any(_overlap(date, span) for span in spans)]
    return Labelled(text, sorted(spans + new_dates))


def _trimmed(text: str, span: Span) -> Span:
    """Less the punctuation at its edges, save a quote or a bracket whose partner is inside."""
    match = _UNPUNCTUATED.fullmatch(text, span.start, span.end)
    assert match  # every part of the pattern is optional
    start, end = match.span(1)
    name = text[start:end]
    for marks in _PAIRED_MARKS:
        places = [at for at, character in enumerate(name) if character in marks]
        edges = {0, len(name) - 1}
        if places and set(places) <= edges:
            start += places[0] == 0
            end -= places[-1] > 0
            return _trimmed(text, span._replace(start=start, end=end))
    return span._replace(start=start, end=end)


def _bare(text: str, span: Span) -> Span:
    if article := _ARTICLE.match(text, span.start, span.end):
        span = span._replace(start=article.end())
    name = text[span.start : span.end]
    is_brand = span.label in ("ORG", "FAC", "GPE") and _BRAND.fullmatch(name)
    if not is_brand and (possessive := _POSSESSIVE.search(name)):
        span = span._replace(end=span.start + possessive.start())
    return span


def _with_currency(text: str, span: Span, earliest: int) -> Span:
    """`earliest` is where the span before it ends."""
    if sign := _CURRENCY_BEFORE.search(text, max(earliest, span.start - 6), span.start):
        span = span._replace(start=sign.start(), label="MONEY")
    if span.label == "MONEY" and (scale := _SCALE_AFTER.match(text, span.end)):  # £5m
        span = span._replace(end=scale.end())
    return span


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end
