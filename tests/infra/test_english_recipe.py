"""The recipe of `builtin:en`: its conventions, its altered and generated text, and its recorded spans."""

import re
from random import Random

import pytest

from infra.ready_models.english import layouts, letter_case, sources
from infra.ready_models.english.conventions import with_conventions
from infra.ready_models.english.examples import altered_rounds
from infra.ready_models.english.mentions import Mentions
from infra.ready_models.english.recorded import (
    DOCUMENTS,
    PASSAGES,
    Place,
    read_labelled,
    read_spans,
    record,
)
from infra.ready_models.texts import Labelled, Span, in_passages
from ner_core import Tagger

PROSE = [
    "[Ana Ruiz PERSON] left [Gießen GPE] for the coast, i think.",
    "The [Danish NORP] striker [Jon van Dijk PERSON] signed for [Molde FK ORG] in [May DATE].",
    "[İpek PERSON] sold a boat, and [Acme Corp ORG] of [Peru GPE] paid [$40 MONEY] for it.",
]


def parsed(marked):
    text, spans = "", []
    for plain, name, label in re.findall(r"([^\[]*)(?:\[(.+?) ([A-Z_]+)\])?", marked):
        text += plain + name
        spans += [Span(len(text) - len(name), len(text), label)] if name else []
    return Labelled(text, spans)


def names(labelled):
    return [(labelled.text[span.start : span.end], span.label) for span in labelled.spans]


@pytest.mark.parametrize(
    ("teachers", "ours"),
    [
        ("[The World Bank's ORG] aid", "The [World Bank ORG]'s aid"),
        ("[the United States’ GPE] aid", "the [United States GPE]’ aid"),
        ("[al-Adil's PERSON] son", "[al-Adil PERSON]'s son"),
        ("[McDonald's ORG] in [The Hague GPE]", None),
        ("[The Winter's Tale WORK_OF_ART] of [the 1980's DATE]", None),
        ("[Theodora PERSON] paid [$4 million MONEY]", None),
        ("US$[450 MONEY] or £[5 CARDINAL]m", "[US$450 MONEY] or [£5m MONEY]"),
        ("fell -$[3 MONEY], to $[1 MONEY]-$[2 MONEY]", "fell [-$3 MONEY], to [$1 MONEY]-[$2 MONEY]"),
        ("[23/11/1984 CARDINAL] or [2029 DATE]-06-01.", "[23/11/1984 DATE] or [2029-06-01 DATE]."),
        ("[Monday 1/2/03 DATE], 10.1.2020.7, 1/2", None),
        ("Franco[- NORP]German", "Franco-German"),
        ("(D-[Minn.) GPE] in [Oahu, GPE] [1993 - DATE]", "(D-[Minn. GPE]) in [Oahu GPE], [1993 DATE] -"),
        ('["Rain Song WORK_OF_ART]" by [the "Kinks" ORG]', '"[Rain Song WORK_OF_ART]" by the "[Kinks ORG]"'),
        ('[HMS "Rolla" PRODUCT] and [Coat (Pink) WORK_OF_ART]', None),
    ],
)
def test_conventions(teachers, ours):
    assert with_conventions(parsed(teachers)) == parsed(ours or teachers)


@pytest.mark.parametrize("change", ["title_case", "lower_case", "chat_case", "shouted"])
def test_a_change_of_case_moves_no_label(change):
    chance = Random(0)
    for original in map(parsed, PROSE):
        copies = [getattr(letter_case, change)(original, chance) for _ in range(30)]
        assert any(copy.text != original.text for copy in copies)
        for copy in copies:
            assert copy.spans == original.spans
            assert list(map(str.lower, copy.text)) == list(map(str.lower, original.text))


def test_a_swap_changes_names_and_nothing_else():
    def frame(labelled):
        edges = [0, *(edge for span in labelled.spans for edge in span[:2]), len(labelled.text)]
        return [labelled.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]

    mentions, chance = Mentions(map(parsed, PROSE)), Random(0)
    original = parsed(PROSE[1])
    copies = [mentions.swapped(original, chance) for _ in range(50)]
    assert {("Ana van Dijk", "PERSON"), ("Acme Corp", "ORG")} <= {name for c in copies for name in names(c)}
    for copy in copies:
        assert frame(copy) == frame(original)
        assert names(copy)[::3] == [("Danish", "NORP"), ("May", "DATE")]


def test_generated_text_is_well_formed_and_its_names_have_their_own_types():
    generator = layouts.Layouts(Mentions(map(parsed, PROSE)), Random(0))
    texts = [generator.generate() for _ in range(3000)]
    found = {name for text in texts for name in names(text)}
    assert ("RUIZ, ANA", "PERSON") in found
    assert {label for name, label in found if name == "Acme Corp"} == {"ORG"}
    assert {label for name, label in found if name == "Gießen"} == {"GPE", "ORG"}  # as a club, too
    assert {label for name, label in found if name == "Peru"} == {"GPE"}
    assert {label for _, label in found} <= set(Tagger.load().labels)
    for labelled in texts:
        edges = [edge for span in labelled.spans for edge in span[:2]]
        assert edges == sorted(edges) and not re.search("[{}]", labelled.text)
        assert all(name and name == name.strip() for name, _ in names(labelled))


def test_the_examples_are_the_same_each_time(monkeypatch):
    monkeypatch.setattr("infra.ready_models.english.examples._LAYOUTS", 20)
    prose = list(map(parsed, PROSE))
    first, second = (list(altered_rounds(prose, prose, prose, 2, seed=0)) for _ in range(2))
    assert first == second and first[: len(first) // 2] != first[len(first) // 2 :]


def test_a_passage_that_cuts_an_entity_is_left_out():
    document = parsed("We saw [Help! Again WORK_OF_ART] there.\nThen [Ana PERSON] left.")
    assert list(in_passages(document)) == [parsed("Then [Ana PERSON] left.")]


def test_recorded_spans_are_added_to_and_hold_no_text(tmp_path):
    file = tmp_path / "spans.parquet"
    record(file, {Place("b"): [Span(0, 3, "PERSON")]})
    record(file, {Place("a", 4, 11): [Span(3, 7, "GPE")], Place("unknown"): []})
    documents = [sources.Document("", "a", "Go. To Lima."), sources.Document("", "b", "Ana left.")]
    assert read_labelled(file, documents) == [parsed("To [Lima GPE]"), parsed("[Ana PERSON] left.")]


@pytest.mark.slow
def test_the_recorded_spans_cover_the_recipe_and_held_out_documents_teach_nothing(real_data):
    train, dev = sources.first_documents()
    assert len(read_labelled(DOCUMENTS, train + dev)) == len(train + dev)
    held_out = {document.id for document in sources.wide_documents("dev") + sources.wide_documents("test")}
    wide = {document.id for document in sources.wide_documents("train")}
    assert not held_out & (wide | {document.id for document in train + dev})
    places = read_spans(PASSAGES)
    assert {place.id for place in places if place.end is None} == held_out
    assert {place.id for place in places if place.end} <= wide
