"""Labelled sentences beside what a tagger finds in them, from their own tokens or from raw text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise

from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.sentence import Sentence
from ner_core.predictors.batching import predict_entities, predict_spans
from ner_core.predictors.predictor import Predictor
from ner_core.schemes import Span, tags_to_spans
from ner_core.scoring.detokenise import Detokeniser, Edges, locate

_WORD = re.compile(r"\S+")


@dataclass
class Passage:
    """A sentence, or several that a found entity joins. Spans count its tokens."""

    source: str
    text: str
    edges: list[Edges]  # of each token in the text
    gold: list[Span]
    found: dict[Span, float] = field(default_factory=dict)  # with their scores

    def tokens(self, start: int = 0, end: int | None = None) -> list[str]:
        return [self.text[first:last] for first, last in self.edges[start:end]]

    def in_characters(self, span: Span) -> Span:
        return Span(self.edges[span.start][0], self.edges[span.end - 1][1], span.label)


def tag_as_tokenised(predictor: Predictor, source: str, sentences: Sequence[Sentence]) -> Iterator[Passage]:
    by_character = predictor.text.unit == "char"
    found = predict_spans(predictor, (sentence.tokens for sentence in sentences))
    for sentence, spans in zip(sentences, found, strict=True):
        gap = "" if by_character else " "
        starts = accumulate((len(token + gap) for token in sentence.tokens), initial=0)
        edges = [(start, following - len(gap)) for start, following in pairwise(starts)]
        yield Passage(source, gap.join(sentence.tokens), edges, tags_to_spans(sentence.tags), spans)


def tag_as_raw(
    predictor: Predictor, source: str, sentences: Sequence[Sentence], notes: Diagnostics
) -> Iterator[Passage]:
    """The tagger is given whole documents as text, and neither their tokens nor their sentence breaks."""
    firsts = [index for index, sentence in enumerate(sentences) if sentence.starts_document or not index]
    documents = [sentences[first:last] for first, last in pairwise([*firsts, len(sentences)])]
    typists = [Detokeniser(predictor.text) for _ in documents]
    edges = [
        [_add(typist, sentence, notes) for sentence in document]
        for typist, document in zip(typists, documents, strict=True)
    ]
    texts = [typist.text() for typist in typists]
    for document, text, placed, entities in zip(
        documents, texts, edges, predict_entities(predictor, texts), strict=True
    ):
        gold = [
            Span(tokens[start][0], tokens[end - 1][1], label)
            for sentence, tokens in zip(document, placed, strict=True)
            for start, end, label in tags_to_spans(sentence.tags)
        ]
        found = {Span(entity.start, entity.end, entity.label): entity.score for entity in entities}
        yield from _cut_up(source, text, placed, gold, found)


def _add(typist: Detokeniser, sentence: Sentence, notes: Diagnostics) -> list[Edges]:
    if sentence.text is not None:
        if edges := locate(sentence.tokens, sentence.text):
            return typist.copy(sentence.text, edges)
        notes.count("sentences whose text does not match their tokens, so the tokens were joined")
    return typist.type(sentence.tokens)


def _cut_up(
    source: str, text: str, sentences: list[list[Edges]], gold: list[Span], found: dict[Span, float]
) -> Iterator[Passage]:
    """A document with character spans, as passages. Tokens are cut at the edges of what was found,
    so two spans cover the same tokens exactly when they cover the same characters."""
    tokens = {edges for sentence in sentences for edges in sentence}
    cuts = sorted({*chain(*tokens), *chain(*((span.start, span.end) for span in found))})
    pieces: list[Edges] = []
    for piece in pairwise(cuts):
        pieces += [piece] if piece in tokens else (word.span() for word in _WORD.finditer(text, *piece))
    starts = [start for start, _ in pieces]

    def in_pieces(span: Span) -> Span:
        return Span(bisect_left(starts, span.start), bisect_left(starts, span.end), span.label)

    gold = list(map(in_pieces, gold))
    found = {in_pieces(span): score for span, score in found.items()}
    inside = {index for span in (*gold, *found) for index in range(span.start + 1, span.end)}
    firsts = sorted({0, *(bisect_left(starts, sentence[0][0]) for sentence in sentences)} - inside)

    passages = []
    for first, last in pairwise([*firsts, len(pieces)]):
        offset = starts[first]
        edges = [(start - offset, end - offset) for start, end in pieces[first:last]]
        passages.append(Passage(source, text[offset : pieces[last - 1][1]], edges, []))

    def at_home(span: Span) -> tuple[Passage, Span]:
        home = bisect_right(firsts, span.start) - 1
        return passages[home], Span(span.start - firsts[home], span.end - firsts[home], span.label)

    for passage, span in map(at_home, gold):
        passage.gold.append(span)
    for (passage, span), score in zip(map(at_home, found), found.values(), strict=True):
        passage.found[span] = score
    yield from passages
