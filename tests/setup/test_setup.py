import os
import pty
import subprocess

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.setup.hooks import plan_install
from jouet.setup.launcher import portable
from tests.setup.homes import LAUNCHER, commands, group, load, save, tree
from tests.support.hooks import WITH_OWN_FORMAT
from tests.support.sandbox import BIN, run

OLD = "/gone/python -EPS /gone/jouet/hook/client.py claude stop 2>/dev/null || true"


def test_setup_twice_changes_nothing_and_uninstall_leaves_no_trace(home, jouet):
    before = tree(home)
    jouet("setup", *WITH_OWN_FORMAT, "--yes")
    installed = tree(home)

    assert "claude pre-tool" in commands(home / ".claude/settings.json", "PreToolUse")[0]
    assert load(home / ".cursor/hooks.json")["version"] == 1
    assert jouet("setup", "--json").json == {}
    assert tree(home) == installed

    jouet("setup", "--uninstall", "--yes")
    assert tree(home) == before


def test_without_a_yes_the_plan_is_shown_and_nothing_changes(home, jouet):
    before = tree(home)

    assert "settings.json: add" in jouet("setup", "claude", code=4).out
    planned = jouet("setup", "claude", "--dry-run", "--yes", "--json").json

    assert [change["action"] for change in planned["changes"]] == ["create"] * 4
    assert tree(home) == before


def test_agents_are_found_by_their_variables_and_on_the_path(jouet, tmp_path):
    assert "found no agent" in jouet("setup", "--yes", code=3).err
    assert "no agent 'vim'" in jouet("setup", "vim", code=2).err
    env = {name: str(tmp_path / name) for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME")}
    for folder in env.values():
        os.mkdir(folder)
    save(tmp_path / "tools/gemini", "").chmod(0o755)

    done = jouet("setup", "--yes", "--json", env=env | {"GEMINI_CLI_HOME": str(tmp_path / "g")})

    assert [os.path.relpath(change["path"], tmp_path) for change in done.json["changes"]] == [
        f"home/{LAUNCHER}",
        "CLAUDE_CONFIG_DIR/settings.json",
        "CLAUDE_CONFIG_DIR/.claude.json",
        "CLAUDE_CONFIG_DIR/skills/jouet-handoff/SKILL.md",
        "CODEX_HOME/hooks.json",
        *["CODEX_HOME/config.toml"] * 2,
        "CODEX_HOME/skills/jouet-handoff/SKILL.md",
        *["g/.gemini/settings.json"] * 2,
        "g/.gemini/skills/jouet-handoff/SKILL.md",
    ]


def test_a_link_into_dotfiles_is_written_through(home, jouet):
    target = save(home / "dotfiles/claude.json", "{}")
    target.chmod(0o600)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(target)

    jouet("setup", "--yes")

    assert (home / ".claude/settings.json").is_symlink()
    assert commands(target, "Stop") and target.stat().st_mode & 0o777 == 0o600


def test_uninstall_keeps_what_was_added_since(home, jouet):
    path = home / ".claude/settings.json"
    jouet("setup", "claude", "--yes")
    settings = load(path) | {"model": "opus"}
    settings["hooks"]["Stop"][0]["hooks"] += group("say done")["hooks"]
    save(path, settings)

    jouet("setup", "--uninstall", "--yes")

    assert load(path) == {"hooks": {"Stop": [group("say done")]}, "model": "opus"}


def test_another_installs_hooks_are_replaced_where_they_stand(home, jouet):
    events = {
        "Stop": [group(OLD, "echo jouet hook is on"), group("jouet hook claude stop")],
        "Retired": [group(OLD)],
    }
    path = save(home / ".claude/settings.json", {"hooks": events})

    jouet("setup", "--yes")

    ours, theirs = commands(path, "Stop")
    assert "/gone/" not in ours and f"{LAUNCHER} hook claude stop" in ours
    assert theirs == "echo jouet hook is on"
    assert "Retired" not in load(path)["hooks"]


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        (".claude/settings.json", '{\n"a": 1\n"b": 2}', ":3: not valid JSON"),
        (".claude/settings.json", "{\n// Only Gemini reads comments.\n}", ":2: not valid JSON"),
        (".gemini/settings.json", '/* a\nb */ {\n"hooks": []}', ":3: hooks must be an object"),
        (".cursor/hooks.json", '{"hooks": {\n"stop": null}}', ":2: hooks.stop must be a list"),
        (".cursor/hooks.json", "[]", ":1: settings must be a JSON object"),
        (".codex/config.toml", "a = 1\nb =\n", "line 2"),
        pytest.param(".codex/hooks.json", "[" * 100_000, "not valid JSON", id="nested"),
    ],
)
def test_a_file_that_does_not_parse_is_named_and_left_alone(home, jouet, name, text, problem):
    path = save(home / name, text)
    before = tree(home)

    refused = jouet("setup", *WITH_OWN_FORMAT, "--yes", code=4)

    assert str(path) in refused.err and problem in refused.err
    assert tree(home) == before


def test_a_file_that_changed_since_the_plan_is_not_overwritten(home):
    plan = plan_install(Caller(home, os.environ, 0), WITH_OWN_FORMAT, project=False)
    save(home / ".gemini/settings.json", {"theme": "dark"})
    before = tree(home)

    with pytest.raises(Precondition, match="has changed"):
        plan.apply(plan.changes)

    assert tree(home) == before


def test_uninstall_works_with_a_damaged_footprint(home, jouet):
    jouet("setup", "claude", "--yes")
    save(home / ".local/state/jouet/setup.json", '{"files": 3')

    jouet("setup", "--uninstall", "--yes")

    assert load(home / ".claude/settings.json") == {}


def test_codex_trust_is_a_question_of_its_own(home):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\nn\n")
    argv = [BIN / "jouet", "setup", "codex"]
    done = subprocess.run(argv, stdin=terminal, cwd=home, capture_output=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)

    assert done.returncode == 0 and b"as trusted in Codex?" in done.stderr
    assert {path.name for path in (home / ".codex").iterdir()} >= {"hooks.json", "skills"}
    assert set(load(home / ".codex/config.toml")) == {"mcp_servers"}


def test_other_hooks_gain_no_trust_and_keep_theirs_when_they_move(home, jouet):
    path = save(home / ".codex/hooks.json", {"hooks": {"Stop": [group("unreviewed")]}})
    config = home / ".codex/config.toml"
    jouet("setup", "--yes")
    assert f"{path}:stop:0:0" not in load(config)["hooks"]["state"]
    settings = load(path)
    settings["hooks"]["Stop"] += [group("first"), group("second")]
    save(path, settings)
    reviewed = '\n# Mine.\n[hooks.state."{}:stop:{}:0"]\ntrusted_hash = "{}"\n'
    with config.open("a") as file:
        file.write(reviewed.format(path, 2, "first") + reviewed.format(path, 3, "second"))
        file.write("enabled = false\n")

    jouet("setup", "--uninstall", "--yes")

    assert load(config)["hooks"]["state"] == {
        f"{path}:stop:1:0": {"trusted_hash": "first"},
        f"{path}:stop:2:0": {"trusted_hash": "second", "enabled": False},
    }
    assert config.read_text().count("# Mine.") == 2


def test_a_project_commits_no_path_of_this_machine(home, repo, jouet):
    root = repo.path
    before = tree(home), tree(root)

    jouet("setup", *WITH_OWN_FORMAT, "--project", "--yes")

    for name in (".codex/hooks.json", ".gemini/settings.json", ".cursor/hooks.json"):
        assert str(home) not in (root / name).read_text()
    assert commands(root / ".codex/hooks.json", "Stop") == [portable("codex", "stop")]
    assert run("git", "check-ignore", ".claude/settings.local.json", cwd=root).out
    assert load(home / ".codex/config.toml")["projects"] == {str(root): {"trust_level": "trusted"}}

    jouet("setup", "--project", "--uninstall", "--yes")
    assert (tree(home), tree(root)) == before


def test_hooks_are_not_installed_for_both_the_user_and_the_project(repo, jouet):
    jouet("setup", "claude", "--project", "--yes")
    jouet("setup", "claude", "gemini", "--yes")

    again = jouet("setup", "--project", "--yes")

    assert "already cover this project" in again.err
    assert not (repo.path / ".claude").exists() and not (repo.path / ".gemini").exists()
