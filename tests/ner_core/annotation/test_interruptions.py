"""Runs that stop dead between any two changes to the output, and random histories of such runs."""

import json
import random
import shutil
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

from ner_core import storage
from ner_core.annotation.shards import Limits
from tests.support.annotation import Project, documents, in_process, read_output


class Killed(BaseException):
    pass


@contextmanager
def killed_after(changes, output):
    """Let the run make so many changes to `output`, and check what a reader sees after each."""
    made = count()

    def mortal(change):
        def wrapper(uri, *rest):
            if "/lease-" not in uri and next(made) >= changes:
                raise Killed
            change(uri, *rest)
            if any(isinstance(u, str) and u.startswith(f"{output}/part-") for u in (uri, *rest)):
                read_output(output)

        return wrapper

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for name in ("write_bytes", "move", "remove"):
            patch.setattr(storage, name, mortal(getattr(storage, name)))
        yield


def parts_according_to_records(project):
    """What a consumer that follows the run records has loaded."""
    folder = storage.join(project.output, "_runs")
    records = [json.loads(storage.read_bytes(storage.join(folder, name))) for name in storage.sizes(folder)]
    loaded = set()
    for record in sorted(records, key=lambda record: record["started"]):
        loaded = loaded - set(record["parts_removed"]) | set(record["parts_added"])
    return loaded


def assert_tidy(project):
    assert parts_according_to_records(project) == project.parts()
    assert not storage.sizes(storage.join(project.output, "_staging"))


@pytest.mark.parametrize("prune", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_kill_at_every_point_of_a_night_that_replaces_rows(project, tmp_path, prune):
    project.put_bytes("bad.jsonl", b'{"text": null}\n')
    for name in ("changed.jsonl", "gone.jsonl", "same.jsonl"):
        project.put(name, documents(name, 2))
    project.annotate(limits=Limits())
    yesterday = shutil.copytree(project.output, tmp_path / "yesterday")
    gone = {key: spans for key, spans in project.expected().items() if "gone" in key[1] and not prune}
    project.delete("gone.jsonl")
    project.put("changed.jsonl", documents("changed", 25, seed=1))
    project.put("new.jsonl.gz", documents("new", 15))

    for changes in count():
        shutil.rmtree(project.output)
        shutil.copytree(yesterday, project.output)
        finished = False
        with killed_after(changes, project.output):
            finished = project.annotate(prune=prune)
        project.annotate(prune=prune)
        assert project.found() == project.expected() | gone
        assert len(project.rejects()) == 1
        assert_tidy(project)
        if finished:
            break
    assert changes > 15


def test_what_a_killed_run_staged_is_not_tagged_again(project):
    def dies_before_reporting(config, tasks):
        list(in_process(config, tasks))
        raise Killed

    project.put("a.jsonl", documents("a", 60))
    with pytest.raises(Killed):
        project.annotate(dies_before_reporting)
    assert not project.parts()
    record = project.annotate()
    assert (record.documents_tagged, set(record.parts_added)) == (0, project.parts())
    assert project.found() == project.expected()


class History:
    """Random days in the life of a store."""

    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        self.orphans = []  # tasks that the workers of a killed driver have yet to do

    def texts(self):
        size = self.random.choice([0, 1, 3, 3, 12, 50])
        return documents(f"{self.random.getrandbits(32):x}", size, self.random.randrange(1000))

    def add(self):
        suffix = self.random.choice(["jsonl", "jsonl", "jsonl.gz", "parquet"])
        self.project.put(f"{self.random.randrange(3)}/{self.random.randrange(4)}.{suffix}", self.texts())

    def edit(self):
        name = self.random.choice(sorted(self.project.files))
        kept = self.project.files[name] if self.random.random() < 0.5 else {}
        self.project.put(name, kept | self.texts())

    def delete(self):
        if len(self.project.files) > 1:
            self.project.delete(self.random.choice(sorted(self.project.files)))

    def lose_a_part(self):
        if parts := sorted(self.project.parts()):
            storage.remove(storage.join(self.project.output, self.random.choice(parts)))

    def orphan_works(self):
        if self.orphans:
            config, task = self.orphans.pop(self.random.randrange(len(self.orphans)))
            list(in_process(config, [task]))

    def engine(self, config, tasks):
        """Any number of workers, which finish in any order, beside those of killed runs."""
        waiting, workers = self.random.sample(tasks, len(tasks)), self.random.randint(1, 4)
        try:
            while waiting:
                reports = list(in_process(config, waiting[:workers]))
                del waiting[:workers]
                self.orphan_works()
                yield from reports
        finally:
            self.orphans += [(config, task) for task in waiting[:workers]]

    def run(self, prune):
        shard, part = self.random.choice([1000, 2500, 20_000]), self.random.choice([700, 3000, 50_000])
        limits = Limits(shard, shard, block_characters=300, part_characters=part)
        return self.project.annotate(self.engine, prune=prune, limits=limits)

    def interrupted_run(self):
        with killed_after(self.random.randrange(30), self.project.output):
            self.run(prune=self.random.random() < 0.5)

    def finished_run(self):
        with killed_after(float("inf"), self.project.output):
            assert self.run(prune=True).exit_status == 0
        assert self.project.found() == self.project.expected()
        assert_tidy(self.project)

    def live(self, days):
        self.add()
        events = [self.add, self.edit, self.delete, self.lose_a_part, self.orphan_works]
        runs = [self.interrupted_run, self.finished_run]
        for event in self.random.choices(events + runs, [4, 3, 2, 1, 1, 4, 2], k=days):
            event()
        self.finished_run()


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.slow) for n in range(4, 30))]
)
def test_any_history_ends_as_a_fresh_run_would(project, tmp_path, seed):
    History(project, seed).live(days=40)
    found, project.output = project.found(), str(Path(tmp_path, "fresh"))
    project.annotate(limits=Limits())
    assert found == project.found()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("bucket", ["s3_bucket", "gcs_bucket"])
def test_any_history_on_an_object_store(request, bucket, toy_model, seed):
    History(Project(request.getfixturevalue(bucket), toy_model), seed).live(days=25)
