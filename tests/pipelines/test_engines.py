"""Which jobs run in the driver's own process."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tagmill.pipelines import engines
from tagmill.pipelines.engines import annotation_engine
from tests.support.annotation import Project, documents, in_process


def find_nothing(texts):
    return [[] for _ in texts]


@pytest.fixture
def project(tmp_path, toy_model):
    return Project(tmp_path, toy_model)


@pytest.fixture
def ray_jobs(monkeypatch):
    jobs = []

    def tag_on_ray(config, tasks, *_):
        jobs.append(tasks)
        return in_process(config, tasks)

    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr(engines, "sys", SimpleNamespace(modules={}))  # other tests may have started Ray
    monkeypatch.setitem(sys.modules, "tagmill.pipelines.annotate", SimpleNamespace(tag_on_ray=tag_on_ray))
    return jobs


@pytest.mark.parametrize(
    ("options", "needs_ray"),
    [({}, False), ({"workers": 1}, False), ({"workers": 2}, True), ({"gpu": True}, True)],
)
def test_a_small_job_needs_ray_only_for_several_workers_or_a_gpu(project, ray_jobs, options, needs_ray):
    project.put("a.jsonl", documents("a", 100))
    project.annotate(annotation_engine([project.store], **options))
    assert bool(ray_jobs) == needs_ray
    assert project.found() == project.expected()


def test_a_configured_cluster_is_used(project, ray_jobs, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "auto")
    project.put("a.jsonl", documents("a", 1))
    project.annotate(annotation_engine([project.store]))
    assert ray_jobs


def test_a_teacher_makes_a_small_store_a_big_job(project, ray_jobs):
    project.put("a.jsonl", {"long": "word " * 20_000})
    project.annotate(annotation_engine([project.store]))
    assert not ray_jobs
    teacher = f"python:{__name__}:find_nothing"
    project.annotate(annotation_engine([project.store]), model=teacher, output=project.output + "2")
    assert ray_jobs


def test_the_run_after_one_that_died_in_process_uses_ray(project, ray_jobs):
    staging = Path(project.output, "_staging")
    staging.mkdir(parents=True)
    (staging / "20260101T000000Z-00000000-in-process").touch()
    for name in ("a.jsonl", "b.jsonl"):
        project.put(name, documents(name, 1))
        project.annotate(annotation_engine([project.store]))
        assert len(ray_jobs) == 1
