import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ner_core.kernels import compiler, notices

TWO_KERNELS = """
from ner_core.kernels.compiler import kernel
@kernel
def double(x): return 2 * x
@kernel
def square(x): return x * x
"""
PROGRAM = "from toy import *; print(double(3), square(3), double.stats.cache_hits.total())"


def run(program, folder, **variables):
    """The words of a program's standard output, and the lines of its standard error."""
    environment = os.environ | {"PYTHONPATH": str(Path(compiler.__file__).parents[2])} | variables
    command = [sys.executable, "-Bc", program]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split(), done.stderr.splitlines()


@pytest.fixture
def install(tmp_path):
    """A folder of kernels that cannot be written, and the variables of a user whose cache is `cache`."""
    (tmp_path / "toy.py").write_text(TWO_KERNELS)
    # A file in a folder's place stops even root, whom permissions do not.
    (tmp_path / "__pycache__").touch()
    return {"folder": tmp_path, "XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}


def test_compiling_is_announced_once_and_a_cache_hit_is_not(install):
    assert run(PROGRAM, **install) == (["6", "9", "0"], [notices.COMPILING_ONCE])
    assert run(PROGRAM, **install) == (["6", "9", "1"], [])


def test_a_cached_kernel_that_allocates_runs_without_numbas_compiler(install, tmp_path):
    source = "import numpy as np\n@kernel\ndef ones(size): return np.ones(size)"
    (tmp_path / "toy.py").write_text(TWO_KERNELS + source)
    program = "import sys, toy; print(toy.ones(3).sum(), 'numba.np.linalg' in sys.modules)"
    assert run(program, **install)[0] == ["3.0", "True"]
    assert run(program, **install)[0] == ["3.0", "False"]


def test_kernels_run_with_no_cache_and_say_how_to_get_one(install, tmp_path):
    (tmp_path / "cache").touch()
    assert run(PROGRAM, **install) == (["6", "9", "0"], [notices.COMPILING_EVERY_RUN])


def test_the_notice_can_be_silenced(install):
    program = f"import logging; logging.getLogger('ner_core.kernels').setLevel(logging.ERROR); {PROGRAM}"
    assert run(program, **install) == (["6", "9", "0"], [])


def test_a_users_own_numba_function_is_not_announced(install):
    assert run("import numba, toy; print(numba.njit(lambda: 1)())", **install) == (["1"], [])


def test_the_notices_of_many_ray_workers_reach_the_terminal_as_one(tmp_path):
    program = f"""if True:
        import logging
        from tagmill.pipelines.logs import engine_log
        with engine_log("test") as path:
            logging.basicConfig(filename="shown")
            for line in ["chatter", *[{notices.COMPILING_ONCE!r}] * 2]:
                logging.getLogger("ray.workers").error("(7) %s", line)
        path.unlink()
    """
    run(program, tmp_path)
    assert (tmp_path / "shown").read_text() == f"WARNING:{notices.__name__}:{notices.COMPILING_ONCE}\n"


@pytest.mark.slow
def test_a_change_to_an_inlined_function_in_another_file_is_compiled_again(tmp_path):
    kernels = tmp_path / "kernels"
    (kernels / "simd").mkdir(parents=True)
    shutil.copy(compiler.__file__, kernels)
    (kernels / "__init__.py").touch()
    (kernels / "outer.py").write_text(
        "from kernels.compiler import kernel\nfrom kernels.simd.helper import value\n"
        "@kernel\ndef run(): return value()"
    )
    program = "from kernels.outer import run; print(run(), run.stats.cache_hits.total())"

    for value, cache_hits in [(1, 0), (1, 1), (2, 0)]:
        (kernels / "simd/helper.py").write_text(
            f"from kernels.compiler import inner\n@inner\ndef value(): return {value}"
        )
        printed, _ = run(program, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
        assert printed == [str(value), str(cache_hits)]
    assert list((tmp_path / "cache").rglob("*.nbi"))
    assert not list(kernels.rglob("*.nbi"))
