from tagmill.pipelines.build_vocab import options


def test_a_repeated_option_warns_unless_beam_collects_its_values(monkeypatch):
    warned = []
    monkeypatch.setattr(options.logger, "warning", lambda _, name: warned.append(name))
    words = ["--region", "a", "--region=b", "--experiments", "x", "--experiments", "y"]
    options.beam_options(options.choose_runner("local"), words, [])
    assert warned == ["--region"]
