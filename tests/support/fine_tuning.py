"""Fine-tuning the tiny transformer, from the command line."""

import pytest

from tagmill.jobs import cli
from tests.support.teachers import save_transformer

# A random encoder needs a far higher rate than a pretrained one.
SETTINGS = "[training]\nepochs = 2\nbatch_tokens = 32\nlearning_rate = 0.01\nhead_learning_rate = 0.02\n"


def fine_tune(corpus, output, base, *words):
    """Run `train`, and return its exit status."""
    words = ["--corpus", corpus, "--output", output, "--preset", "transformer", *base, *words]
    return cli.run(["train", *map(str, words)])


def save_base(folder, kind="wordpiece"):
    """The options for a new encoder. Its head has as many tags as the toy corpus, but other ones."""
    name = save_transformer(folder / "encoder", kind, steps=1)
    config = folder / "encoder" / "config.json"
    config.write_text(config.read_text().replace("-PER", "-ZOO"))
    (folder / "settings.toml").write_text(SETTINGS)
    return ["--base", name, "--config", folder / "settings.toml"]


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    return save_base(tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="session")
def fine_tuned_teacher(toy_corpus, tiny_base, tmp_path_factory):
    output = tmp_path_factory.mktemp("fine-tuned") / "model"
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_ADDRESS", raising=False)
        assert fine_tune(toy_corpus, output, tiny_base) == 0
    return str(output)
