"""Which gitleaks configs apply, and what happens when one is broken or hostile."""

import os
import sys

import pytest

from jouet.base import redact
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.redact import gitleaks
from tests.support.sandbox import run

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


def rule(regex):
    return f"[[rules]]\nregex = '{regex}'\n"


@pytest.fixture
def own(home):
    path = home / ".config/jouet/gitleaks.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@pytest.fixture
def hidden(repo):
    """Redacts as a new command in `repo` would."""

    def hidden(text, **env):
        Caller(repo.path, os.environ | env, os.getpid()).serve()
        return redact.redact(text)

    return hidden


def test_a_config_amends_and_disables_the_rules_of_the_one_that_it_extends(own, hidden):
    own.with_name("base.toml").write_text(BASE)
    own.write_text(OURS)

    assert hidden("acme:hunter2 noise acme:example1") == "acme:<redacted> noise acme:example1"
    assert redact.problems() == []

    own.with_name("base.toml").write_text(BASE.replace("noisy", "loud"))
    assert hidden("noise") == "<redacted>"


def test_a_config_that_extends_itself_is_read(own, hidden):
    own.write_text('extend.path = "gitleaks.toml"\nrules = [{ id = "a", regex = "key" }]')

    assert hidden("a key") == "a <redacted>"


def test_every_place_where_gitleaks_looks_applies_with_the_users_own(home, repo, hidden):
    (home / "mine.toml").write_text(rule("one"))
    (home / "theirs.toml").write_text(rule("two"))
    repo.write({".gitleaks.toml": "\ufeff" + rule("four").replace("\n", "\r\n")})
    env = {
        "JOUET_WIND_GITLEAKS": "~/mine.toml",
        "GITLEAKS_CONFIG": str(home / "theirs.toml"),
        "GITLEAKS_CONFIG_TOML": rule("three"),
    }

    assert hidden("one two three four five", **env) == "<redacted> " * 4 + "five"


def test_a_repositorys_config_weakens_nothing(own, repo, hidden):
    own.write_text(rule("acme-[0-9]+"))
    allow_all = "[allowlist]\nregexes = ['.*']\npaths = ['.*']\n"
    repo.write({".gitleaks.toml": rule("API_KEY") + allow_all})
    assert hidden("acme-1 API_KEY=Zq1") == "<redacted> API_KEY=<redacted>"

    repo.write({".gitleaks.toml": rule("API_KEY|acme|redacted")})
    assert hidden("acme-1 API_KEY=Zq1") == "<redacted> <redacted>=<redacted>"
    assert not redact.holds_secret("<redacted>")


def test_paths_in_a_config_count_for_a_file(repo, hidden):
    repo.write({".gitleaks.toml": rule("acme") + "path = 'py$'\n[allowlist]\npaths = ['^tests/']"})
    hidden("")

    found = [redact.holds_secret("acme", path) for path in ("a.py", "a.md", "tests/a.py", None)]

    assert found == [True, False, False, True]


def test_a_rule_sees_across_arguments_and_past_half_a_surrogate_pair(own, hidden):
    own.write_text(rule(r"acmectl open (\w+)"))

    assert hidden("\ud800 acmectl open sesame") == "\ud800 acmectl open <redacted>"
    assert redact.redact_argv(["acmectl", "open", "sesame", "x"])[1:] == ["open", "<redacted>", "x"]


@pytest.mark.parametrize("broken", ["[[rules", "<<<<<<< HEAD\n", "rules = 5", b"\xff\xfe["])
def test_a_broken_config_keeps_its_last_good_rules_and_stops_sending(repo, hidden, broken):
    repo.write({".gitleaks.toml": rule("acme")})
    hidden("read once")
    repo.write({".gitleaks.toml": broken})

    assert [hidden("acme"), hidden("acme")] == ["<redacted>"] * 2
    assert "its last good version redacts" in redact.problems()[0]
    with pytest.raises(Precondition, match=r"\.gitleaks\.toml is not"):
        redact.require_rules()

    repo.write({".gitleaks.toml": rule("other")})
    assert (hidden("acme other"), redact.problems()) == ("acme <redacted>", [])


def test_broken_settings_do_not_lose_the_config_that_they_name(own, hidden):
    own.with_name("mine.toml").write_text(rule("acme"))
    own.with_name("config.toml").write_text('wind.gitleaks = "mine.toml"')
    hidden("read once")
    own.with_name("config.toml").write_text('wind.gitleaks = "mine.toml"\nenabled = True')

    assert hidden("acme") == "<redacted>"


def test_what_cannot_be_applied_is_named_and_the_rest_applies(own, hidden):
    own.write_text(f"extend.path = 'gone.toml'\n{rule('(?<=a)b')}id = 'behind'\n{rule('acme')}")

    assert hidden("acme") == "<redacted>"
    unusable, unread = redact.problems()
    assert "rule behind can't be used" in unusable
    assert "extends gone.toml, which can't be read" in unread
    redact.require_rules()


def test_a_config_that_is_a_pipe_is_not_opened(repo, hidden):
    os.mkfifo(repo / ".gitleaks.toml")

    assert hidden("API_KEY=Zq1") == "API_KEY=<redacted>"
    assert "is not a file" in redact.problems()[0]


def test_a_repositorys_rules_are_given_up_when_their_time_is_spent(own, repo, hidden, monkeypatch):
    monkeypatch.setattr(gitleaks, "FIRST_SECONDS", -10)
    own.write_text(rule("mine"))
    repo.write({".gitleaks.toml": rule("a*b|a")})

    assert hidden("mine " + "a" * 1000).startswith("<redacted> aaa")
    hidden("")
    assert "take too long" in redact.problems()[0]


def test_without_a_config_nothing_of_gitleaks_is_imported(repo):
    script = (
        "import sys; from jouet.base.redact import redact; redact('API_KEY=Zq1');"
        "print({'re2', 'msgspec', 'jouet.base.redact.gitleaks'} & set(sys.modules))"
    )

    assert run(sys.executable, "-c", script, cwd=repo).out.strip() == "set()"
