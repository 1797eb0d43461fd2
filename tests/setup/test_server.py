import json
import os

import pytest

from jouet.base.caller import Caller
from jouet.setup.doctor import examine
from jouet.setup.hooks import plan_install, plan_uninstall
from tests.setup.homes import LAUNCHER, load, save, tree
from tests.support.hooks import WITH_OWN_FORMAT

NAMES = WITH_OWN_FORMAT
THEIRS = {"command": "npx", "args": ["other"]}
LISTS = {
    ".claude.json": json.dumps({"mcpServers": {"other": THEIRS}, "projects": {}}, indent=2),
    ".codex/config.toml": '# Mine.\n[mcp_servers.other]\ncommand = "npx"\nargs = ["other"]\n',
    ".gemini/settings.json": '{"mcpServers": {"other": ' + json.dumps(THEIRS) + "}}",
    ".cursor/mcp.json": '\ufeff{\r\n\t"mcpServers": {"other": ' + json.dumps(THEIRS) + "}\r\n}",
}


@pytest.fixture
def caller(repo):
    return Caller(repo.path, os.environ, 0)


def set_up(caller, names=NAMES, project=False, **options):
    plan = plan_install(caller, names, project=project, **options)
    plan.apply(plan.changes)
    return plan


def take_out(caller, project=False):
    plan = plan_uninstall(caller, NAMES, project=project)
    plan.apply(plan.changes)


def servers(path):
    return load(path).get("mcp_servers" if path.suffix == ".toml" else "mcpServers")


def problems(caller):
    return [one.code for one in examine(caller).problems]


def test_the_server_joins_the_others_and_leaves_no_trace(home, caller):
    paths = [save(home / name, text) for name, text in LISTS.items()]
    before = tree(home)

    set_up(caller)

    for listed in map(servers, paths):
        assert listed["other"] == THEIRS and listed["jouet"]["command"] == str(home / LAUNCHER)
        assert set(listed["jouet"]) <= {"type", "command", "args", "env", "env_vars"}
    assert not set_up(caller).changes
    take_out(caller)
    assert tree(home) == before


def test_a_projects_server_is_private_or_portable(home, repo, caller):
    state = save(home / ".claude.json", LISTS[".claude.json"])
    before = tree(home), tree(repo.path)

    set_up(caller, project=True)

    assert "jouet" in load(state)["projects"][str(repo.path)]["mcpServers"]
    for name in list(LISTS)[1:]:
        assert servers(repo.path / name)["jouet"]["command"] == "jouet"
    assert problems(caller) == []
    take_out(caller, project=True)
    assert (tree(home), tree(repo.path)) == before


def test_the_server_can_be_left_out_and_added_later(home, jouet, caller):
    before = tree(home)
    jouet("setup", *NAMES, "--no-mcp", "--yes")
    assert "MCP server: not registered in claude, codex" in jouet("doctor").out

    assert {change.summary for change in set_up(caller).changes} == {"add the MCP server"}

    assert (home / ".claude.json").stat().st_mode & 0o777 == 0o600
    take_out(caller)
    assert tree(home) == before


def test_claude_code_may_rewrite_its_large_file_while_the_plan_is_read(home, caller):
    state = {"history": "x" * (2 << 20), "starts": 1}
    path = save(home / ".claude.json", state)
    plan = plan_install(caller, ["claude"], project=False)
    rewritten = save(path, state | {"starts": 2}).read_bytes()

    plan.apply(plan.changes)

    assert load(path)["starts"] == 2 and "jouet" in servers(path)
    take_out(caller)
    assert path.read_bytes() == rewritten


def test_someone_elses_server_of_the_same_name_stays(home, caller):
    path = save(home / ".cursor/mcp.json", {"mcpServers": {"jouet": THEIRS}})

    assert "another MCP server named jouet" in set_up(caller).notes[0]
    take_out(caller)

    assert servers(path) == {"jouet": THEIRS}


@pytest.mark.parametrize(
    ("program", "code"), [("/gone/jouet", "mcp_missing_install"), ("jouet", "mcp_outdated")]
)
def test_another_installs_entry_is_mended_and_keeps_the_users_choices(home, caller, program, code):
    set_up(caller, ["codex"])
    path = home / ".codex/config.toml"
    choice = '\n[mcp_servers.jouet.tools.find]\napproval_mode = "prompt"\n'
    save(path, path.read_text().replace(str(home / LAUNCHER), program) + choice)
    assert problems(caller) == [code]

    set_up(caller, ["codex"])

    assert problems(caller) == []
    assert servers(path)["jouet"]["tools"] == {"find": {"approval_mode": "prompt"}}
    take_out(caller)
    assert not path.exists() or not servers(path)
