from jouet import gitleaks

BASE = """
extend.useDefault = true
rules = [
  { id = "acme", regex = '(acme):(\\w+)', secretgroup = 2, keywords = ["acme"] },
  { id = "noisy", regex = 'noise' },
]
"""
OURS = """
extend = { path = "base.toml", disabledRules = ["noisy"] }
rules = [{ id = "acme", allowlists = [{ stopWords = ["example"] }] }]
"""


def hidden(config, text):
    return [text[start:end] for start, end in config.spans(text)]


def test_a_config_amends_and_disables_the_rules_of_the_one_that_it_extends(tmp_path):
    (tmp_path / "base.toml").write_text(BASE)
    (tmp_path / "ours.toml").write_text(OURS)

    config = gitleaks.load(tmp_path / "ours.toml")

    assert hidden(config, "acme:hunter2 noise acme:example1") == ["hunter2"]
    assert config.extends  # The rules built into gitleaks are still missing.


def test_a_config_that_extends_itself_is_read(tmp_path):
    path = tmp_path / "loop.toml"
    path.write_text('extend.path = "loop.toml"\nrules = [{ id = "a", regex = "key" }]')

    assert hidden(gitleaks.load(path), "a key") == ["key"]
