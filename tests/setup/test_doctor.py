import os

import pytest

from jouet.base import hook_log
from jouet.base.caller import Caller
from tests.setup.homes import commands, load, save
from tests.support.hooks import WITH_OWN_FORMAT
from tests.support.sandbox import run


def problems(jouet, **options):
    report = jouet("doctor", "--json", code=1, **options).json
    return {problem["code"]: problem["fix"] for problem in report["problems"]}


def test_doctor_says_when_a_hook_really_fired(home, jouet):
    jouet("setup", *WITH_OWN_FORMAT, "--yes")
    assert "claude\tinstalled\tnever fired" in jouet("doctor").out

    (command,) = commands(home / ".claude/settings.json", "Stop")
    run("sh", "-c", command, cwd=home, stdin="{}", env={"JOUET_HOOKS_WORKER": "0"})

    assert "claude\tinstalled\tfired just now" in jouet("doctor").out


@pytest.mark.parametrize(
    ("name", "old", "new", "code"),
    [
        ("hooks.json", "bin/jouet", "bin/other", "not_installed"),
        ("hooks.json", "/jouet/bin/", "/gone/jouet/bin/", "missing_install"),
        ("hooks.json", '"Stop"', '"Retired"', "outdated"),
        ("config.toml", "sha256:", "sha256:0", "untrusted"),
    ],
)
def test_the_command_that_doctor_names_mends_the_hooks(home, jouet, name, old, new, code):
    jouet("setup", "codex", "--yes")
    path = home / ".codex" / name
    save(path, path.read_text().replace(old, new))

    jouet(*problems(jouet)[code].split()[1:], "--yes")

    assert "Nothing needs attention" in jouet("doctor").out


def test_hooks_that_an_agent_has_switched_off(home, jouet):
    jouet("setup", *WITH_OWN_FORMAT, "--yes")
    claude, gemini = home / ".claude/settings.json", home / ".gemini/settings.json"
    save(claude, load(claude) | {"disableAllHooks": True})
    save(gemini, load(gemini) | {"hooksConfig": {"disabled": commands(gemini, "BeforeTool")}})
    with (home / ".codex/config.toml").open("a") as config:
        config.write("enabled = false\n[features]\nhooks = false\n")

    found = jouet("doctor", "--json", code=1).json["problems"]

    assert {problem["code"] for problem in found} == {"switched_off"}
    assert [problem["agent"] for problem in found] == ["claude", "codex", "codex", "gemini"]


def test_a_teams_hooks_beside_the_users_own(jouet):
    jouet("setup", "gemini", "--project", "--yes")
    assert "has jouet's hooks too" in jouet("setup", "gemini", "--yes").err

    assert problems(jouet) == {"doubled": "jouet setup gemini --project --uninstall"}


def test_everything_else_that_is_wrong_is_listed_at_once(home, repo, jouet):
    cursor = save(home / ".cursor/hooks.json", "{")
    config = save(home / ".config/jouet/config.toml", "[hooks")
    rule = save(home / ".config/jouet/rules/bad.toml", "[[rule")
    theirs = '[[rule]]\nname = "a"\nwhy = "b"\nmessage = "c"\nmatch = { command = "ls" }\n'
    save(repo.path / ".jouet/rules/team.toml", theirs)
    hook_log.fault(Caller(home, os.environ, 0), "claude", "stop", "it broke")
    hook_log.fault(Caller(home, os.environ, 0, clock=lambda: 1.0), "claude", "stop", "long ago")

    assert problems(jouet, env={"JOUET_HOOKS": "off"}) == {
        "unreadable": f"$EDITOR {cursor}",
        "settings": f"$EDITOR {config}",
        "switched_off": "unset JOUET_HOOKS",
        "broken_rule": f"$EDITOR {rule}",
        "untrusted_rules": "jouet rule trust",
        "faults": f"rm -r {home}/.local/state/jouet/faults",
    }
    shown = jouet("doctor", code=1).out
    assert "it broke" in shown and "long ago" not in shown


def test_codex_takes_a_linked_worktrees_hooks_from_the_main_one(repo, jouet):
    linked = repo.add_worktree("feature")

    jouet("setup", "codex", "--project", "--yes", cwd=linked)

    assert commands(repo.path / ".codex/hooks.json", "Stop")
    assert problems(jouet, cwd=linked) == {"not_installed": f"mkdir {linked.path}/.codex"}
