"""The ways in: `import tagmill`, `import ner_core`, the command, and each job as a script."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import ner_core
import tagmill
from tagmill.jobs import cli

ROOT = Path(__file__).parents[2]


def python(*words):
    return subprocess.check_output([sys.executable, *words], cwd=ROOT, text=True)


def test_tagmill_exports_all_that_ner_core_does():
    assert set(tagmill.__all__) == {*ner_core.__all__, "__version__"}
    assert {"Entity", "Featuriser", "InputError", "Tagger"} <= set(ner_core.__all__)
    for name in ner_core.__all__:
        assert getattr(tagmill, name) is getattr(ner_core, name)
    assert not hasattr(tagmill, "Tager")


def test_the_command_prints_the_version():
    assert re.fullmatch(r"\d+\.\d+\.\d+", tagmill.__version__)
    assert python("-m", "tagmill", "--version") == f"tagmill {tagmill.__version__}\n"


@pytest.mark.parametrize(
    "command",
    [name if name == "annotate" else pytest.param(name, marks=pytest.mark.slow) for name in cli.COMMANDS],
)
def test_a_job_runs_as_a_script(command):
    script = f"jobs/{cli.COMMANDS[command].rpartition('.')[2]}.py"
    assert python(script, "--help").startswith(f"usage: tagmill {command} ")
