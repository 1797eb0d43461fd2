"""Setup fits in with what the user already has, and with what they chose."""

import json
import os
import tomllib

import pytest

from jouet.base.caller import Caller
from jouet.setup import refresh
from tests.setup.homes import LAUNCHER, commands, load, save, tree

THEIR_HOOKS = {
    "tables": '# Mine.\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "true"\n',
    "inline": '[hooks]\nStop = [{hooks = [{type = "command", command = "true"}]}]\n',
}
SKILL = "skills/jouet-handoff/SKILL.md"


@pytest.mark.parametrize("layout", THEIR_HOOKS)
def test_codex_hooks_go_where_the_users_own_are(home, jouet, layout):
    config = save(home / ".codex/config.toml", THEIR_HOOKS[layout])
    before = tree(home)

    jouet("setup", "codex", "--yes")

    assert not (home / ".codex/hooks.json").exists()
    theirs, ours = commands(config, "Stop")
    assert theirs == "true" and "hook codex stop" in ours
    trusted = load(config)["hooks"]["state"]
    assert f"{config}:stop:1:0" in trusted and f"{config}:stop:0:0" not in trusted
    assert "codex\tinstalled" in jouet("doctor").out
    assert jouet("setup", "codex", "--json").json == {}
    jouet("setup", "--uninstall", "--yes")
    assert tree(home) == before


def test_codex_hooks_move_once_the_user_has_their_own_in_the_other_file(home, jouet):
    jouet("setup", "codex", "--yes")
    config = home / ".codex/config.toml"
    save(config, config.read_text() + THEIR_HOOKS["tables"])

    (problem,) = jouet("doctor", "--json", code=1).json["problems"]
    jouet(*problem["fix"].split()[1:], "--yes")

    assert not (home / ".codex/hooks.json").exists() and "hooks.json" not in config.read_text()
    assert "Nothing needs attention" in jouet("doctor").out


def test_an_upgrade_adds_a_new_hook_to_codexs_config_and_trusts_it(home, jouet):
    config = save(home / ".codex/config.toml", THEIR_HOOKS["tables"])
    jouet("setup", "codex", "--yes")
    wanted = load(config)
    blocks = config.read_text().split("\n\n")
    save(config, "\n\n".join(block for block in blocks if "subagent" not in block.lower()))
    footprint = home / ".local/state/jouet/setup.json"
    save(footprint, footprint.read_text().replace("SubagentStart", "Retired"))
    assert load(config) != wanted

    assert refresh.if_due(Caller(home, os.environ, 0))

    assert load(config) == wanted


def test_a_read_only_file_is_left_to_the_user_and_the_rest_is_set_up(home, jouet):
    target = save(home / "store/claude.json", {"env": {"TOKEN": "private"}})
    target.chmod(0o444)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(target)

    said = jouet("setup", "claude", "codex", "--yes", code=4).out

    assert commands(home / ".codex/hooks.json", "Stop") and "hooks" not in load(target)
    assert "is read-only" in said and "private" not in said
    assert "hooks are missing" in jouet("doctor", code=1).out
    pasted = json.loads(said[said.index("{") : said.rindex("}") + 1])
    target.chmod(0o644)
    save(target, load(target) | pasted).chmod(0o444)
    assert "Nothing to change" in jouet("setup", "claude", "codex").out
    assert "Nothing needs attention" in jouet("doctor").out

    (left,) = jouet("setup", "--uninstall", "--yes", "--json", code=4).json["by_hand"]
    assert json.loads(left["remove"]) == pasted and (home / LAUNCHER).exists()


def test_entries_for_a_read_only_toml_file_are_printed_as_toml(home, jouet):
    save(home / ".codex/config.toml", 'model = "mine"\n').chmod(0o444)

    (left,) = jouet("setup", "codex", "--yes", "--json", code=4).json["by_hand"]

    assert tomllib.loads(left["add"]).keys() == {"mcp_servers", "hooks"}


def test_an_agent_that_the_user_left_out_is_no_problem(home, jouet):
    (home / ".claude").mkdir()
    assert "jouet setup claude" in jouet("doctor", code=1).out

    jouet("setup", "cursor", "--yes")
    assert "claude\tnot installed" in jouet("doctor").out

    jouet("setup", "claude", "--yes")
    save(home / ".claude/settings.json", {})
    assert "hooks are missing" in jouet("doctor", code=1).out


def test_claudes_project_hooks_serve_every_worktree(repo, jouet):
    linked = repo.add_worktree("feature")
    exclude = (repo / ".git/info/exclude").read_text()

    jouet("setup", "claude", "--project", "--yes")

    assert "claude\tinstalled" in jouet("doctor", cwd=linked).out
    assert jouet("setup", "claude", "--project", "--json", cwd=linked).json == {}
    jouet("setup", "--project", "--uninstall", "--yes", cwd=linked)
    assert not (repo / ".claude").exists() and (repo / ".git/info/exclude").read_text() == exclude


def test_a_shared_skills_folder_keeps_the_skill_until_the_last_agent_goes(home, jouet):
    (home / "skills").mkdir()
    for name in ("claude", "codex"):
        (home / f".{name}").mkdir()
        (home / f".{name}/skills").symlink_to(home / "skills")
    jouet("setup", "--yes")

    jouet("setup", "claude", "--uninstall", "--yes")
    assert (home / SKILL).exists()

    jouet("setup", "claude", "--yes")
    jouet("setup", "--uninstall", "--yes")
    assert not (home / SKILL).exists()


def test_gemini_gets_no_second_copy_of_a_skill_that_it_finds_elsewhere(home, jouet):
    (home / ".agents/skills").mkdir(parents=True)
    (home / ".codex").mkdir()
    (home / ".codex/skills").symlink_to(home / ".agents/skills")

    jouet("setup", "codex", "gemini", "--yes")
    jouet("setup", "codex", "--uninstall", "--yes")

    assert (home / ".agents" / SKILL).exists() and not (home / ".gemini" / SKILL).exists()
    jouet("setup", "gemini", "--uninstall", "--yes")
    assert not (home / ".agents" / SKILL).exists()


def test_a_projects_skill_for_gemini_is_given_a_name_of_its_own(home, repo, jouet):
    jouet("setup", "gemini", "--yes")
    save(repo / ".gemini" / SKILL, (home / ".gemini" / SKILL).read_text())

    jouet("setup", "gemini", "--project", "--yes")

    (skill,) = (repo / ".gemini").rglob("SKILL.md")
    assert skill.read_text().startswith("---\nname: jouet-handoff-project\n")


def test_uninstalling_names_the_context_changes_that_stay(home, jouet):
    jouet("setup", "claude", "codex", "--yes")
    row = {"key": "k", "kind": "server", "name": "idle", "agent": "claude"}
    decision = {"at": "2026-01-01T00:00:00Z", "action": "off", "rows": [row], "via": "command"}
    decisions = [decision | {"number": n, "state": s} for n, s in ((1, "reverted"), (2, "applied"))]
    save(home / ".local/state/jouet/decisions/decisions.json", decisions)

    assert "revert" not in jouet("setup", "codex", "--uninstall", "--yes").err
    said = jouet("setup", "--uninstall", "--yes").err

    assert "server idle" in said and "context revert 2" in said and "revert 1" not in said


def test_cursor_is_asked_once_in_each_repository_to_approve_the_server(repo, jouet, tmp_path):
    log = tmp_path / "asked"
    program = save(tmp_path / "tools/cursor-agent", "#!/bin/sh\necho 'not logged in' >&2; exit 1")
    program.chmod(0o755)
    assert "not logged in" in jouet("setup", "cursor", "--yes").err

    save(program, f'#!/bin/sh\necho "$PWD $*" >>{log}')
    linked = repo.add_worktree("feature")
    for folder in (repo, repo, linked):
        jouet("setup", "cursor", "--yes", cwd=folder)

    assert log.read_text().splitlines() == [f"{at.path} mcp enable jouet" for at in (repo, linked)]
