"""Cutting a part of the context changes what it must, and reverting gives every byte back."""

import json
import os
import tomllib

import pytest

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.context import actions, decisions
from jouet.context.rows import Row
from jouet.edits import instruction_sections

LOCAL = ".claude/settings.local.json"
SECRET = "plum-harbour-lantern"  # No pattern would know it for one.
GUIDE = "# Guide\n\nBe kind.\n\n## Deploys\n\nAsk first.\n\n## Tests\n\nRun them.\n"
SERVERS = {"mcpServers": {"weather": {"command": "w"}, "my.docs": {"command": "d"}}}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def caller(project):
    return Caller(project, dict(os.environ), os.getpid())


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def part(caller, agent, kind, name):
    return Row(f"{kind}-{name}", kind, name, agent, str(caller.cwd))


def section(path, title):
    return Row(title, "section", title, path=str(path))


def apply(caller, *rows, action="off"):
    return actions.apply(caller, actions.preview(caller, rows, action), via="command")


def revert(caller, decision):
    return actions.apply(caller, actions.revert_preview(caller, decision.number), via="command")


def tree(folder):
    found = (path for path in folder.rglob("*") if ".local" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in found}


@pytest.mark.parametrize(
    ("agent", "kind", "name", "setting"),
    [
        ("claude", "server", "weather", {"deniedMcpServers": [{"serverName": "weather"}]}),
        ("claude", "server", "my_docs", {"deniedMcpServers": [{"serverName": "my.docs"}]}),
        ("claude", "server", "claude_ai_Mail", {"permissions": {"deny": ["mcp__claude_ai_Mail"]}}),
        ("claude", "skill", "knitting", {"skillOverrides": {"knitting": "off"}}),
        ("claude", "plugin", "crafts", {"enabledPlugins": {"crafts@shop": False}}),
        ("claude", "tool", "Workflow", {"permissions": {"deny": ["Workflow"]}}),
        ("gemini", "server", "my_docs", {"mcp": {"excluded": ["my.docs"]}}),
        ("gemini", "skill", "knitting", {"skills": {"disabled": ["knitting"]}}),
        ("gemini", "tool", "web_fetch", {"tools": {"exclude": ["web_fetch"]}}),
    ],
)
def test_a_part_goes_off_in_one_project(
    caller, home, project, tmp_path, agent, kind, name, setting
):
    put(home / ".claude.json", SERVERS)
    put(home / ".gemini/settings.json", SERVERS)
    put(home / ".claude/settings.json", {"enabledPlugins": {"crafts@shop": True}})
    before = tree(tmp_path)

    decision = apply(caller, part(caller, agent, kind, name))

    (written,) = project.rglob("*.json")
    assert json.loads(written.read_text()) == setting
    assert not actions.available(caller, kind, agent, name, project)
    assert actions.available(caller, kind, agent, name, None)
    assert decisions.standing(caller) == {f"{kind}-{name}"}
    assert revert(caller, decision).state == "reverted"
    assert tree(tmp_path) == before and not decisions.standing(caller)


@pytest.mark.parametrize(
    ("agent", "kind", "name"),
    [
        ("claude", "tool", "Bash"),
        ("claude", "tool", "ToolSearch"),
        ("claude", "server", "uninstalled"),
        ("claude", "server", "weather"),
        ("claude", "skill", "crafts:knitting"),
        ("codex", "server", "uninstalled"),
        ("gemini", "tool", "run_shell_command"),
        ("cursor", "server", "weather"),
    ],
)
def test_what_is_core_gone_or_off_is_not_offered(caller, home, project, agent, kind, name):
    toggled = {str(project): {"disabledMcpServers": ["weather"]}}
    put(home / ".claude.json", SERVERS | {"projects": toggled})

    assert not actions.available(caller, kind, agent, name, project)
    with pytest.raises(Precondition, match="off or gone"):
        apply(caller, part(caller, agent, kind, name))


CODEX_CONFIGS = [
    '[mcp_servers.my-docs]\ncommand = "d"\n\n[plugins."crafts@shop"]\nenabled = true\n',
    '\ufeff[plugins."crafts@shop"]\r\n[mcp_servers.my-docs] # mine\r\ncommand="d"',
    f'[mcp_servers.my-docs]\ncommand = "d"\n\n[mcp_servers.my-docs.env]\nDB = "{SECRET}"\n\n'
    '[plugins."crafts@shop"]\nenabled = true\n[[skills.config]]\nname = "x"\nenabled = true\n',
    f"mcp_servers = {{ my-docs = {{ url = '{SECRET}' }} }}\n"
    'plugins."crafts@shop".enabled = true\n',
]


@pytest.mark.parametrize("config", CODEX_CONFIGS)
@pytest.mark.parametrize("since", ["", "# mine\n"])
def test_several_codex_parts_are_one_edit(caller, home, config, since):
    path = put(home / ".codex/config.toml", config)
    names = {"server": "my_docs", "plugin": "crafts", "skill": "knitting"}
    preview = actions.preview(caller, [part(caller, "codex", *one) for one in names.items()], "off")

    decision = actions.apply(caller, preview, via="command")

    now = tomllib.loads(path.read_text("utf-8-sig"))
    assert now["mcp_servers"]["my-docs"]["enabled"] is False
    assert now["plugins"]["crafts@shop"] == {"enabled": False}
    assert now["skills"]["config"][-1] == {"name": "knitting", "enabled": False}
    assert len(preview.edits) == 1 and "all of them" in preview.warnings[0]
    assert SECRET not in preview.diff
    put(path, path.read_bytes().decode() + since)
    revert(caller, decision)
    if since:
        assert all(actions.available(caller, k, "codex", name, None) for k, name in names.items())
        assert since in path.read_text()
    else:
        assert path.read_bytes().decode() == config


@pytest.mark.parametrize(
    "settings",
    [
        "",
        "{ }",
        '\ufeff{\r\n\t"tools": {\r\n\t\t"exclude": [ ]\r\n\t}\r\n}',
        f'{{"env":{{"DB":"{SECRET}"}},"tools":{{"exclude":["{SECRET}"]}}}}',
        f'{{\n  /* {SECRET}\n */ "db": "{SECRET}" // was {SECRET}\n}}\n',
    ],
)
def test_a_linked_file_comes_back_exactly_and_its_secrets_stay_in_it(caller, home, settings):
    target = put(home / "dotfiles/gemini.json", settings)
    target.chmod(0o640)
    link = caller.cwd / ".gemini/settings.json"
    link.parent.mkdir()
    link.symlink_to(target)
    rows = [part(caller, "gemini", "tool", "web_fetch"), part(caller, "gemini", "skill", "knit")]
    preview = actions.preview(caller, rows, "off")

    decision = actions.apply(caller, preview, via="page")

    assert '"web_fetch"' in preview.diff and "web_fetch" in link.read_text()
    stored = "".join(file.read_text() for file in decisions.folder(caller).iterdir())
    assert SECRET not in preview.diff + stored + actions.revert_preview(caller, 1).diff
    revert(caller, decision)
    assert link.is_symlink() and target.read_bytes().decode() == settings
    assert target.stat().st_mode & 0o777 == 0o640


def test_a_file_that_changed_since_its_preview_is_not_overwritten(caller, project):
    rows = [part(caller, "gemini", "skill", "knit"), part(caller, "claude", "skill", "knit")]
    preview = actions.preview(caller, rows, "off")
    path = put(project / LOCAL, '{"model": "opus"}')

    with pytest.raises(Precondition, match="changed since the preview"):
        actions.apply(caller, preview, via="page")

    assert list(project.rglob("*.json")) == [path] and not decisions.load(caller)
    assert actions.preview(caller, rows, "off").id != preview.id


def test_a_revert_keeps_what_the_agent_has_added_since(caller, project):
    decision = apply(caller, part(caller, "claude", "tool", "Workflow"))
    put(project / LOCAL, {"permissions": {"allow": ["Bash(ls)"], "deny": ["Workflow"]}})

    revert(caller, decision)

    assert (project / LOCAL).read_text() == '{"permissions": {"allow": ["Bash(ls)"]}}'


def test_a_revert_leaves_a_setting_that_the_user_has_changed(caller, project):
    decision = apply(caller, part(caller, "claude", "skill", "knit"))
    put(project / LOCAL, {"skillOverrides": {"knit": "name-only"}})

    with pytest.raises(Precondition, match="set to something else"):
        revert(caller, decision)


@pytest.mark.parametrize("order", [1, -1])
def test_decisions_revert_in_any_order(caller, project, order):
    made = [apply(caller, part(caller, "claude", "tool", name)) for name in ("Workflow", "Monitor")]

    for decision in made[::order]:
        revert(caller, decision)

    assert not list(project.iterdir())
    with pytest.raises(Precondition, match="reverted already"):
        revert(caller, made[0])
    with pytest.raises(NotFound):
        actions.revert_preview(caller, 3)


def test_a_decision_cut_short_between_two_files_can_be_reverted(caller, project, monkeypatch):
    paths = [put(project / name, GUIDE) for name in ("AGENTS.md", "CLAUDE.md")]
    write = files.replace

    def dying(path, data):
        if path == paths[1]:
            raise KeyboardInterrupt
        write(path, data)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "replace", dying)
        apply(caller, section(paths[0], "Deploys"), section(paths[1], "Tests"), action="remove")

    (decision,) = decisions.load(caller)
    assert decision.state == "unfinished" and "Deploys" not in paths[0].read_text()
    revert(caller, decision)
    assert [path.read_text() for path in paths] == [GUIDE, GUIDE]


@pytest.mark.parametrize("guide", [GUIDE, "\ufeff" + GUIDE.replace("\n", "\r\n").rstrip()])
def test_sections_are_removed_and_put_back(caller, project, guide):
    path = put(project / "AGENTS.md", guide)

    decision = apply(caller, section(path, "Guide"), section(path, "Tests"), action="remove")

    assert path.read_text("utf-8-sig") == "## Deploys\n\nAsk first.\n\n"
    assert (decisions.folder(caller) / "1.undo").stat().st_mode & 0o077 == 0
    revert(caller, decision)
    assert path.read_bytes().decode() == guide


def test_a_section_finds_its_place_in_a_file_that_has_changed(caller, project):
    path = put(project / "AGENTS.md", GUIDE)
    decision = apply(caller, section(path, "Deploys"), action="remove")
    cut = path.read_text()

    for text, problem in ((cut + "## Deploys\nNew.\n", "another section"), ("# New\n", "gone")):
        put(path, text)
        with pytest.raises(Precondition, match=problem):
            revert(caller, decision)
    put(path, cut.replace("Be kind.", "Be very kind."))
    revert(caller, decision)

    assert path.read_text() == GUIDE.replace("Be kind.", "Be very kind.")


def test_a_shorter_text_takes_the_files_line_ends_and_is_undone_unless_edited(project):
    guide = GUIDE.replace("\n", "\r\n")

    text, cut = instruction_sections.cut(
        guide, instruction_sections.split(guide)[1], "## Deploys\nAsk."
    )

    assert text == guide.replace("\r\n\r\nAsk first.", "\r\nAsk.")
    assert cut.undo_amid_changes(text + "More.", project) == guide + "More."
    with pytest.raises(Precondition, match="edited since"):
        cut.undo_amid_changes(text.replace("Ask.", "Ask twice."), project)


def test_a_sections_diff_holds_no_token_and_no_escape(caller, project):
    token = "ghp_" + "a1B2c3" * 6
    path = put(project / "AGENTS.md", f"# Keys\n{token}\n\x1b[2J\n")

    diff = actions.preview(caller, [section(path, "Keys")], "remove").diff

    assert "-# Keys" in diff and token not in diff and "\x1b" not in diff


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ('{"permissions": ', "not valid JSON"),
        ('{"permissions": {"deny": "Web"}}', "permissions.deny must be a list"),
        ('{"permissions": null}', "permissions must be"),
    ],
)
def test_a_broken_file_is_named_and_left_alone(caller, project, settings, problem):
    put(project / LOCAL, settings)

    with pytest.raises(Precondition, match=f"settings.local.json.*{problem}"):
        apply(caller, part(caller, "claude", "tool", "Workflow"))


def test_an_action_must_suit_its_rows(caller, project):
    with pytest.raises(Usage, match="is a section"):
        apply(caller, section(project / "AGENTS.md", "Tests"))
    with pytest.raises(Usage, match="is for sections"):
        apply(caller, part(caller, "claude", "skill", "knit"), action="remove")


def test_a_dismissal_lasts_a_month(caller):
    decision = actions.dismiss(caller, [part(caller, "claude", "skill", "knit")], "command")

    def days_later(days):
        return Caller(caller.cwd, caller.env, 1, lambda: decision.at.timestamp() + days * 86400)

    assert decisions.standing(days_later(29)) == {"skill-knit"}
    assert not decisions.standing(days_later(31))
    revert(caller, decision)
    assert not decisions.standing(caller)
