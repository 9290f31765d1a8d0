"""The contract that every labelled format keeps. A new format adds a sample to SAMPLES."""

import gzip
import json
import pickle
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ner_core.errors import InputError
from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.formats import columns, generic_json, parquet, record_table
from ner_core.labelled.formats.base import LabelledFile
from ner_core.labelled.reader import DETECTION_ORDER, ReadOptions, detect, read
from tests.support.reading import read_all, saved, shown

EXPECTED = "Ana/B-PER ran | Bo/B-PER left"
LISTS = [{"tokens": tokens, "tags": ["B-PER", "O"]} for tokens in (["Ana", "ran"], ["Bo", "left"])]
SPANS = [{"text": "Ana ran", "label": [[0, 3, "PER"]]}, {"text": "Bo left", "label": [[0, 2, "PER"]]}]


def as_parquet(records):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(records), sink)
    return sink.getvalue().to_pybytes()


SAMPLES = {
    "columns.conll": (columns, b"Ana B-PER\nran O\n\nBo B-PER\nleft O\n"),
    "tokens.csv": (columns, b"sent,word,tag\n1,Ana,B-PER\n1,ran,O\n2,Bo,B-PER\n2,left,O\n"),
    "lists.csv": (record_table, b"text,tags\nAna ran,B-PER O\nBo left,B-PER O\n"),
    "spans.csv": (record_table, b"text;label\nAna ran;[(0, 3, 'PER')]\nBo left;[(0, 2, 'PER')]\n"),
    "lists.jsonl": (generic_json, "\n".join(map(json.dumps, LISTS)).encode()),
    "spans.json": (generic_json, json.dumps(SPANS, indent=1).encode()),
    "lists.parquet": (parquet, as_parquet(LISTS)),
}


@pytest.fixture(params=SAMPLES)
def uri(request, tmp_path):
    return saved(tmp_path / request.param, SAMPLES[request.param][1])


def test_every_format_has_a_sample():
    assert {module for module, _ in SAMPLES.values()} == set(DETECTION_ORDER)


def test_earlier_formats_decline_and_leave_the_file_unread(uri):
    module = SAMPLES[Path(uri).name][0]
    with LabelledFile(uri, ReadOptions()) as file:
        assert not any(other.detect(file) for other in DETECTION_ORDER[: DETECTION_ORDER.index(module)])
        layout = module.detect(file)
    with LabelledFile(uri, ReadOptions()) as file:
        assert module.detect(file) == layout == detect(uri)


def test_sentences_know_their_order_line_and_document(uri):
    (first, second), _ = read_all(uri)
    assert shown([first, second]) == EXPECTED
    assert first.starts_document and first.position < second.position and 0 < first.line < second.line


def test_naming_the_format_changes_nothing(uri):
    layout = detect(uri)
    assert detect(uri, ReadOptions(format=layout.format)) == layout


def test_a_layout_survives_pickling(uri):
    layout = pickle.loads(pickle.dumps(detect(uri)))
    assert layout == detect(uri) and layout.describe().isprintable()
    assert shown(read(layout, Diagnostics())) == EXPECTED


def test_byte_ranges_add_up_to_the_whole_file(uri):
    layout = detect(uri)
    ranges = pairwise([*range(0, Path(uri).stat().st_size, 7), None])
    assert [s for start, end in ranges for s in read(layout, Diagnostics(), start, end)] == read_all(uri)[0]


def test_a_compressed_file_reads_the_same(uri):
    compressed = saved(Path(f"{uri}.gz"), gzip.compress(Path(uri).read_bytes()))
    assert not detect(compressed).splittable
    assert read_all(compressed)[0] == read_all(uri)[0]


def test_a_wrong_column_is_an_error_that_names_the_file(uri):
    with pytest.raises(InputError) as caught:
        read_all(uri, tag_column="absent")
    assert str(caught.value).startswith(f"{uri}:")
