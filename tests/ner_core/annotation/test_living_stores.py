"""Stores whose files grow, move and vanish, between runs and during them."""

import os
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from ner_core import storage
from ner_core.annotation import parts
from ner_core.annotation.file_ranges import FileRange
from ner_core.annotation.run import preview
from ner_core.annotation.shards import Limits
from ner_core.documents.reader import DocumentOptions
from ner_core.errors import InputError
from ner_core.files import listing, streams
from tests.support.annotation import Project, documents, encode, in_process, no_engine, read_output
from tests.support.capitals import MODELS
from tests.support.history import Killed, killed_after

OLD_MODEL, NEW_MODEL = MODELS


@pytest.fixture(params=["local", pytest.param("s3_bucket", marks=pytest.mark.slow)])
def project(request, tmp_path):
    return Project(tmp_path if request.param == "local" else request.getfixturevalue("s3_bucket"), OLD_MODEL)


@pytest.fixture
def local(tmp_path):
    return Project(tmp_path, OLD_MODEL)


def after_first_task(event):
    """An engine during whose first round `event` happens, between two tasks."""
    events = [event]

    def engine(config, tasks):
        for result in in_process(config, tasks):
            yield result
            if events:
                assert len(tasks) > 1
                events.pop()()

    return engine


def assert_settled(project, **options):
    """The output is right, and the next run opens no input and changes no part."""
    assert project.found() == project.expected()
    opened = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_open_raw", opened.append)
        record = project.annotate(no_engine, **options)
    assert (opened, record.parts_added, record.parts_removed, record.exit_status) == ([], [], [], 0)


def as_format_1(project, respell=lambda uri: uri, stamp=None):
    """Add to the output what format version 1 wrote for a store that was typed another way."""
    for name in project.parts():
        uri = storage.join(project.output, name)
        part, rejects = parts.read_footer(uri)
        ranges = [
            FileRange(respell(r.uri), r.size, stamp or r.stamp, r.start, r.end, r.first, r.last)
            for r in part.ranges
        ]
        rows = parts.read_rows(uri)
        rows = rows.set_column(1, "source", [[respell(source) for source in rows["source"].to_pylist()]])
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(parts, "FORMAT_VERSION", 1)
            new_uri = storage.join(project.output, parts.new_part_name(name[5:30]))
            parts.write_part(new_uri, replace(part, ranges=ranges, model_origin=""), rows, rejects)


def remove_parts(project, names):
    for name in names:
        storage.remove(storage.join(project.output, name))


def test_only_the_new_lines_of_a_log_are_tagged(project):
    project.put("a.jsonl", documents("a", 60))
    project.annotate()
    project.append("a.jsonl", documents("more", 3))
    record = project.annotate()
    assert (record.files.grown, record.documents_tagged, record.parts_removed) == (1, 3, [])
    assert_settled(project)


def test_a_run_covers_the_lines_that_it_listed_while_the_log_grows(project):
    project.put("a.jsonl", documents("a", 20))
    project.annotate()
    project.append("a.jsonl", documents("listed", 80))
    listed = project.expected()
    record = project.annotate(after_first_task(lambda: project.append("a.jsonl", documents("late", 5))))
    assert (record.exit_status, record.documents_tagged, record.parts_removed) == (0, 80, [])
    assert project.found() == listed
    assert project.annotate().documents_tagged == 5
    assert_settled(project)


@pytest.mark.parametrize("cut", [1, 30, 3000, -2])
def test_a_half_written_line_waits_for_the_next_run(project, cut):
    texts = {"long": "Zoë " * 1500}  # it spans several slices
    line = encode("", texts).replace(b"\\u00eb", "ë".encode())
    project.put("a.jsonl", documents("a", 3))
    project.append_bytes("a.jsonl", line[:cut])
    record = project.annotate()
    assert (record.exit_status, record.documents_tagged, record.documents_rejected) == (0, 3, 0)
    assert "half written" in project.annotate(no_engine).warnings[0]
    project.append_bytes("a.jsonl", line[cut:])
    project.files["a.jsonl"] |= texts
    record = project.annotate()
    assert (record.documents_tagged, record.warnings) == (1, [])
    assert_settled(project)


def test_a_last_line_needs_no_line_break(project):
    project.files["a.jsonl"] = documents("a", 3)
    project.put_bytes("a.jsonl", encode("", project.files["a.jsonl"]).rstrip())
    assert project.annotate().documents_tagged == 3
    project.append_bytes("a.jsonl", b"\n")
    project.append("a.jsonl", documents("more", 2))
    assert project.annotate().documents_tagged == 2
    assert_settled(project)


def test_a_log_that_grew_and_was_edited_in_the_middle_is_replaced(project):
    texts = documents("a", 60)
    project.put("a.jsonl", texts)
    project.annotate()
    project.put("a.jsonl", texts | {"a-30": texts["a-30"].lower()} | documents("more", 2))
    assert project.annotate().files.changed == 1
    assert_settled(project)


def test_a_log_that_is_rewritten_longer_between_two_slices_is_done_again(project):
    project.put("a.jsonl", documents("a", 80))
    rewrite = after_first_task(lambda: project.put("a.jsonl", documents("a", 100, seed=1)))
    assert project.annotate(rewrite).exit_status == 0
    assert_settled(project)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_a_touched_file_is_not_tagged_again(local, name):
    local.put(name, documents("a", 3))
    local.annotate()
    os.utime(local.uri(name))
    assert local.annotate(no_engine).files.unchanged == 1
    assert_settled(local)


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_a_file_that_is_renamed_between_two_slices_is_whole(project, suffix):
    project.put(f"a.{suffix}", documents("a", 130))
    record = project.annotate(after_first_task(lambda: project.rename(f"a.{suffix}", f"b.{suffix}")))
    assert (record.exit_status, record.documents_tagged) == (0, 130)
    assert "during the run" in record.warnings[0]
    assert_settled(project)


@pytest.mark.parametrize("state", ["new", "grown", "changed"])
@pytest.mark.parametrize("is_alone", [False, True])
def test_a_file_that_is_deleted_between_two_slices_is_as_before(project, state, is_alone):
    if not is_alone:
        project.put("other.jsonl", documents("other", 2))
    if state != "new":
        project.put("a.jsonl", documents("a", 5))
    if project.files:
        project.annotate()
    before = project.found()
    project.put("a.jsonl", (documents("a", 5) if state == "grown" else {}) | documents("more", 100))
    record = project.annotate(after_first_task(lambda: project.delete("a.jsonl")))
    assert project.found() == before
    assert any("during the run" in warning and "a.jsonl" in warning for warning in record.warnings)


@pytest.mark.parametrize("length", [0, 900])
def test_a_compressed_file_that_is_cut_short_fails_and_keeps_its_rows(project, length):
    project.put("a.jsonl.gz", documents("a", 30))
    project.annotate()
    project.put_bytes("a.jsonl.gz", encode(".gz", documents("b", 900))[:length])
    record = project.annotate(prune=True)
    assert (record.exit_status, list(record.failed_files)) == (3, [project.uri("a.jsonl.gz")])
    assert project.found() == project.expected()


def test_a_failed_file_that_is_deleted_during_the_run_keeps_its_rows(local):
    local.put("a.jsonl.gz", documents("a", 3))
    local.annotate()
    local.put_bytes("a.jsonl.gz", b"")
    local.put("b.jsonl", documents("b", 80))
    local.annotate(after_first_task(lambda: os.remove(local.uri("a.jsonl.gz"))))
    assert local.found() == local.expected()


def test_a_file_that_is_deleted_after_a_retry_replaced_it_stays_whole(local):
    def engine(config, tasks):
        before, after = rounds.pop(0)
        before()
        yield from in_process(config, tasks)
        after()

    rounds = [
        (lambda: local.put("a.jsonl.gz", documents("third", 3)), lambda: None),
        (lambda: None, lambda: os.remove(local.uri("a.jsonl.gz"))),
    ]
    local.put("a.jsonl.gz", documents("first", 3))
    local.annotate()
    local.put("a.jsonl.gz", documents("second", 3))
    local.annotate(engine)
    assert local.found() == local.expected()


def test_a_killed_replacement_leaves_the_old_rows_and_loses_no_work(project):
    def kill():
        raise Killed

    project.put("a.jsonl", documents("a", 5))
    project.annotate()
    before = project.found()
    project.put("a.jsonl", documents("a", 100, seed=1))
    with pytest.raises(Killed):
        project.annotate(after_first_task(kill))
    assert project.found() == before
    assert 0 < project.annotate().documents_tagged < 100
    assert_settled(project)


def test_rows_with_their_ids_and_rejects_follow_a_moved_store(project):
    project.put_bytes("a.jsonl", b'{"text": "Ana"}\n{"text": 7}\n')
    project.put_bytes("deep/b.txt", b"Lima")
    project.put_bytes("c.csv", b"text\nOslo\n")
    project.annotate()
    project.move_store(project.store + "-moved")
    record = project.annotate(no_engine)
    assert (record.files.moved, record.warnings) == (3, [])
    ids = {"a.jsonl": "#0", "deep/b.txt": "", "c.csv": "#0"}
    assert project.found().keys() == {(project.uri(n), project.uri(n) + end) for n, end in ids.items()}
    assert [reject["file"] for reject in project.rejects()] == [project.uri("a.jsonl")]


@pytest.mark.parametrize("rotated", ["app-{}.jsonl", "app.jsonl.{}"])
def test_rows_follow_logs_that_are_rotated(project, rotated):
    project.put("app.jsonl", documents("first", 40))
    project.annotate()
    for night in range(2):
        project.append("app.jsonl", documents(f"late{night}", 2))
        if night:
            project.rename(rotated.format(1), rotated.format(2))
        project.rename("app.jsonl", rotated.format(1))
        project.put("app.jsonl", documents(f"night{night}", 3))
        record = project.annotate()
        assert (record.documents_tagged, record.warnings) == (5, [])
        assert_settled(project)


def test_a_log_that_is_empty_at_one_run_and_rotated_by_the_next_is_read(local):
    local.put("app.jsonl", documents("first", 3))
    local.annotate()
    local.rename("app.jsonl", "app.jsonl.1")
    local.put("app.jsonl", {})
    local.annotate()
    local.append("app.jsonl", documents("second", 2))
    local.rename("app.jsonl.1", "app.jsonl.2")
    local.rename("app.jsonl", "app.jsonl.1")
    local.put("app.jsonl", {})
    local.put_bytes("other.jsonl.1", encode("", documents("backup", 1)))
    assert local.annotate().documents_tagged == 2
    assert_settled(local)


def test_a_log_that_is_compressed_as_it_is_rotated_keeps_its_documents(local):
    local.put("app.jsonl", documents("0", 60))
    local.annotate()
    for night in (1, 2, 3):
        local.append("app.jsonl", documents(f"late {night}", 1))
        for number in range(night - 1, 0, -1):
            local.rename(f"app.jsonl.{number}.gz", f"app.jsonl.{number + 1}.gz")
        local.put("app.jsonl.1.gz", local.files["app.jsonl"])
        local.put("app.jsonl", documents(str(night), 2))
        if night == 2:
            with pytest.raises(AssertionError, match="nothing to tag"):  # killed once the rows have followed
                local.annotate(no_engine)
        record = local.annotate()
        assert (record.documents_tagged, record.warnings) == (len(local.files["app.jsonl.1.gz"]) + 2, [])
        assert_settled(local)


def test_a_rotated_log_is_read_once_while_it_is_being_compressed(local):
    local.put("app.jsonl", documents("first", 3))
    local.annotate()
    local.rename("app.jsonl", "app.jsonl.1")
    local.put("app.jsonl", {})
    local.put_bytes("app.jsonl.1.gz", encode(".gz", documents("first", 3))[:-9])
    assert local.annotate().exit_status == 0
    local.put("app.jsonl.1.gz", documents("first", 3))
    local.delete("app.jsonl.1")
    local.annotate()
    assert_settled(local)


def test_a_compressed_file_with_only_the_same_first_line_is_a_backup(local):
    first = documents("first", 3)
    local.put("app.jsonl", first)
    local.annotate()
    local.put_bytes("app.jsonl.1.gz", encode(".gz", first | {"first-2": "another text"}))
    local.put("app.jsonl", documents("second", 1))
    [warning] = local.annotate().warnings
    assert "taken for backups" in warning
    assert_settled(local)


def test_a_dry_run_says_that_a_file_renamed_over_another_replaces_it(local):
    local.put("a.jsonl", documents("a", 2))
    local.put("b.jsonl", documents("b", 2))
    local.annotate()
    local.rename("a.jsonl", "b.jsonl")
    actions = preview(local.job()).actions(prune=False)
    assert (actions["replace"], actions["deduplicate"]) == ([local.uri("b.jsonl")], [])


def test_a_numbered_backup_is_not_read(local):
    local.put("a.jsonl", documents("a", 2))
    shutil.copy(local.uri("a.jsonl"), local.uri("a.jsonl.1"))
    assert local.annotate().files.ignored == 1
    assert_settled(local)


def test_files_with_equal_content_are_two_files_even_under_different_inputs(project):
    for name in ("monday/a.jsonl", "monday/b.jsonl", "tuesday/a.jsonl"):
        project.put(name, documents("a", 2))
    project.annotate(inputs=[project.uri("monday")])
    project.annotate(inputs=[project.uri("tuesday")])
    assert_settled(project)


def test_links_and_spellings_reach_each_file_once(local, tmp_path, monkeypatch):
    local.put("day/a.jsonl", documents("a", 2))
    os.symlink("day", local.uri("latest"))
    os.symlink("day/a.jsonl", local.uri("b.jsonl"))
    os.symlink(local.store, tmp_path / "link")
    local.annotate(inputs=[local.store, local.uri("latest/a.jsonl")])
    monkeypatch.chdir(local.store)
    for spelling in ("../store", ".", f"/{local.store}//", f"file://{local.store}", "../link", "*/*.jsonl"):
        assert_settled(local, inputs=[spelling])


def test_a_link_to_a_blob_is_read_by_its_own_name(local, tmp_path):
    local.put("a.jsonl", documents("a", 2))
    os.rename(local.uri("a.jsonl"), tmp_path / "blob")
    for name in ("a.jsonl", "b.jsonl"):
        os.symlink(tmp_path / "blob", local.uri(name))
    local.annotate()
    assert_settled(local)


@pytest.mark.parametrize("is_doubled", [False, True])
@pytest.mark.parametrize("spelling", ["/store/../store/day/", "//store/./day/", "/store/latest/"])
def test_the_spellings_of_format_1_are_healed(local, spelling, is_doubled):
    local.put("day/a.jsonl", documents("a", 40))
    local.put("day/b.parquet", documents("b", 2))
    os.symlink("day", local.uri("latest"))
    local.annotate()
    originals = local.parts()
    as_format_1(local, lambda uri: uri.replace("/store/day/", spelling))
    remove_parts(local, [] if is_doubled else originals)
    assert local.annotate(no_engine).warnings == []
    assert_settled(local)


def test_rows_of_format_1_follow_a_moved_store_and_then_a_log_grows(project):
    project.put("a.jsonl", documents("a", 40))
    project.put("b.parquet", documents("b", 2))
    project.annotate()
    originals = project.parts()
    as_format_1(project)
    remove_parts(project, originals)
    project.move_store(project.store + "-moved")
    project.annotate(no_engine)
    assert_settled(project)
    for night, tagged in enumerate([41, 1]):  # the first replaces the rows, which have no fingerprint
        project.append("a.jsonl", documents(f"night{night}", 1))
        assert project.annotate().documents_tagged == tagged
    assert_settled(project)


def test_on_gcs_the_stamp_is_the_generation_and_the_etags_of_format_1_still_count(gcs_bucket):
    project = Project(gcs_bucket, OLD_MODEL)
    project.put("a.jsonl", documents("a", 2))
    filesystem, path = storage.resolve(project.uri("a.jsonl"))
    info = filesystem.info(path)
    assert listing.describe_file(project.uri("a.jsonl")).stamp == str(info["generation"])
    project.annotate()
    originals = project.parts()
    as_format_1(project, stamp=info["etag"])
    remove_parts(project, originals)
    assert project.annotate(no_engine).files.unchanged == 1


@pytest.mark.parametrize("pattern", ["", "/**/*.jsonl", "/*"])
def test_folders_that_start_with_an_underscore_or_a_dot_are_skipped(project, pattern):
    project.store += "/_raw"  # what the user names is read
    project.put("_a.jsonl", documents("a", 2))
    for folder in ("_temporary/0", "deep/_temporary", "deep/.staging"):
        project.put_bytes(f"{folder}/b.jsonl", encode("", documents("b", 2)))
    assert "_temporary" in project.annotate(inputs=[project.store + pattern]).warnings[0]
    assert project.found() == project.expected()


@pytest.mark.parametrize("name", ["table/_delta_log/0.json", "table/metadata/v1.metadata.json"])
def test_a_delta_or_iceberg_table_is_warned_of(project, name):
    project.put("table/data/a.parquet", documents("a", 2))
    project.put_bytes(name, b'{"format-version": 2}')
    record = project.annotate()
    assert any("plain Parquet" in w and w.endswith(project.uri("table")) for w in record.warnings)
    assert (record.documents_tagged, record.documents_rejected) == (2, 0)


def test_the_output_is_not_read_under_another_spelling(local, tmp_path):
    local.put("a.jsonl", documents("a", 2))
    local.annotate()
    os.symlink(local.output, local.uri("entities"))
    for pattern in ("", "/**/*.json*"):
        record = local.annotate(no_engine, inputs=[local.store + pattern], output=f"{tmp_path}/store/../out")
        assert record.warnings == []


def test_the_refusal_names_both_models_and_both_options(tmp_path, toy_model, other_toy_model):
    project = Project(tmp_path, shutil.copytree(toy_model, tmp_path / "old"))
    os.utime(tmp_path / "old/model.json", (86_400, 86_400))
    project.put("a.jsonl", documents("a", 2))
    project.annotate()
    message = f"old of 1970-01-02.*{other_toy_model} of 2.*--on-change retag.*--on-change keep"
    with pytest.raises(InputError, match=message):
        project.annotate(model=other_toy_model)


def test_retagging_can_be_killed_and_each_file_has_one_model_throughout(local):
    def check(rows):
        assert len({(row["source"], row["model"]) for row in rows}) == len({row["source"] for row in rows})

    for name, count in {"a.jsonl": 50, "b.jsonl.gz": 20, "c.parquet": 2, "gone.jsonl": 2}.items():
        local.put(name, documents(name, count))
    local.annotate()
    gone = {key: spans for key, spans in local.expected().items() if "gone" in key[1]}
    local.delete("gone.jsonl")
    local.model = NEW_MODEL
    for changes in range(0, 60, 4):
        with killed_after(changes, local.output, check):
            local.annotate(on_change="retag")
    assert local.annotate(no_engine).exit_status == 0  # with no option, although a gone file has old rows
    assert local.found() == local.expected() | gone


def test_keeping_tags_only_what_is_new_and_retagging_does_the_rest(project):
    project.put("a.jsonl", documents("a", 3))
    project.annotate()
    old = project.found()
    project.model = NEW_MODEL
    project.append("a.jsonl", documents("more", 1))
    project.put("b.jsonl", documents("b", 2))
    assert project.annotate(on_change="keep").documents_tagged == 3
    assert project.found() == project.expected() | old
    with pytest.raises(InputError, match="--on-change"):
        project.annotate()
    assert project.annotate(on_change="retag").documents_tagged == 4
    assert_settled(project)


def test_other_columns_are_warned_of_until_all_is_retagged(local):
    options = DocumentOptions(keep=("text",))
    local.put("a.jsonl", documents("a", 2))
    local.put("b.jsonl", documents("b", 2))
    local.annotate(limits=Limits())
    local.put("b.jsonl", documents("b", 2, seed=1))
    assert "columns" in local.annotate(options=options, on_change="keep").warnings[0]
    assert local.annotate(options=options, on_change="retag").warnings == []
    assert all("text" in pq.read_schema(Path(local.output, name)).names for name in local.parts())


def test_retagging_with_a_mistyped_column_replaces_nothing(local):
    local.put("a.jsonl", documents("a", 2))
    local.annotate()
    with pytest.raises(InputError, match="--text-column"):
        local.annotate(options=DocumentOptions(text_column="txet"), on_change="retag")
    assert len(read_output(local.output)) == 2
