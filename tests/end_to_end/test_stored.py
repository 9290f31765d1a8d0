"""What each format version wrote still opens. `tests/stored/VERSION` is a copy of the bucket `stored`."""

import json
from dataclasses import asdict
from datetime import date
from io import BytesIO
from itertools import accumulate, groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ner_core import Featuriser, Tagger
from ner_core.base.errors import InputError
from ner_core.data.corpus.layout import Corpus
from ner_core.data.corpus.stream import read_share, row_groups
from ner_core.data.documents.store import PART_NAME
from ner_core.inference.redaction.key import KEY_VARIABLE
from ner_core.io import storage
from ner_core.model.presets import configure
from ner_core.training.loop import TrainingLoop
from ner_core.training.run import TrainingRun
from ner_core.workflows.annotate.stored.parts import read_rows
from tagmill.jobs import cli
from tests.support.annotation import no_engine, read_output
from tests.support.chat_server import ChatServer, error
from tests.support.redacting import last_record
from tests.support.stored import (
    BUCKET,
    create_bucket,
    distil_until_labelled,
    entities_of,
    json_lines,
    parquet_bytes,
    stored_project,
)

FOLDERS = sorted((Path(__file__).parents[1] / "stored").iterdir())


def only(folders):
    return pytest.mark.parametrize("expected", folders, indirect=True, ids=lambda path: path.name)


version_1 = only(FOLDERS[:1])
since_version_2 = only(FOLDERS[1:])
since_version_3 = only(FOLDERS[2:])


@pytest.fixture(params=FOLDERS, ids=lambda path: path.name)
def expected(request, s3_server):
    """Fills the bucket. There a stamp is a hash of the content, so files look unchanged."""
    bucket = create_bucket()
    for file in filter(Path.is_file, request.param.rglob("*")):
        bucket.upload_file(file, file.relative_to(request.param).as_posix())
    yield json.loads((request.param / "expected.json").read_bytes()) | {"version": int(request.param.name)}
    bucket.objects.delete()


def test_models_keep_their_identity_and_their_entities(expected):
    for name, model in expected["models"].items():
        tagger = Tagger.load(f"{BUCKET}/models/{name}", float32=True)
        found = entities_of(tagger, model.get("texts", expected["texts"]))
        assert tagger.identity == model["identity"]
        assert found and found == [pytest.approx(entity, abs=1e-3) for entity in model["entities"]]


@since_version_2
def test_int8_models_still_run_in_int8(expected):
    texts = expected["int8_texts"]
    for name, model in expected["int8_models"].items():
        tagger = Tagger.load(f"{BUCKET}/models/{name}")
        found = entities_of(tagger, texts)
        assert tagger.identity == model["identity"]
        assert found and [entity[:3] for entity in found] == [entity[:3] for entity in model["entities"]]
        # The scores are near 1, so compare the doubts. Another CPU may round a state the other way.
        doubts = [[1 - entity[3] for entity in entities] for entities in (found, model["entities"])]
        assert doubts[0] == pytest.approx(doubts[1], rel=0.1, abs=2e-5)
        assert found != entities_of(Tagger.load(f"{BUCKET}/models/{name}", float32=True), texts)


@since_version_2
def test_document_context_still_settles_a_name(expected):
    texts = [f"{clue} Jordan was in the news." for clue in ["Jordan flew to Lima.", "Ingrid flew to Jordan."]]
    last = [entities[-1] for entities in Tagger.load(f"{BUCKET}/models/context").tag(texts)]
    assert [(entity.start, entity.label) for entity in last] == [(21, "PER"), (23, "LOC")]


@since_version_2
def test_a_corpus_keeps_its_documents(expected):
    corpus = Corpus.open(f"{BUCKET}/corpus")
    [file] = corpus.files("dev")
    rows = pq.read_table(BytesIO(storage.read_bytes(file))).to_pylist()
    documents = groupby(rows, lambda row: row["document"])
    lengths = [sum(len(row["tokens"]) for row in sentences) for _, sentences in documents]
    [dev] = read_share(row_groups(corpus, "dev"))
    assert dev.token_lists() == [row["tokens"] for row in rows]
    assert 1 < len(lengths) < len(rows) and dev.document_offsets.tolist() == [0, *accumulate(lengths)]


def test_a_corpus_gives_the_same_ids(expected):
    record = Featuriser.load(f"{BUCKET}/corpus").encode(["Ana", "flew", "12"], ["B-PER", "O", "O"])
    assert asdict(record) == expected["record"]


def test_a_checkpoint_resumes(expected):
    config, events = configure("tiny", True, f"{BUCKET}/config.toml"), []
    run = TrainingRun.prepare(f"{BUCKET}/corpus", f"{BUCKET}/unfinished", config, f"{BUCKET}/vectors.txt")
    TrainingLoop(run, report=events.append).train()
    assert events[0] == run.schedule.steps_per_round + 1
    assert run.finish().dev["f1"] > 80


@version_1
def test_annotations_are_kept_and_added_to(expected):
    def rows():
        parts = filter(PART_NAME.fullmatch, storage.sizes(f"{BUCKET}/entities"))
        return [row for part in parts for row in read_rows(f"{BUCKET}/entities/{part}").to_pylist()]

    kept = [row for row in rows() if row["source"].endswith("a.jsonl")]
    project = stored_project("lstm")
    project.put_bytes("b.txt", b"Mei Chen left Oslo.")
    record = project.annotate()
    assert (record.files.unchanged, record.files.changed, record.documents_tagged) == (1, 1, 1)
    assert len(kept) == len(expected["texts"]) and [row for row in rows() if row in kept] == kept
    assert len(rows()) == len(kept) + 1


@version_1
def test_annotations_get_one_schema_and_the_newer_formats(expected):
    project = stored_project("lstm")
    project.put_bytes("page.html", b"<p>Mei Chen left Oslo.</p>")
    record = project.run("")
    assert (record.documents_tagged, record.exit_status) == (1, 0)
    assert len(schemas_of(project)) == 1


def schemas_of(project):
    contents = (storage.read_bytes(f"{project.output}/{part}") for part in project.parts())
    return {pq.read_schema(pa.BufferReader(content)).remove_metadata() for content in contents}


def migrated_rows(project):
    return [row for part in project.parts() for row in read_rows(f"{project.output}/{part}").to_pylist()]


def summary(rows):
    """Each row's entities and kept columns, by its body."""
    return {
        row["body"]: (
            [(e["column"], e["start"], e["text"], e["label"], e["id"]) for e in row["entities"]],
            row["views"],
            row["day"],
        )
        for row in rows
    }


@since_version_2
def test_annotations_with_rules_columns_and_types_are_up_to_date(expected):
    project = stored_project("context")
    record = project.run(expected["annotate_options"], no_engine)
    assert record.documents_skipped == 3
    assert [reject["line"] for reject in project.rejects()] == [3]
    ingrid, ana = ("title", 0, "Ingrid", "PER", None), ("title", 0, "Ana Ruiz", "PER", None)
    mei, lima = ("body", 0, "Mei Chen", "PER", None), ("body", 17, "Lima", "LOC", None)
    page, on_page = "Globex opened 12 shops.", [("body", 0, "Globex", "COMPANY", "Q1")]
    if expected["version"] >= 3:  # a page's text opens with its title
        page = f"Ana Ruiz left\n\n{page}"
        on_page = [("body", 0, "Ana Ruiz", "PER", None), ("body", 15, "Globex", "COMPANY", "Q1")]
    assert summary(read_output(project.output)) == {
        "Mei Chen flew to Lima.": ([ingrid, mei, lima], 9, date(2031, 1, 5)),
        "Nobody from Globex came.": ([("body", 12, "Globex", "COMPANY", "Q1")], 100, None),
        page: ([ana, *on_page], None, None),
    }


@since_version_2
def test_only_the_new_lines_of_a_log_and_a_new_page_are_added(expected):
    project = stored_project("context")
    kept = migrated_rows(project)
    project.append_bytes("log.jsonl", b'"body": "<i>Globex</i> came.", "views": 7}\n')  # ends the last line
    project.put_bytes("new.html", b"<p>It rained all day.</p>")
    record = project.run(expected["annotate_options"])
    assert (record.files.grown, record.files.new, record.documents_tagged) == (1, 1, 2)
    rows = read_output(project.output)
    assert len(rows) == len(kept) + 2 and len(schemas_of(project)) == 1
    assert summary(row for row in rows if row not in kept) == {
        "Globex came.": ([("body", 0, "Globex", "COMPANY", "Q1")], 7, None),
        "It rained all day.": ([], None, None),
    }


@since_version_2
def test_moved_files_are_known_by_their_stored_fingerprints(expected):
    project = stored_project("context")
    before = summary(read_output(project.output))
    project.move_store(f"{BUCKET}/archive")
    record = project.run(expected["annotate_options"], no_engine)
    rows = read_output(project.output)
    assert record.files.moved == 2 and len(rows) == len(before) and summary(rows) == before
    assert {row["source"] for row in rows} == {project.uri("log.jsonl"), project.uri("page.html")}


@since_version_2
def test_parts_keep_their_different_settings_and_a_columns_own_type(expected):
    project = stored_project("int8", "tables", "mixed")
    options = "--keep-typed meta --min-score 0.5"
    kept = migrated_rows(project)
    with pytest.raises(InputError, match=r"made with --min-score 0\.0,"):
        project.run(options)
    meta = {"rank": 2, "topics": ["weather"]}
    project.put_bytes("c.parquet", parquet_bytes({"text": ["It rained all day."], "meta": [meta]}))
    assert project.run(f"{options} --on-change keep").documents_tagged == 1
    assert [row["meta"] for row in read_output(project.output) if row not in kept] == [meta]
    assert len(schemas_of(project)) == 1
    record = project.run(f"{options} --on-change retag")
    assert (record.files.retagged, record.files.unchanged) == (1, 2)


@since_version_3
def test_gone_rows_stay_until_their_documents_come_back(expected):
    options, gone = expected["rotated"]["options"], expected["rotated"]["gone"]
    project = stored_project("int8", "daily", "rotated")
    assert project.run(options, no_engine).documents_gone == len(gone)
    before = {row["id"]: row for row in read_output(project.output)}
    assert {project.uri("old.zip#note.txt"), project.uri("a.eml#minutes.txt"), *gone} < before.keys()
    assert {row["detected_language"] for row in before.values()} == {"en"}
    assert {("CUSTOMER", "C1"), ("EMAIL", None)} <= {(e["label"], e["id"]) for e in before["m0"]["entities"]}

    project.put("monday.jsonl.gz", gone)
    assert project.run(options).documents_gone == 0
    hashes = [(row["id"], row["text_hash"]) for row in read_output(project.output)]
    assert sorted(hashes) == sorted((id_, row["text_hash"]) for id_, row in before.items())


@since_version_3
def test_a_job_outlives_the_ready_models_that_began_it(expected):
    project = stored_project("int8", "world", "default")
    project.model = "builtin:auto"
    record = project.run("", no_engine)
    assert record.exit_status == 0 and "3 earlier rows stay" in "".join(record.warnings)
    languages = {row["id"]: row["detected_language"] for row in read_output(project.output)}
    assert languages == {"en": "en", "de": "de", "zh": "zh"}


@since_version_3
def test_redacted_text_is_added_to_with_the_same_pseudonyms(expected, monkeypatch, capsys):
    stored = expected["redacted"]
    monkeypatch.setenv(KEY_VARIABLE, stored["key"])
    project = stored_project("int8", "letters", "redacted")
    project.rename("a.jsonl", "moved.jsonl")
    project.put_bytes("b.jsonl", json_lines([{"id": "r2", "text": "ana@example.org", "note": ""}]))
    record = last_record(project, capsys, stored["options"])
    assert (record["files"]["moved"], record["documents_tagged"]) == (1, 1)
    texts = {row["id"]: row["text"] for row in read_output(project.output)}
    assert texts == stored["texts"] | {"r2": stored["texts"]["r0"]} and texts["r2"].startswith("[EMAIL_")


@since_version_3
def test_a_student_gives_its_report_and_its_labels_serve_another(expected, capsys):
    words = expected["distil"]["finished"].split()
    stored = json.loads(storage.read_bytes(f"{BUCKET}/models/student/distillation.json"))["report"]
    assert cli.run([*words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["agreement"] == stored["agreement"]
    labels = storage.sizes(f"{BUCKET}/work/teachers")
    distil_until_labelled([*words, "--overwrite", "--map", "ORG=O"])
    assert labels and storage.sizes(f"{BUCKET}/work/teachers") == labels


@since_version_3
def test_no_reply_of_a_language_model_is_paid_for_again(expected, monkeypatch):
    words = expected["distil"]["killed"].split()
    with ChatServer(lambda *_: error(400, "Asked again")) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        distil_until_labelled(words)
        storage.remove(f"{BUCKET}/asked/stages/answers.json")  # as if it had been killed a little sooner
        distil_until_labelled(words)
    assert not server.requests


@since_version_3
def test_a_saved_spacy_pipeline_loads(expected):
    import spacy

    for saved in expected["spacy_components"]:
        nlp = spacy.blank("en")
        config = saved["config"]
        nlp.add_pipe(config.pop("factory"), config=config).from_bytes(saved["file"].encode())
        assert [(span.label_, span.id_) for span in nlp("GBX").ents] == [("CUSTOMER", "C1")]
