import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ner_core
from ner_core.kernels import compiler
from ner_core.kernels.hashing import hash_strings

PROGRAM = """
from ner_core.kernels import hashing
print(hashing.hash_strings(["Ana"])[0], hashing._hash_runs.stats.cache_hits.total())
"""


@pytest.mark.parametrize("has_user_cache", [True, False])
def test_kernels_run_from_an_install_that_cannot_be_written(tmp_path, has_user_cache):
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(ner_core.__file__).parent, tmp_path / "ner_core", ignore=ignored)
    # A file in a folder's place stops even root, whom permissions do not.
    (package / "kernels" / "__pycache__").touch()
    if not has_user_cache:
        (tmp_path / "cache").touch()
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}

    for cache_hits in [0, 1] if has_user_cache else [0]:
        printed = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment)
        assert printed.decode().split() == [str(hash_strings(["Ana"])[0]), str(cache_hits)]


@pytest.mark.slow
def test_a_change_to_an_inlined_function_in_another_file_is_compiled_again(tmp_path):
    kernels = tmp_path / "kernels"
    kernels.mkdir()
    shutil.copy(compiler.__file__, kernels)
    (kernels / "__init__.py").touch()
    (kernels / "outer.py").write_text(
        "from kernels.compiler import kernel\nfrom kernels.helper import value\n"
        "@kernel\ndef run(): return value()"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    program = "from kernels.outer import run; print(run(), run.stats.cache_hits.total())"

    for value, cache_hits in [(1, 0), (1, 1), (2, 0)]:
        (kernels / "helper.py").write_text(
            f"from kernels.compiler import inner\n@inner\ndef value(): return {value}"
        )
        printed = subprocess.check_output([sys.executable, "-Bc", program], cwd=tmp_path, env=environment)
        assert printed.decode().split() == [str(value), str(cache_hits)]
    assert list((tmp_path / "cache").rglob("*.nbi"))
    assert not list(kernels.rglob("*.nbi"))
