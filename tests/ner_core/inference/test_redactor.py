import hashlib
import hmac
import pickle
import random
import re

import pytest

from ner_core.base.schemes import Span
from ner_core.inference.redaction.field import KEY as KEY_COLUMN
from ner_core.inference.redaction.field import Field
from ner_core.inference.redaction.finder import Finder
from ner_core.inference.redaction.key import KEY_VARIABLE
from ner_core.inference.redaction.passages import Passage, foreign_names, passages_of
from ner_core.inference.redaction.policy import Policy
from ner_core.inference.redaction.spans import union
from ner_core.inference.registry import ModelSpec
from ner_core.text.languages import Language
from tagmill import InputError, Redactor
from tests.support.people import MODEL

KEY = "a key that is long enough"
THAI = "นายสมชายเดินทางไปกรุงเทพเมื่อวานนี้เพื่อพบกับนายกรัฐมนตรีและหารือเรื่องเศรษฐกิจของประเทศ " * 2


def redact(text, **options):
    [redacted] = Redactor.load(MODEL, **options).redact([text])
    return redacted


def rules(tmp_path, *rows):
    (tmp_path / "list.csv").write_text("\n".join(["term,label", *rows]))
    return tmp_path / "list.csv"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I met Ana Ruiz. RUIZ, ruiz and Ruiz's son left.", "I met *. *, * and *'s son left."),
        ("ruiz left before I met Ana Ruiz's son.", "* left before I met *'s son."),
        ("I met Ana Ruiz: see ana_ruiz.txt, @AnaRuiz or ruiz2.", "I met *: see *_*.txt, @* or *2."),
        ("I met Ana Ruiz in Ruizville, on a banana boat.", "I met * in Ruizville, on a banana boat."),
        ("I met José Strauß. jose and STRAUSS left.", "I met *. * and * left."),
        ("İİ: I met Ana Ruiz, and ruiz left.", "İİ: I met *, and * left."),
        (
            "I met Will May. He will, or may, ask Will. will may left.",
            "I met *. He will, or may, ask *. * left.",
        ),
        ("I met Will May in May. Will you? May agreed.", "I met * in May. Will you? * agreed."),
        ("I met Bill Rose. The bill rose.", "I met *. The *."),
        ("I met Jan van Dijk in a van.", "I met * in a van."),
        ("我见了王小明，然后王小明走了。", "我见了*，然后*走了。"),
        ("Ask Dr. Okafor or Mrs J.-P. Brown. Then okafor left.", "Ask Dr. * or Mrs *. Then * left."),
        ("Café: Mr van der Berg's file. My name is zofia.", "Café: Mr *'s file. My name is *."),
        ("My name is not important, and I Miss you.", "My name is not important, and I Miss you."),
        (
            "Dear Okafor, Dear Team: ask Ravil G Petrov on Plan B Today.",
            "Dear *, Dear Team: ask * on Plan B Today.",
        ),
        ("Regards,\r\n\r\nZofia", "Regards,\r\n\r\n*"),
        ("I met José Li, or jose\u0301.", "I met *, or *."),
        ("我见了王小明，小明走了。", "我见了*，*走了。"),
        ("To: Will Power <w@x.org>, Power to us", "To: * <w@x.org>, Power to us"),
        ("Name: Young, Grace\nname: Main\n/s/ Rose M. Hill", "Name: *\nname: Main\n/s/ *"),
        ("Best,\r\nRich\r\nThanks,\nThe Team", "Best,\r\n*\r\nThanks,\nThe Team"),
        ("Mr Justice Laws, Judge Hand and Ms\nRose Hill left.", "Mr Justice *, Judge * and Ms\n* left."),
        ("I met Jane Doe, or jdoe, or @jane.young84.", "I met *, or *, or @*."),
        ("I met Peter Schnei-\nder there.", "I met * there."),
        ("", ""),
    ],
)
def test_every_mention_of_a_name_is_hidden(text, expected):
    assert redact(text, labels="PERSON") == expected.replace("*", "[PERSON]")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("gap", [" ", "\t"])
def test_people_in_rows_of_small_numbers_are_not_taken_for_teams(gap, line_end):
    def table(names):
        return line_end.join(gap.join([name, "12", "4", "6"]) for name in [*names, "Berlin", "Total"])

    names = ["Alice", "Patel", "Sofia", "Murphy", "Kofi Novak"]
    assert Redactor.load().redact([table(names)]) == [table(["[PERSON]"] * len(names))]


@pytest.mark.parametrize("count", [3, 200])
def test_few_names_and_many_are_all_found_again(count):
    chance = random.Random(count)
    names = ["".join(chance.choices("bcdfghjk", k=8)) for _ in range(count)]
    text = " ".join(f"We met {name.title()}, x{name} and {name}." for name in names)
    assert redact(text) == " ".join(f"We met [PERSON], x{name} and [PERSON]." for name in names)


def test_a_name_is_hidden_with_an_ending_except_in_english():
    text = "met Kowalski, Kowalskiego, Kowalskiemu, kowalstwo"
    assert redact(text, language="pl") == "met [PERSON], [PERSON], [PERSON], kowalstwo"
    assert redact("met Georg in Georgia", language="en") == "met [PERSON] in Georgia"


def test_a_short_text_with_words_that_english_has_borrowed_is_still_refused():
    swahili = "Juma Mwangi alikwenda sokoni jana kununua matunda na mboga kwa ajili ya familia yake."
    with pytest.raises(InputError, match=r"\(sw\)"):
        Redactor.load("builtin:en").redact([swahili])


@pytest.mark.parametrize(
    ("code", "expected"),
    [("de", ["Иван", "สมชาย", "王明"]), ("ru", ["สมชาย", "王明"]), ("ja", ["Иван", "สมชาย"])],
)
def test_words_in_another_script_than_the_languages_may_be_names(code, expected):
    text = "Haus Иван สมชาย 王明"
    spans = foreign_names([Passage(0, text, Language(code))], {code}, "PERSON")
    assert [text[start:end] for start, end, _ in spans] == expected


@pytest.mark.parametrize(
    ("language", "readings"),
    [(Language("nn", False), ["nn", "en"]), (Language("nn"), ["nn"]), (Language("ru", False), ["ru"])],
)
def test_a_line_whose_language_is_a_guess_is_read_as_english_too(language, readings):
    assert [each.language.code for each in passages_of("okafor og nowak", language)] == readings


def test_an_address_gives_its_owner_away():
    text = "ana.ruiz@example.org, sales.team@example.org: ruiz of the Sales Team"
    assert redact(text) == "[EMAIL], [EMAIL]: [PERSON] of the Sales Team"


def test_one_text_says_nothing_of_another():
    texts = ["I met Ana Ruiz.", "ruiz left."]
    assert Redactor.load(MODEL).redact(texts) == ["I met [PERSON].", "ruiz left."]
    assert Redactor.load(MODEL).redact_lines(texts) == ["I met [PERSON].", "[PERSON] left."]


def test_what_runs_over_a_line_break_is_hidden_in_both_lines():
    lines = ["Pay with 4111 1111\r", "1111 1111 today.\r", "", "Regards,", "Rich"]
    expected = ["Pay with [CARD]\r", "[CARD] today.\r", "", "Regards,", "[PERSON]"]
    assert Redactor.load(MODEL).redact_lines(lines) == expected
    assert Redactor.load(MODEL).redact_lines([]) == []


def test_labels_choose_and_rules_add(tmp_path):
    text = "Acme met Ana Ruiz (ana@example.org, 4111 1111 1111 1111) on Falcon."
    assert redact(text) == "Acme met [PERSON] ([EMAIL], [CARD]) on Falcon."
    assert redact(text, labels=["org,Card"]) == "[ORG] met Ana Ruiz (ana@example.org, [CARD]) on Falcon."
    projects = rules(tmp_path, "Falcon,PROJECT")
    assert redact(text, rules=projects) == "Acme met [PERSON] ([EMAIL], [CARD]) on [PROJECT]."
    assert redact(text, rules=projects, labels=["ORG"]).endswith("1111) on [PROJECT].")


def test_rules_and_the_model_hide_all_that_either_finds(tmp_path):
    listed = rules(tmp_path, "Ruiz Soto left early,NOTE", "early today,NOTE", "Falcon,PROJECT")
    assert redact("I met Ana Ruiz Soto left early today.", rules=listed) == "I met [NOTE]."
    assert redact("Acme Falcon Bank", rules=listed) == "Acme [PROJECT] Bank"


def test_a_listed_name_is_hidden_in_lower_case_unless_it_is_a_word(tmp_path):
    listed = rules(tmp_path, "Okafor,STAFF", "Will,STAFF")
    assert redact("okafor will ask Will", rules=listed) == "[STAFF] will ask [STAFF]"


def test_a_block_spares_only_what_lies_within_it(tmp_path):
    listed = rules(tmp_path, "Robin Hood,O", "help@example.org,O")
    text = "I met Robin Hood at help@example.org, and met Robin Hood Ruiz."
    assert redact(text, rules=listed) == "I met Robin Hood at help@example.org, and met [PERSON]."


def test_a_union_covers_what_its_spans_do():
    chance = random.Random(0)
    for _ in range(200):
        spans = [Span(start, start + chance.randint(1, 6), "A") for start in chance.choices(range(30), k=6)]
        covered = [position for start, end, _ in union(spans) for position in range(start, end)]
        assert covered == sorted({position for start, end, _ in spans for position in range(start, end)})


def test_a_mask_keeps_the_length():
    assert redact("😀 I met Zoë Li.", style="mask") == "😀 I met ██████."


def test_pseudonyms_follow_the_key_and_not_the_spelling(monkeypatch):
    text = "I met Ana Ruiz, ANA\nRUIZ and met Bo Li: +44 20 7946 0958, +442079460958."
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    with pytest.raises(InputError, match=KEY_VARIABLE):
        redact(text, style="pseudonym")
    found = []
    for key in (KEY, f"{KEY}\n", f"{KEY}!"):
        monkeypatch.setenv(KEY_VARIABLE, key)
        found.append(re.findall(r"\[[A-Z]+_[0-9a-f]{8}\]", redact(text, style="pseudonym")))
    ana, ana_again, bo, phone, phone_again = found[0]
    assert ana == ana_again != bo and phone == phone_again
    assert found[0] == found[1] and set(found[0]).isdisjoint(found[2])


def test_a_pseudonym_is_as_the_manual_defines_it(monkeypatch):
    """Stored outputs hold these, so no release may change them."""
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    secret = hashlib.scrypt(KEY.encode(), salt=b"tagmill redact", n=16384, r=8, p=1, dklen=32)
    digest = hmac.new(secret, b"pseudonym PERSON\0zoe ruiz", "sha256").hexdigest()
    assert redact("I met Zoë Ruiz.", style="pseudonym") == f"I met [PERSON_{digest[:8]}]."


def test_it_pickles_without_its_key(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    redactor = Redactor.load(MODEL, style="pseudonym")
    pickled = pickle.dumps(redactor)
    assert KEY.encode() not in pickled and len(pickled) < 1000
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}!")
    with pytest.raises(InputError, match="key changed"):
        pickle.loads(pickled)
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    assert pickle.loads(pickled).redact(["I met Bo Li."]) == redactor.redact(["I met Bo Li."])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["PERSN"]}, "no label 'PERSN'"),
        ({"labels": []}, "empty"),
        ({"style": "stars"}, "no style"),
    ],
)
def test_a_wrong_choice_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Redactor.load("builtin:en", **options)


def test_a_model_with_no_people_is_refused():
    spec = ModelSpec("builtin:en", (("PERSON", "DRUG"),))
    with pytest.raises(InputError, match="no label for people"):
        Redactor(spec, Policy())


def test_one_text_is_no_list():
    with pytest.raises(TypeError, match=r"redact\(\[text\]\)"):
        Redactor.load("none").redact("Ana")


def test_an_untaught_language_is_refused_even_as_one_paragraph():
    english = "We wrote to the office on Monday, and they said that the answer would follow this week. " * 9
    redactor = Redactor.load("builtin:en")
    for text in (THAI, f"{english}\n\n{THAI}\n\n{english}"):
        with pytest.raises(InputError, match=r"text 2: .* not taught this language \(th\)"):
            redactor.redact([english, text])
    assert Redactor.load("builtin:en", labels="EMAIL").redact([f"{THAI}a@example.org"]) == [f"{THAI}[EMAIL]"]
    assert len(Redactor.load("builtin:en", language="en").redact([THAI])) == 1


@pytest.mark.parametrize(
    "text",
    [
        "Tilly Nicholson lives at 12 Μεγάλη Άμμος, ΠΑΦΟΣ",
        "The office said on Monday that it would write to Иван Петров and สมชาย about the missing files.",
    ],
)
def test_a_few_foreign_words_in_english_are_hidden_and_not_refused(text):
    [redacted] = Redactor.load("builtin:en").redact([text])
    assert (
        redacted.isascii() and "Nicholson" not in redacted and re.search("lives at|missing files", redacted)
    )


def test_leaning_finds_names_that_the_best_reading_misses():
    chance = random.Random(0)
    words = ["".join(chance.choices(["ka", "ro", "mi", "zu", "len", "tor"], k=3)) for _ in range(100)]
    frames = ["we saw {} at noon", "Thanks to {}.", "{} is here", "It was {} again."]
    texts = [chance.choice(frames).format(chance.choice([word, word.title()])) for word in words]
    spec = ModelSpec("builtin:en", language="en")
    plain, leaning = (Redactor(spec, Policy(), score).redact(texts) for score in (0.5, 0.01))
    assert str(leaning).count("[PERSON]") > str(plain).count("[PERSON]")


def test_the_names_of_fields_are_not_taken_for_people():
    keys = ["lang", "faq", "utm_src", "geo", "Maria Gonzalez"]
    record = [Field("The office is closed."), *(Field(key, KEY_COLUMN) for key in keys)]
    finder = Finder(ModelSpec("builtin:en"), Policy(), 0.01)
    finder.detect_languages(record)
    finder.find([record])
    assert [each.text for each in record if each.hidden] == ["Maria Gonzalez"]


def test_the_default_model_hides_a_plain_name():
    texts = ["Yesterday Maria Gonzalez told the court that she had paid."]
    assert Redactor.load().redact(texts) == ["Yesterday [PERSON] told the court that she had paid."]
