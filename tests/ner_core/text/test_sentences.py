import json
import textwrap
from itertools import pairwise
from pathlib import Path

import pytest

from ner_core.text.conventions import Conventions
from ner_core.text.settings import TextSettings
from ner_core.text.tokeniser import tokenise

CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_text().splitlines()))
PROSE = [
    "The council of the old port met Ana Maria Ruiz Salas and Bo Li of the Andean Development Bank in Lima.",
    "They agreed that the North Coast Railway Company should reach San Pedro de Lloc before New Year.",
]


def sentences(text, **settings):
    tokens = tokenise([text], TextSettings(**settings))
    return [
        text[tokens.starts[first] : tokens.ends[last - 1]]
        for first, last in pairwise(tokens.sentence_offsets)
    ]


def check(marked, **settings):
    """A bar marks the start of each sentence but the first."""
    assert sentences(marked.replace("|", ""), **settings) == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize(
    "marked",
    [
        "Ana left. |Bo stayed! |Why? |Who knows.... |Not I.",
        "ana left. |bo met j. ruiz. |then he left.",
        '“Go home.” |She went (fast.) |"Why?" he asked. |"Because."',
        "Dr. J. Ruiz met Mr. Li of Acme Inc. in the U.S. Senate at 3.30 on example.org.",
        "She flew to the U.S. |The flight was late.",
        "Ana sold nuts etc. and tea etc. |Bo did not.",
        "Yahoo! bought it... and sold it.",
        "वह आई। |वह गई।",
        "  Hi.\r\n\r\n|Ana   Ruiz",
    ],
)
def test_sentences_within_a_line(marked):
    check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        f"Railway to reach San Pedro\n|By Ana Ruiz\n|{PROSE[0]} |{PROSE[1]}",
        "Guests:\n|- Ana Ruiz of the Andean Development Bank\n|- Bo Li of the North Coast Railway Company.",
        "Results\n|1. Ana Ruiz (Peru) 3:51.40, a new national record\n|2) Bo Li (China) 3:53.42, her best.",
        "Andean Development Bank, Lima, Peru\n|North Coast Railway Company, Piura\n|Port Authority of Callao",
        "Ana Ruiz\r\n|Bo Li\u2028|Eva Lund\r|Lima.",
        "ana ruiz\n|lima\n|the andean development bank",
        "The council of the old port met Ana\n \n|and nobody else.",
    ],
)
def test_headlines_and_rows_of_lists_end_with_their_lines(marked):
    check(marked)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n    "])
def test_hard_wrapping_at_any_width_breaks_no_sentence(line_end):
    url = "https://example.org/" + "long/" * 40
    for width in range(36, 121, 3):
        text = line_end.join(["Port news", *textwrap.wrap(" ".join(PROSE), width), "", url])
        assert [" ".join(each.split()) for each in sentences(text)] == ["Port news", *PROSE, url]


def test_a_stop_that_is_its_own_token_still_ends_no_abbreviation():
    check("Dr. J. Ruiz left. |Bo stayed.", conventions=Conventions(split_abbreviations=True))


def test_chinese():
    check("他说：“去北京。”|真的吗？！|J. K. Li涨了3.5%。\n|标题\n|正文", unit="char")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_faults_that_users_of_other_tools_reported(case):
    if "sentences" in case:
        assert sentences(case["text"]) == case["sentences"]
    else:
        assert set(case["tokens_must_include"]) <= set(tokenise([case["text"]], TextSettings()).words)


@pytest.mark.parametrize("split_abbreviations", [False, True])
@pytest.mark.parametrize(
    "marked",
    [
        "Ana left.[1][23] |Bo left.[citation needed] |“Go.”[a] |Li left.[1, 4–6] |[Eva] stayed.",
        "Ana left.¹² |Bo left.† |Li left.12 |Eva left.* |Al is in the U.S.[3] |He stayed in 1990.[4] |Yes.",
        "Ana[1] and Bo² Li wrote x[i] in v.2 Beta.",
        "„Geh!“ |Sie ging. |‚Nein.‘ |»Doch.« |Er kam. |»Gut«, sagte er. |“Go.” |“No.”",
        "Il part. |«\u00a0Pourquoi\u202f?\u00a0» |Elle rit. |« Pars ! » dit-il. |‹ Non. › |Fin.",
        "She left the U.S. |After that, Acme Inc. |“The end,” said Mr. He of the U.S. Army at 5 p.m. Monday.",
        "“Ana left[.]” |Bo paid Rs.200 for it[...] |Li met V. I. Lenin and J. A. Ruiz.",
        "Am 3. Oktober spielt er in der 2. Bundesliga. |Heinrich VIII. war da. |1. FC Köln gewann.",
        "I am 25. |Ana is 31. |Bo came in 2012. |Li left.",
        "See Fig. 3, fig. S2, Eq. (4), pp. 5-9 and No. 10 (cf. Roos et al. 2012). |I said no. |Ask Al. |Go.",
        "Ana waited . . . and left. . . . |Then Bo [. . .] came . . . |Li did not.",
        "Ana left Yahoo! News for Zoomo! Ltd. in May. |I love Yahoo! |It works. |I love Lima! |Bo does too.",
        'is it far? |i think so. |"is it far?" she asked. |Who Is Ana? is a film.',
        "Ana left.|Then Bo came.",
    ],
)
def test_marks_that_end_a_sentence_and_marks_that_only_seem_to(marked, split_abbreviations):
    check(marked, conventions=Conventions(split_abbreviations=split_abbreviations))


def test_a_chinese_footnote_stays_with_its_sentence():
    check("他去了北京。[1]|“好。”|她说。", unit="char")
