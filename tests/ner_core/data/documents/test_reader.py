import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_core.base.errors import InputError
from ner_core.base.messages import RecordError
from ner_core.data.documents import reader
from ner_core.data.documents.reader import Document, DocumentOptions, Reject
from ner_core.io.files import json_records, lines, tables
from ner_core.io.files.listing import describe_file
from ner_core.io.files.streams import CHUNK_BYTES, open_text
from tests.support.documents import WRITERS, as_parquet
from tests.support.reading import saved


def read(path, content, **options):
    uri, options = saved(path, content), DocumentOptions(**options)
    reader.check(uri, options)
    return list(reader.read(uri, options))


def outline(items):
    """A text for each document, and a line number for each reject."""
    return [item.line if isinstance(item, Reject) else item.text for item in items]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("documents")


@pytest.mark.parametrize("name", WRITERS)
@given(st.lists(st.text('a ,;\t"\r\n\\é\u2028😀'), min_size=1, max_size=5))
def test_texts_and_ids_come_back_from_any_format(folder, name, texts):
    records = [{"id": f"00{number}", "text": text} for number, text in enumerate(texts)]
    documents = read(folder / name, WRITERS[name](records))
    assert [{"id": each.id, "text": each.text} for each in documents] == records


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("title.csv", '\ufeffText export;\r\n;\r\n ID ; TEXT \r\n007;"Ana, Bo"\r\n;\r\n\r\n8;Hi\r\n'),
        ("title-is-the-name.csv", 'text\n\nid,text\n007,"Ana, Bo"\n8,Hi\n'),
        ("title-as-wide.csv", 'Report, March\nid,text\n007,"Ana, Bo"\n8,Hi\n'),
        ("preamble.csv", 'Author,Ana\n\nRows,2\nid,text\n007,"Ana, Bo"\n8,Hi\n'),
        ("open-quote-in-title.csv", '"Notes\nid,text\n007,"Ana, Bo"\n8,Hi\n'),
        ("break-in-a-name.csv", 'id,"Date\nopened",text,status\n007,2020,"Ana, Bo",\n8,2021,Hi,\n'),
        ("typed.csv", 'id, text\n007, "Ana, Bo"\n8, Hi\n'),
        ("tabs.CSV", "id\ttext\t\r007\tAna, Bo\t\r8\tHi\t\r"),
        ("joined.csv", 'id,text\n007,"Ana, Bo"\nid,text\n8,Hi\n'),
        ("joined-with-marks.csv", '\ufeffid,text\n007,"Ana, Bo"\n\ufeffid,text\n8,Hi\n'),
        ("joined.jsonl", '\ufeff{"id": "007", "text": "Ana, Bo"}\n\ufeff{"Id": 8, "Text ": "Hi"}\n'),
        ("lines.json", '{"id": "007", "text": "Ana, Bo"}\n{"id": 8, "text": "Hi"}'),
        ("array.jsonl", '[{"id": "007", "text": "Ana, Bo"},\n{"id": 8, "text": "Hi"}]'),
        ("wrapped.json", '{"count": 2, "rows": [{"id": "007", "text": "Ana, Bo"}, {"id": 8, "text": "Hi"}]}'),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    assert read(tmp_path / name, content) == [Document("007", "Ana, Bo"), Document("8", "Hi")]


@pytest.mark.parametrize(
    "content",
    [
        "id,type,message\n1,image,\n2,text,Ana left.\n3,text,Hi\n",
        "Chat export\nfrom,type,message\nana,text,hello\n",
        "Sent (UTC);type;message\n09:30;text;Hi\n",
    ],
)
def test_a_row_that_holds_the_columns_name_is_not_the_header(tmp_path, content):
    with pytest.raises(InputError, match=r"no column 'text'; .*\nThe columns are .*'message'"):
        read(tmp_path / "a.csv", content)


@pytest.mark.parametrize(("text", "encoding"), [("Call 鲁迅 tomorrow", "gb18030"), ("É” said", "cp1252")])
def test_the_named_encoding_is_used_even_if_the_bytes_are_also_utf8(tmp_path, text, encoding):
    content = text.encode(encoding)
    assert content.decode("utf-8") != text
    assert outline(read(tmp_path / "a.txt", content, encoding=encoding)) == [text]


def test_quotes_in_a_tsv_that_never_quotes_are_text(tmp_path):
    content = 'id\ttext\n1\t"Hi," said Ana.\n2\t"Open\n3\tshut"\n'
    assert outline(read(tmp_path / "a.tsv", content)) == ['"Hi," said Ana.', '"Open', 'shut"']


def test_ids_and_kept_values_stay_as_written(tmp_path):
    content = '{"id": 12345678901234567890, "text": "", "n": 1.10, "m": {"k": [true]}}\n{"text": "   "}'
    assert read(path := tmp_path / "a.jsonl", content, keep=("n", "m")) == [
        Document("12345678901234567890", "", ("1.10", '{"k": [true]}')),
        Document(f"{path}#{content.index(chr(10)) + 1}", "   ", (None, None)),
    ]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_dotted_paths(tmp_path, name):
    content = WRITERS[name]([{"meta": {"key": "k"}, "pages": [{"body": "Ana"}]}])
    assert read(tmp_path / name, content, text_columns=("pages.0.body",), id_column="meta.key") == [
        Document("k", "Ana")
    ]


def test_a_text_file_is_one_document_untouched(tmp_path):
    path = tmp_path / "a.txt"
    assert read(path, "\ufeff Zoë\r\n") == [Document(str(path), " Zoë\r\n")]
    assert outline(read(path, "Zoë".encode("utf-16"), encoding="utf-16")) == ["Zoë"]


def test_each_bad_line_costs_itself_alone(tmp_path):
    bad = {
        b'{"text": null}': "null",
        b'{"text": 7}': "a number",
        b'{"text": "\\ud83d"}': "lone surrogate",
        b'{"text": "Ana': "not valid JSON",
        b'{"text": "\xff"}': "--encoding",
        b'{"body": "Ana"}': "--text-column",
        b"[" * 100_000: "nested",
    }
    items = read(tmp_path / "a.jsonl", b"".join(b'{"text": "Hi"}\n' + line + b"\n" for line in bad))
    assert outline(items) == [item for index in range(len(bad)) for item in ("Hi", 2 * index + 2)]
    assert all(words in reject.reason for words, reject in zip(bad.values(), items[1::2], strict=True))


def test_each_bad_row_costs_itself_alone(tmp_path):
    content = 'id,text\n1,"two\nlines"\n2,Ana, Bo\n3,"open\n4,Hi\n5\n6,Bye\n'
    assert outline(read(tmp_path / "a.csv", content)) == ["two\nlines", 4, 5, "Hi", 7, "Bye"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_a_record_past_the_limit_costs_itself_alone(tmp_path, monkeypatch, name):
    for module in (lines, tables):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 100)
    content = WRITERS[name]([{"id": "1", "text": text} for text in ("Hi", "x" * 500, "Bye")])
    first, reject, last = read(tmp_path / name, content)
    assert (first.text, last.text) == ("Hi", "Bye") and "limit" in reject.reason
    with pytest.raises(InputError, match="limit"):  # a file of nothing else is not worth starting a cluster
        read(tmp_path / name, WRITERS[name]([{"id": "1", "text": "x" * 500}]))


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.parquet"])
def test_a_wrong_column_names_those_that_exist(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}.* 'body'; name one with --text-column\n.* 'id', 'text'"):
        read(tmp_path / name, WRITERS[name]([{"id": "1", "text": "Hi"}]), text_columns=("body",))


@pytest.mark.parametrize("encoding", ["cp1252", "gb18030", "utf-16"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "José"),
        ("a.csv", "text\nJosé\n"),
        ("a.jsonl", '{"text": "José"}'),
        ("a.json", '[{"text": "José"}]'),
    ],
)
def test_another_encoding_needs_the_option(tmp_path, name, content, encoding):
    assert outline(read(tmp_path / name, content.encode(encoding), encoding=encoding)) == ["José"]
    with pytest.raises(InputError, match=f"{name}:.*--encoding"):
        read(tmp_path / name, content.encode(encoding))


def test_a_json_array_is_read_across_chunks_and_a_cut_one_is_refused(tmp_path):
    texts = ["é😀" * (CHUNK_BYTES // 5), "Hi", "x" * 3 * CHUNK_BYTES]
    content = WRITERS["a.json"]([{"text": text} for text in texts])
    assert outline(read(tmp_path / "a.json", content)) == texts
    with pytest.raises(InputError, match=r"a\.json:10: not valid JSON"):
        read(tmp_path / "a.json", content[:-2])


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_that_a_stricter_parser_would_refuse_or_change(tmp_path, name):
    items = ['{"id": 1.10, "text": "a\tb", "x": NaN}', r'{"text": "\ud83d\u0041"}', '{"text": "Hi"}']
    content = "[" + ",\n".join(items) + "]" if name == "a.json" else "\n".join(items)
    found = read(tmp_path / name, content)
    assert outline(found) == ["a\tb", 2, "Hi"] and found[0].id == "1.10"


@given(st.lists(st.sampled_from(['{"a": 1}', "[]", '"b', '"', "7", *" \t\r\n\x0c\xa0,"])).map("".join))
def test_what_surrounds_a_json_value_is_judged_as_by_the_standard_library(text):
    try:
        expected = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        with pytest.raises(RecordError, match=error.msg.removesuffix(" at")):
            json_records.parse_json(text)
    else:
        assert json_records.parse_json(text) == expected


JSON_VALUES = [
    *"0 -0 -0.0 -0e1 01 1. 1.10 1E5 1e99999999999999999999 NaN -Infinity true null [] {}".split(),  # noqa: SIM905
    *["9" * 30, "9" * 5000, '"-0"', '"é😀"', '"a\tb"', r'"\ud83d\ude00"', r'"\udc00"', r'"\u0000"', r'"\x"'],
]


@pytest.mark.parametrize("shape", ["%s", "[%s]", '{"a": 1, "a": %s}', '{"a": [%s , 1]}', "%s 1"])
def test_the_fast_parser_of_lines_changes_no_value(tmp_path, shape):
    def shown(value):
        return str(value) if isinstance(value, RecordError) else (type(value), ascii(value))

    texts = ['{"text": "Hi"}', *(shape % value for value in JSON_VALUES)]
    expected = []
    for text in texts:
        try:
            expected.append(json_records.parse_json(text))
        except RecordError as error:
            expected.append(error)
    with open_text(saved(tmp_path / "a.jsonl", "\r\n\n".join(texts)), "utf-8") as source:
        found = [record.value for record in json_records.read_json(source, bool)]
    assert list(map(shown, found)) == list(map(shown, expected))


@given(size=st.integers(1, 20), ascii_only=st.booleans())
def test_json_values_may_be_cut_at_any_byte(folder, size, ascii_only):
    records = [{"id": 10**number, "text": "é😀\n" * number, "x": [None, True, -1.5e3]} for number in range(6)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_records, "CHUNK_BYTES", size)
        found = read(folder / "a.json", json.dumps(records, ensure_ascii=ascii_only))
    assert found == [Document(str(record["id"]), record["text"]) for record in records]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@given(target=st.integers(1, 100))
def test_slices_together_read_as_the_whole(folder, name, target):
    records = [{"text": "é" * number if number % 4 else None} for number in range(12)]
    content = (
        as_parquet(records, row_group_size=2) if name == "a.parquet" else "\ufeff" + WRITERS[name](records)
    )
    whole, options, uri = read(folder / name, content), DocumentOptions(), str(folder / name)
    slices = reader.slices(describe_file(uri), options, target)
    assert len(slices) > 1
    assert [item for start, end in slices for item in reader.read(uri, options, start, end)] == whole


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize("skip", [0, 1, 255, 256, 257, 400, 699, 700, 701])
def test_skipping_leaves_the_same_items_with_the_same_lines(folder, name, skip):
    records = [{"text": str(number) if number % 4 else None} for number in range(700)]
    content = as_parquet(records, row_group_size=400) if name == "a.parquet" else WRITERS[name](records)
    whole = list(zip(read(folder / name, content), range(1, 701), strict=True))
    rest = reader.read_with_lines(str(folder / name), DocumentOptions(), skip=skip)
    assert [(item, line()) for item, line in rest] == whole[skip:]


FRAGMENTS = ["text", "id", '"text"', *'",;\t\r\n\0{}[]: 1é', "null", "1e999999999999999999999"]


@settings(max_examples=5 * settings().max_examples)
@given(
    name=st.sampled_from([*WRITERS, "a.txt"]),
    content=st.binary() | st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join),
)
def test_any_bytes_give_documents_or_our_own_error(folder, name, content):
    with suppress(InputError):
        for item in read(folder / name, content):
            assert (item.reason if isinstance(item, Reject) else item.id + item.text).encode()


@pytest.mark.parametrize(
    ("name", "documents", "characters"),
    [
        ("en/wikinews_2019.csv.gz", 171, 411_133),
        ("en/wikinews_2020.csv.gz", 124, 888_774),
        ("en/onestop_advanced.jsonl.gz", 189, 924_396),
        ("zh/wikipedia_cmrc2018.jsonl.gz", 1_104, 565_955),
    ],
)
def test_real_stores(real_data, name, documents, characters):
    texts = [item.text for item in reader.read(str(real_data / "rawtext" / name), DocumentOptions())]
    assert (len(texts), sum(map(len, texts))) == (documents, characters)
