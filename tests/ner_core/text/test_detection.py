"""Detecting languages, and what each model is taken to suit."""

import gzip
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.base.errors import InputError
from ner_core.model.names import READY_LANGUAGES, ready_model_for
from ner_core.text import detection
from ner_core.text.detection import detect_language, detect_languages, languages_of_parts
from ner_core.text.languages import Language, is_taught, parse_language
from tests.support.languages import TEXTS, news_articles

HEADER = (
    "This message is confidential, and is meant only for the person that it is addressed to. If you have "
    "received it by mistake, please tell the sender and delete it.\n\n"
)


def model_of(text):
    return ready_model_for(detect_language(text).code).removeprefix("builtin:")


def test_sentences_are_detected_unless_the_language_is_given():
    assert [language.detected for language in detect_languages(TEXTS.values())] == list(TEXTS)
    assert detect_languages(TEXTS.values(), "fr") == [Language("fr")] * len(TEXTS)


def test_news_in_33_languages_goes_to_the_right_model(real_data):
    articles = news_articles(real_data)
    assert len(articles) == 33 and articles.keys() == frozenset().union(*READY_LANGUAGES.values())
    for code, texts in articles.items():
        right = "builtin:" + {"en": "en", "ja": "cjk", "ko": "cjk", "zh": "cjk"}.get(code, "multi")
        languages = detect_languages(texts)
        assert sum(ready_model_for(each.code) == right for each in languages) >= 0.99 * len(texts), code
        assert sum(each.is_sure and is_taught(each, [code]) for each in languages) >= 0.95 * len(texts), code


def test_few_lines_of_foreign_news_pass_for_plain_english(real_data):
    articles = news_articles(real_data)
    shares = {}
    for code, texts in articles.items():
        words = " ".join(texts).split()
        lines = [" ".join(words[first : first + 15]) for first in range(0, len(words), 15)]
        shares[code] = sum(map(detection._is_plainly_english, lines)) / len(lines)
    assert shares.pop("en") > 0.85
    assert max(shares.values()) < 0.005


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("de", "Frau Weber ist bis Montag out of office und danach wieder in Berlin erreichbar."),
        ("de", "Der Treiber von Siemens ist leider nicht mehr up to date, bitte neu installieren."),
        ("nl", "Het is een start up uit Eindhoven die Pieter vorig jaar heeft opgericht."),
        ("fr", "Pierre a une montre en or et on la vend demain chez Cartier."),
        ("it", "Domani faccio il check up in ospedale a Milano con Giulia."),
        ("pl", "Jutro mam stand up w Krakowie i to jest dla mnie wazne."),
    ],
)
def test_a_borrowed_phrase_does_not_make_a_line_english(code, line):
    assert detect_language(line) == Language(code)


def test_short_english_web_sentences_stay_with_the_english_model(real_data):
    lines = gzip.decompress((real_data / "uner-en-ewt/en_ewt-ud-test.iob2.gz").read_bytes()).decode()
    texts = [line.removeprefix("# text = ") for line in lines.splitlines() if line.startswith("# text = ")]
    assert len(texts) > 2000
    assert sum(model_of(text) != "en" for text in texts) <= 0.01 * len(texts)


@pytest.mark.parametrize(
    ("main", "other"), [("de", "en"), ("en", "de"), ("zh", "en"), ("en", "zh"), ("en", "ru")]
)
@pytest.mark.parametrize("sentences", [6, 15, 400])
def test_a_header_or_a_quotation_does_not_decide(main, other, sentences):
    aside = HEADER if other == "en" else TEXTS[other] * 2
    for before in {0, sentences // 6, sentences // 2, sentences}:
        text = f"{TEXTS[main]} " * before + aside + f" {TEXTS[main]}" * (sentences - before)
        assert detect_language(text) == Language(main), before


def test_an_english_footer_does_not_outweigh_a_short_message(real_data):
    articles = news_articles(real_data)
    bodies = [" ".join(text.split())[:400] for code in ("de", "fr", "sv") for text in articles[code]]
    assert sum(model_of(f"{body}\r\n\r\n{HEADER}") == "en" for body in bodies) <= 0.03 * len(bodies)


def test_an_english_table_is_not_taken_for_scots():
    rows = [f"{town} 21°C sunny" for town in ("Tampere", "Manchester", "Swindon", "Chicago", "Utrecht")]
    assert detect_language("\n".join(["Weather", *rows])).code == "en"


def test_padding_does_not_hide_a_text():
    assert detect_language(TEXTS["de"].ljust(50_000)) == Language("de")


def test_a_script_does_not_count_more_for_taking_more_bytes():
    interview = f"{TEXTS['en']} हम चार जिलों में काम करते हैं और यह हमारा घर है। " * 40
    assert detect_language(interview) == Language("en")


@pytest.mark.parametrize(
    ("text", "model"),
    [
        ("", "en"),
        ("12:30 😀", "en"),
        ("Thanks, José!", "en"),
        ("Meet me at the café", "en"),
        ("Meet 王伟 at noon", "en"),
        ("Japan: 19 - Kenichi Shimokawa, 2 - Hiroshige Yanagimoto, 3 - Naoki Soma, 4 - Masami Ihara", "en"),
        ("see https://example.org/der/die/das/und/nicht/eine/werden", "en"),
        ("Merci Marie, à demain !", "multi"),
        ("Danke Jürgen, bis morgen", "multi"),
        ("ciao Marco, ci vediamo a Roma", "multi"),
        (TEXTS["de"].upper(), "multi"),
        ("Le Président Emmanuel Macron Visite La Ville De Marseille Avec Ses Ministres", "multi"),
        ("Mayor Ana Ruiz Opens New Bridge Over Rio Grande", "en"),
        ("“We’re going after them,” Müller-Lüdenscheidt said", "en"),
        ("Sie schrieb den Song „Into the Night“ im Sommer und spielte ihn dann in Berlin", "multi"),
        ("Hij speelde in de film Never Again en was daar heel erg trots op", "multi"),
        ("Москва", "multi"),
        ("北京", "cjk"),
        ("ソニー", "cjk"),
        ("서울", "cjk"),
        ("我在用iPhone和Google Maps", "cjk"),
    ],
)
def test_short_texts(text, model):
    assert model_of(text) == model


def test_a_few_words_are_only_a_guess():
    assert [detect_language(text).detected for text in ("", "Angela Merkel", "Москва", "北京")] == [None] * 4


def test_no_character_makes_it_raise():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    detect_languages(everything[start : start + 200] for start in range(0, len(everything), 200))
    assert detect_language(TEXTS["de"].replace(" ", " \0\x1b\x85\ud800\ufffe", 5)) == Language("de")


@given(st.text(st.characters(exclude_categories=()), max_size=900))
def test_any_text_gets_a_code(text):
    code = detect_language(text).code
    assert code.isalpha() and len(code) in (2, 3) and code != "un"


def test_a_short_part_has_the_language_of_the_whole_and_a_long_one_its_own():
    parts = ["Ana Ruiz in Lima", TEXTS["en"], "北京", TEXTS["de"]]
    assert [each.code for each in languages_of_parts(parts, Language("de"))] == ["de", "en", "zh", "de"]


@pytest.mark.parametrize(
    ("text", "taught", "expected"),
    [
        (TEXTS["de"], ["en"], False),
        (TEXTS["de"], ["en", "de"], True),
        (TEXTS["sw"], [], True),
        ("Angela Merkel", ["de"], True),
        ("Москва", ["en"], False),
        ("Москва", ["uk"], True),
        ("東京", ["ja"], True),
        ("สวัสดี", ["en", "ru", "zh"], False),
        ("ⵜⴰⵎⴰⵣⵉⵖⵜ", ["en"], False),
    ],
)
def test_what_a_model_was_taught(text, taught, expected):
    assert is_taught(detect_language(text), taught) == expected


def test_codes_as_people_type_them():
    assert list(map(parse_language, ["DE", "pt-BR", "zh_Hant", "no", "nb", "he"])) == [
        "de",
        "pt",
        "zh",
        "nb",
        "nb",
        "he",
    ]
    for wrong, example in {"Swedish": "sv", "jp": "ja", "": "de"}.items():
        with pytest.raises(InputError, match=f"not a language code.* such as {example}"):
            parse_language(wrong)
