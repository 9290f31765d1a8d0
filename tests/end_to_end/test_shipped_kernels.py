"""The images' compiled kernels, with folders that stand for an image and its containers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ner_core.kernels import cpu_levels, notices, shipped

ROOT = Path(__file__).parents[2]

TOY = """
import numpy as np
from ner_core.kernels.compiler import kernel

@kernel
def total(values):
    result = 0
    for value in values:
        result += value
    return result

def work(kind=np.int32):
    return total(np.arange(100, dtype=kind))
"""
BUILD = """
import pathlib, compile_kernels, toy
compile_kernels.compile_kernels(pathlib.Path("kernels"), toy.work)
"""
REPORT = "; print(toy.total.stats.cache_hits.total(), toy.total.targetctx.codegen().magic_tuple()[2])"
WORK = "import toy; assert toy.work() == 4950" + REPORT
BEST = cpu_levels.best_level(cpu_levels.host_features())

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the images are Linux")


def run(program, folder, **variables):
    """The words of a program's standard output, and the lines of its standard error."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))
    }
    environment |= {"PYTHONPATH": f"{ROOT}:{ROOT / 'infra'}", **variables}
    command = [sys.executable, "-Bc", program]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split(), done.stderr.splitlines()


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    (folder / "toy.py").write_text(TOY)
    run(BUILD, folder)
    return folder


@pytest.fixture
def container(image, tmp_path):
    """The code in another folder, with other times, where nothing can be cached beside it."""
    os.utime(shutil.copy(image / "toy.py", tmp_path), (0, 0))
    (tmp_path / "__pycache__").touch()  # stops even root, whom permissions do not
    return {"folder": tmp_path, "HOME": str(tmp_path), "TAGMILL_KERNELS": str(image / "kernels")}


@pytest.mark.slow
@pytest.mark.parametrize("level", cpu_levels.levels(), ids=lambda level: level.name)
def test_a_cpu_of_each_level_finds_its_kernels(container, level):
    program = f"""if True:
        from ner_core.kernels import cpu_levels
        cpu_levels.host_features = lambda: {{"another", *{level.features}}}
        import numba, toy
        toy.total.compile((numba.int32[::1],))"""  # loaded and not run: this CPU may lack the level
    assert run(program + REPORT, **container) == (["1", *level.feature_string.split()], [])


@pytest.mark.slow
def test_a_container_with_a_read_only_root_compiles_nothing_and_leaves_nothing(container, tmp_path):
    folders = [os.devnull + "/tmp", str(tmp_path)]
    program = f"from ner_core.kernels import shipped; shipped._TEMPORARY_FOLDERS = {folders}; {WORK}"
    program += "; print(toy.total.stats.cache_path)"
    (hits, *_, cache), errors = run(program, **container | {"HOME": os.devnull + "/home"})
    assert (hits, errors) == ("1", [])
    assert Path(cache).parents[1] == tmp_path
    assert not Path(cache).parent.exists()


@pytest.mark.slow
def test_types_that_were_not_shipped_compile_once_and_leave_the_image_alone(container, image):
    before = {file: file.read_bytes() for file in (image / "kernels").iterdir()}
    program = "import toy; assert toy.work() == toy.work('int16') == 4950" + REPORT
    features = BEST.feature_string.split()
    assert run(program, **container) == (["1", *features], [notices.COMPILING_ONCE])
    assert run(program, **container) == (["2", *features], [])
    assert {file: file.read_bytes() for file in (image / "kernels").iterdir()} == before


@pytest.mark.slow
def test_changed_code_does_not_run_the_shipped_kernels(container, tmp_path):
    (tmp_path / "toy.py").write_text(TOY.replace("result = 0", "result = 1"))
    assert run("import toy; print(toy.work())", **container) == (["4951"], [notices.COMPILING_ONCE])


@pytest.mark.slow
def test_the_target_is_left_alone_outside_an_image_and_where_the_user_chose_one(container):
    program = "import numba, toy; print(numba.config.CPU_NAME, numba.config.CPU_FEATURES)"
    assert run(program, **container | {"TAGMILL_KERNELS": ""})[0] == ["None", "None"]
    assert run(program, **container, NUMBA_CPU_NAME="generic")[0] == ["generic"]


def test_a_folder_without_kernels_is_refused(tmp_path):
    with pytest.raises(shipped.InputError, match="TAGMILL_KERNELS"):
        shipped.ShippedKernels(str(tmp_path))


def test_a_level_needs_every_one_of_its_features(monkeypatch):
    monkeypatch.setattr(cpu_levels.platform, "machine", lambda: "x86_64")
    every = {feature for level in cpu_levels.levels() for feature in level.features}
    lacking = [set(), {"avx512vl"}, {"avx512vnni", "avxvnni"}, {"fma"}]
    names = [cpu_levels.best_level(every - missing).name for missing in lacking]
    assert names == ["AVX-512 VNNI", "AVX-VNNI", "AVX2", "plain"]


def test_both_ray_images_build_the_kernels_and_name_their_folder():
    steps = (
        "RUN python /opt/tagmill/infra/compile_kernels.py /opt/kernels\nENV TAGMILL_KERNELS=/opt/kernels\n"
    )
    assert (ROOT / "infra/ray.Dockerfile").read_text().count(steps) == 2
    assert "!infra/compile_kernels.py" in (ROOT / ".dockerignore").read_text().split()


@pytest.mark.slow
def test_the_real_build_leaves_the_commands_nothing_to_compile(tmp_path, toy_corpus):
    build = """if True:
        import pathlib, compile_kernels
        from ner_core.kernels import cpu_levels
        compile_kernels.levels = lambda: [cpu_levels.best_level(cpu_levels.host_features())]
        compile_kernels.compile_kernels(pathlib.Path("kernels"))"""
    run(build, tmp_path)
    (tmp_path / "documents.txt").write_text("Ángela Merkel met Obama in Berlin. Merkel spoke.\n" * 500)
    for command in [
        ["tag", "Ana flew to Lima."],
        ["annotate", "--input", "documents.txt", "--output", "entities"],
        ["train", "--corpus", str(toy_corpus), "--output", "model", "--init", "builtin:en", "--epochs", "1"],
        ["tag", "--model", "model", "--input", "documents.txt"],
    ]:
        program = f"from tagmill.jobs import cli; cli.main(*{command})"
        _, errors = run(program, tmp_path, TAGMILL_KERNELS="kernels", NUMBA_CACHE_DIR="cache")
        assert not any("Compiling" in line for line in errors), command
