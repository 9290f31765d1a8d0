import random
import tracemalloc
import unicodedata
from itertools import pairwise

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.inference.runtime.fast_chunks import find_chunks_fast
from ner_core.inference.tagger import Tagger
from ner_core.text.chunks import find_chunks
from ner_core.text.conventions import Conventions
from ner_core.text.lone_sentence import is_lone_sentence
from ner_core.text.settings import TextSettings
from ner_core.text.tokeniser import tokenise
from ner_core.text.words import splitter_for

WORDS, CHARACTERS = TextSettings(), TextSettings(unit="char")
PIECES = [
    *" \t\r\n.,!?'’\"“”-/@#$&_()。\u00a0\u2028\u200b\u200d\ufeff\u0301\ufe0f\x00\x85\ud800",
    *["Ana", "n't", "'s", "Dr", "U.S", "1", "http://", "a@b.org", "l'", "ﬁ", "好", "😀", "🇵", "\r\n", "J"],
    *["[", "]", "»", "²", "–", " . ", "der ", "1. ", "No.", "The", "Inc.", "Yahoo!", "FC"],
    *[";", "Ωδή", "EU:n", "'da", "Mrd.", "II", "(s."],
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join)
CHUNK_PARTS = [
    *'([“"”]),:;.!?.--‘$£€%',
    "'s",
    "’s",
    *"adnIJ5éΩ",
    "12",
    "un",
    "Ana",
    "dr",
    "Calif",
    "Fig",
    "www",
    "Юг",
    "им",
    *"«»„،।ệגبیकिं",
    "ים",
    "भारत",
    "Mrd",
]
SWITCHES = {name: st.booleans() for name in Conventions.__struct_fields__ if name.startswith("split_")}
SWITCHES["multilingual"] = st.booleans()
LATIN_WORDS = TextSettings(unit="char", conventions=Conventions(keep_latin_words=True, multilingual=True))
SETTINGS = st.sampled_from([CHARACTERS, LATIN_WORDS]) | st.builds(
    TextSettings, conventions=st.builds(Conventions, **SWITCHES)
)


def edges(text, settings=WORDS):
    tokens = tokenise([text], settings)
    return list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))


def words(text, settings=WORDS):
    return [text[start:end] for start, end in edges(text, settings)]


@given(st.lists(TEXTS, max_size=4), st.booleans())
@hypothesis.settings(max_examples=300)
def test_the_compiled_scan_finds_the_chunks_of_the_plain_one(texts, by_character):
    texts = [*texts, " ".join(texts), "\r", "\n".join(texts)]
    for fast, plain in zip(
        find_chunks_fast(texts, by_character), find_chunks(texts, by_character), strict=True
    ):
        assert list(fast) == list(plain)


def test_the_compiled_scan_takes_more_distinct_chunks_than_its_first_table_holds():
    texts = [" ".join(map(str, range(140_000))), "7 139999"]
    fast = find_chunks_fast(texts, by_character=False)
    assert fast.distinct == f"{texts[0]} " and fast.chunk_index.tolist() == [*range(140_000), 7, 139_999]


@given(st.builds(Conventions, abbreviations=st.just(("Calif.",)), **SWITCHES), st.integers(0, 1000))
@hypothesis.settings(max_examples=40)
def test_simple_chunks_are_split_as_the_rules_would(conventions, seed):
    chance = random.Random(seed)
    chunks = ["".join(chance.choices(CHUNK_PARTS, k=chance.randint(1, 5))) for _ in range(1000)]
    splitter = splitter_for(conventions)
    edges_of = [(chunk, splitter.edges(chunk)) for chunk in chunks]
    expected = [
        chunk[start:end] for chunk, at in edges_of for start, end in zip(at[::2], at[1::2], strict=True)
    ]
    assert words(" ".join(chunks), TextSettings(conventions=conventions)) == expected


@given(st.builds(Conventions, **SWITCHES), st.integers(0, 1000))
@hypothesis.settings(max_examples=20)
def test_a_lone_sentence_is_split_as_it_would_be_in_a_batch(conventions, seed):
    settings = TextSettings(conventions=conventions)
    chance = random.Random(seed)
    texts = ["".join(chance.choices([*PIECES, *" " * 9, *"…؟।"], k=chance.randint(1, 7))) for _ in range(300)]
    lone = [text for text in texts if is_lone_sentence(text, settings)]
    assert len(lone) > 20
    for text in lone:
        alone, in_batch = tokenise([text], settings), tokenise([text, ""], settings)
        in_batch.document_offsets = in_batch.document_offsets[:-1]
        assert list(map(list, vars(alone).values())) == list(map(list, vars(in_batch).values()))


@given(st.lists(TEXTS, max_size=4), SETTINGS)
def test_tokens_are_exact_slices_that_cover_all_that_is_visible(texts, settings):
    tokens = tokenise(texts, settings)
    assert len(tokens.document_offsets) == len(texts) + 1
    for text, (first, last) in zip(texts, pairwise(tokens.document_offsets), strict=True):
        end, skipped = 0, ""
        for index in range(first, last):
            assert end <= tokens.starts[index] < tokens.ends[index] <= len(text)
            skipped += text[end : tokens.starts[index]]
            end = tokens.ends[index]
            word = tokens.words[tokens.word_index[index]]
            assert text[tokens.starts[index] : end] == word
            assert word.split() == [word]
        assert all(c.isspace() or unicodedata.category(c) in ("Cc", "Cf") for c in skipped + text[end:])


@given(st.lists(TEXTS, min_size=2, max_size=4), SETTINGS)
def test_a_text_is_split_the_same_alone_and_among_others(texts, settings):
    together = tokenise(texts, settings)
    for text, (first, last) in zip(texts, pairwise(together.document_offsets), strict=True):
        alone = tokenise([text], settings)
        assert together.starts[first:last].tolist() == alone.starts.tolist()
        assert together.ends[first:last].tolist() == alone.ends.tolist()
        bounds = [bound - first for bound in together.sentence_offsets if first <= bound <= last]
        assert bounds == alone.sentence_offsets.tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Ana (Lima)," he said.', '" Ana ( Lima ) , " he said .'),
        ("“Ana’s dog doesn’t,” ‘he’ said", "“ Ana ’s dog does n’t , ” ‘ he ’ said"),
        ("ANA'S DOG WON'T", "ANA 'S DOG WO N'T"),
        ("O'Brien met d'Artagnan at the players' bar", "O'Brien met d'Artagnan at the players ' bar"),
        ("The ﬁrst ﬂight to Sheﬃeld.", "The ﬁrst ﬂight to Sheﬃeld ."),
        ("Jose\u0301, E\u0301. Zola", "Jose\u0301 , E\u0301. Zola"),
        ("\ufeffAna\u200b Li\u00adma\u200e, Pe\u200dru", "Ana Li\u00adma , Pe\u200dru"),
        ("Ana\u00a0Ruiz\u2009met\u3000Bo\x00Li", "Ana Ruiz met Bo Li"),
        ("Lima—Quito–or Cali--Leticia…", "Lima — Quito – or Cali -- Leticia …"),
        (
            "Export–Import, York–based, said–Ana, 1990–95",
            "Export–Import , York – based , said – Ana , 1990 – 95",
        ),
        ("Zentra²³, Li¹,² ³Bo Evaᵃ 9 km² CO₂ 20°C.", "Zentra ²³ , Li ¹,² ³ Bo Eva ᵃ 9 km² CO₂ 20 °C ."),
        ("Quito.then Lima.we Ana.visited left.then", "Quito . then Lima . we Ana . visited left . then"),
        ("Ph.D., M.Sc. LL.M. (D.Phil) B.A. Ph.D.s", "Ph.D. , M.Sc. LL.M. ( D.Phil ) B.A. Ph.D. s"),
        ("the U.S.then B.Com. b.com.", "the U.S. then B.Com. b.com ."),
        ("PARAL·LEL, Lima·Quito", "PARAL·LEL , Lima · Quito"),
        ('צה״ל, ג׳ורג׳ צה"ל ב"הארץ"', 'צה״ל , ג׳ורג׳ צה"ל ב " הארץ "'),
        ("(http://a.org/B_(c)), http://a.org/?d[]=1.", "( http://a.org/B_(c) ) , http://a.org/?d[]=1 ."),
        ("[a](http://a.org/(b)_c) «www.a.org»", "[ a ] ( http://a.org/(b)_c ) « www.a.org »"),
        ("See https://example.org/a-b?c=1&d=2.", "See https://example.org/a-b?c=1&d=2 ."),
        ("(www.example.org/x), <ana.r@example.org>", "( www.example.org/x ) , < ana.r@example.org >"),
        ("Dr. J.R. Ruiz of Acme Inc.. U.S.-led", "Dr. J.R. Ruiz of Acme Inc. . U.S.-led"),
        ("dr. j. ruiz of the u.s. ran 9 km/h.", "dr. j. ruiz of the u.s. ran 9 km / h ."),
        ("So did I. X.org left.Then", "So did I . X.org left . Then"),
        ("$1,000.50, US$3, -0.5% at 12:30 on 1/2/99", "$ 1,000.50 , US$ 3 , -0.5 % at 12:30 on 1/2/99"),
        ("AT&T, A380, @ana #Lima Bo@Acme", "AT&T , A380 , @ana #Lima Bo@Acme"),
        ("What?! Ana...Bo ====", "What ?! Ana ... Bo ===="),
        ("☃ ☃", "☃ ☃"),
        ("Ana👩🏽\u200d🚀🇵🇪🇪🇨Lima", "Ana 👩🏽\u200d🚀 🇵🇪 🇪🇨 Lima"),
        ("दिल्ली में, القاهرة؟", "दिल्ली में , القاهرة ؟"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split(" ")


@pytest.mark.parametrize(
    ("switch", "text", "apart"),
    [
        ("split_hyphens", "Lima-based", "Lima - based"),
        ("split_slashes", "Lima/Quito", "Lima / Quito"),
        ("split_clitics", "Ana's", "Ana 's"),
        ("split_apostrophes", "O'Brien", "O ' Brien"),
        ("split_elisions", "l'Europe", "l' Europe"),
        ("split_sigils", "@ana", "@ ana"),
        ("split_abbreviations", "Dr.", "Dr ."),
    ],
)
def test_each_convention_decides_its_own_split(switch, text, apart):
    assert words(text, TextSettings(conventions=Conventions(**{switch: True}))) == apart.split()
    assert words(text, TextSettings(conventions=Conventions(**{switch: False}))) == [text]


@pytest.mark.parametrize(
    "name",
    ["Amazon.com", "Node.js", "Spiegel.de", "News.bbc.co.uk", "Report.pdf", "os.path", "repubblica.it"],
)
def test_a_stop_stays_inside_an_address_or_a_file_name(name):
    assert words(f"({name}).") == ["(", name, ")", "."]


def test_a_corpus_adds_its_own_abbreviations():
    assert words("Calif., too") == ["Calif", ".", ",", "too"]
    own = TextSettings(conventions=Conventions(abbreviations=("Calif.",)))
    assert words("Calif., too", own) == ["Calif.", ",", "too"]


def test_offsets_count_code_points_of_the_text_as_given():
    assert edges("\u2764\ufe0f\u200b\U0001f600 Ana") == [(0, 2), (3, 4), (5, 8)]
    assert edges("  Hi.\r\n\r\nAna   Ruiz")[-2:] == [(9, 12), (15, 19)]


def test_empty_texts_keep_their_places():
    assert tokenise(["", "Ana", "   ", "\u200b"], WORDS).document_offsets.tolist() == [0, 0, 1, 1, 1]
    assert tokenise([], WORDS).document_offsets.tolist() == [0]


def test_each_visible_character_is_a_token_for_chinese():
    assert words("\ufeff北京\u3000A3\u200b𠮷。", CHARACTERS) == list("北京A3𠮷。")
    assert edges("好" * 5000 + "北京", CHARACTERS) == [(start, start + 1) for start in range(5002)]


@pytest.mark.parametrize("unit", ["x", "x1", "a.", "a@", "🇵", "\u200b", "http://."])
def test_a_huge_run_without_spaces_moves_nothing(unit):
    run = unit * (200_000 // len(unit))
    assert edges(f"{run} Ana")[-1] == (200_001, 200_004)


@pytest.mark.parametrize(("head", "unit"), [("", "3f"), ("", "a-"), ("http://", "a/"), ("☃", "\u0301\u0316")])
def test_the_regex_needs_no_memory_for_each_character_of_a_token(head, unit):
    run = head + unit * 50_000
    splitter = splitter_for(Conventions())
    tracemalloc.start()
    found = splitter.edges(run)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2_000_000
    assert "".join(run[start:end] for start, end in zip(found[::2], found[1::2], strict=True)) == run


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["3f", "a-"])
def test_a_document_with_a_token_of_six_megabytes_is_tagged(toy_model, unit):
    text = f"Ana Ruiz flew to Lima.\n\n{unit * 3_000_000}\n\nMei Chen flew to Oslo."
    [entities] = Tagger.load(toy_model).tag([text])
    names = [text[entity.start : entity.end] for entity in entities]
    assert names[:2] + names[-2:] == ["Ana Ruiz", "Lima", "Mei Chen", "Oslo"]
