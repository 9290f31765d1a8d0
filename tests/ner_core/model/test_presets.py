import pytest

from ner_core import InputError
from ner_core.model.presets import PRESETS, configure


def configured(tmp_path, content, **flags):
    (tmp_path / "c.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return configure("idcnn", True, str(tmp_path / "c.toml"), **flags)


def test_the_presets_are_the_networks_that_their_names_say():
    designs = {
        name: (c.network.char_encoder, c.network.encoder, c.network.output) for name, c in PRESETS.items()
    }
    assert designs["classic"] == ("lstm", "lstm", "crf")
    assert designs["softmax"] == ("lstm", "lstm", "softmax")
    assert designs["lample"] == ("lstm", "peephole", "crf")
    assert designs["idcnn"][1:] == ("idcnn", "crf")
    assert PRESETS["idcnn"].network.dilations == (1, 2, 4) and PRESETS["idcnn"].network.passes >= 2
    assert not PRESETS["classic"].network.caseless


def test_a_file_overrides_the_preset_and_flags_override_the_file(tmp_path):
    content = "\ufeff[network]\r\ndilations = [1, 2, 1]\r\nencoder = 'IDCNN'\r\n"
    content += "[training]\r\nseed = 1\r\nepochs = 2\r\nclip = 5\r\n"
    config = configured(tmp_path, content, seed=7)
    assert (config.network.encoder, config.network.dilations) == ("idcnn", (1, 2, 1))
    assert (config.training.seed, config.training.epochs, config.training.clip) == (7, 2, 5)


def test_a_named_number_of_epochs_is_not_stretched_for_a_small_corpus():
    assert configure("default", True).training.min_steps > 0
    assert configure("default", True, epochs=2).training.min_steps == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[network]\nunit = 3", r"`network.unit`.*did you mean `units`"),
        ("[network]\nepochs = 3", r"`network.epochs`.*under \[training\]"),
        ("epochs = 3", r"`epochs`.*under \[training\]"),
        ("[model]\nunits = 3", "unknown key `model`"),
        ("[network]\nunits = 0", "impossible value for `network.units`"),
        ("[network]\nunits = 1.5", "`network.units`"),
        ('[network]\nencoder = "gru"', "`network.encoder`"),
        ("[network]\ndilations = []", "`network.dilations`"),
        ("[training]\ninput_dropout = 1", "`training.input_dropout`"),
        ("[training]\nlearning_rate = nan", "`training.learning_rate`"),
        ("[training]\nlearning_rate = 0,1", "not TOML.*line 2"),
        ("[training]".encode("utf-16"), "not TOML in UTF-8"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(tmp_path, content, message):
    with pytest.raises(InputError, match=f"c.toml: .*{message}"):
        configured(tmp_path, content)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"none\.toml: cannot be read"):
        configure("default", True, str(tmp_path / "none.toml"))
