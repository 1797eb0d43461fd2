"""What setup wrote before there was a launcher is brought up to date, unasked."""

import os
import sys

import pytest

from jouet import agents
from jouet.base.caller import Caller
from jouet.setup import hooks, mcp_server, refresh, skill
from jouet.setup.doctor import examine
from tests.setup.homes import LAUNCHER, load, save, tree
from tests.setup.installs import Install, denies, fire, installed_hook, set_up_the_old_way
from tests.support.hooks import WITH_OWN_FORMAT


@pytest.fixture
def caller(repo):
    return Caller(repo.path, dict(os.environ), os.getpid())


def problems(caller):
    return [problem.code for problem in examine(caller).problems]


def test_one_session_start_refreshes_every_agent_and_says_so_once(home, repo, caller):
    for name in WITH_OWN_FORMAT:
        set_up_the_old_way(caller, name)
    entry = {"command": sys.executable, "args": mcp_server.BEFORE_THE_LAUNCHER, "timeout": 5}
    servers = save(home / ".claude.json", {"mcpServers": {"jouet": {"type": "stdio", **entry}}})

    assert "brought up to date" in fire("session-start", repo.path)["systemMessage"]

    assert all(LAUNCHER in installed_hook(name, "pre-tool") for name in WITH_OWN_FORMAT)
    entry |= {"type": "stdio", "command": str(home / LAUNCHER), "args": ["mcp"]}
    assert load(servers)["mcpServers"]["jouet"] == entry
    assert problems(caller) == []  # So Codex trusts the new commands.
    assert denies(repo.path)
    assert "systemMessage" not in fire("session-start", repo.path, "codex", session="two")


def test_any_command_revives_hooks_whose_python_is_gone(repo, caller, jouet):
    set_up_the_old_way(caller, "claude", python="/gone/python")
    jouet("doctor", code=1)
    assert not denies(repo.path)

    jouet("ledger")

    assert denies(repo.path)
    assert "brought up to date" in fire("session-start", repo.path)["systemMessage"]


def test_what_the_user_removed_or_edited_stays_so(home, caller):
    def edit(entries):
        del entries["Stop"]
        entries["PreToolUse"][0]["hooks"][0]["timeout"] = 90
        entries["SessionEnd"][0]["hooks"][0]["command"] += "; say done"

    path = set_up_the_old_way(caller, "claude", edit)
    edited = load(path)["hooks"]["SessionEnd"]
    untouched = save(home / ".gemini/settings.json", {"theme": "jouet"}).read_text()

    assert refresh.if_due(caller)

    after = load(path)["hooks"]
    (pre_tool,) = after["PreToolUse"][0]["hooks"]
    assert "Stop" not in after and after["SessionEnd"] == edited
    assert LAUNCHER in pre_tool["command"] and pre_tool["timeout"] == 90
    assert not (home / ".claude.json").exists() and not (home / ".claude/skills").exists()
    assert (home / ".gemini/settings.json").read_text() == untouched
    assert not refresh.if_due(caller)


def test_a_later_upgrade_adds_only_the_hooks_that_are_new(home, caller):
    plan = hooks.plan_install(caller, ["codex"], project=False)
    plan.apply(plan.changes)
    path, record = home / ".codex/hooks.json", caller.places.state / "setup.json"
    settings, footprint = load(path), load(record)
    del settings["hooks"]["Stop"], settings["hooks"]["PreCompact"]
    del footprint["files"][str(path)]["written"]["PreCompact"]
    save(path, settings)
    save(record, footprint)
    own = save(
        skill.place(agents.get("codex").settings(caller.env), None), f"Mine.{skill.OUR_MARK}"
    )

    refresh.if_due(caller)

    assert "PreCompact" in load(path)["hooks"] and "Stop" not in load(path)["hooks"]
    assert "untrusted" not in problems(caller)
    assert own.read_text().startswith("Mine.")


def test_codex_trusts_nothing_that_it_did_not_trust_before(home, caller):
    set_up_the_old_way(caller, "codex", trust=False)

    refresh.if_due(caller)

    assert LAUNCHER in installed_hook("codex", "pre-tool")
    assert (home / ".codex/config.toml").read_text() == ""


def test_a_hook_that_gemini_has_switched_off_stays_off(caller):
    path = set_up_the_old_way(caller, "gemini")
    command = installed_hook("gemini", "stop")
    save(path, load(path) | {"hooksConfig": {"disabled": [command]}})

    refresh.if_due(caller)

    assert installed_hook("gemini", "stop") == command
    assert LAUNCHER in installed_hook("gemini", "pre-tool")


def test_a_read_only_file_is_named_and_refreshed_once_it_can_be(caller):
    path = set_up_the_old_way(caller, "codex")
    set_up_the_old_way(caller, "claude")
    path.chmod(0o444)
    before = tree(path.parent)

    refresh.if_due(caller)

    assert tree(path.parent) == before
    assert [one.fix for one in refresh.news(caller)] == ["jouet doctor", "jouet setup codex"]
    path.chmod(0o644)
    assert refresh.if_due(caller) and problems(caller) == []


def test_the_hooks_of_another_install_are_left_to_it(home, caller, tmp_path):
    path = set_up_the_old_way(caller, "claude", python=Install(tmp_path / "other").python)
    before = path.read_text()

    refresh.if_due(caller)

    assert path.read_text() == before and not (home / LAUNCHER).exists()


def test_nothing_comes_back_after_uninstalling(home, caller, jouet):
    set_up_the_old_way(caller, "claude")
    refresh.if_due(caller)
    jouet("setup", "--uninstall", "--yes")
    (caller.places.state / "refreshed.json").unlink()

    refresh.if_due(caller)

    assert "jouet" not in (home / ".claude/settings.json").read_text()
    assert not (home / LAUNCHER).exists()
