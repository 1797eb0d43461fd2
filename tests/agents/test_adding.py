"""An agent that speaks a known hook format is one file of data, and no other module names one."""

import ast
import json
import os
import re
import shutil
import sys

import pytest

from jouet import agents
from jouet.base.caller import Caller
from jouet.setup.agent_problems import Checkup
from tests.support.hooks import NO_WORKER
from tests.support.sandbox import PROJECT, run

FIFTH = {
    "title": "Fifth",
    "program": "fifth",
    "folder_name": ".fifth-agent",
    "servers_file": "mcp.json",
    "session_variables": ["FIFTH_SESSION"],
    "tools": {"Execute": "shell"},
    "hooks": [
        {"event": "Begin", "kind": "session-start", "timeout": 10},
        {"event": "BeforeCall", "kind": "pre-tool", "timeout": 30},
    ],
}


@pytest.mark.parametrize(
    ("hook_format", "denial"),
    [("common", '"permissionDecision": "deny"'), ("cursor", '"permission": "deny"')],
)
def test_an_agent_of_data_alone_is_set_up_and_guarded(repo, home, tmp_path, hook_format, denial):
    source = tmp_path / "source"
    for folder in ("jouet", "hooks"):
        shutil.copytree(PROJECT / folder, source / folder)
    (source / "hooks/fifth").mkdir()
    (source / "hooks/fifth/agent.json").write_text(json.dumps(FIFTH | {"hook_format": hook_format}))
    env = NO_WORKER | {"PYTHONPATH": str(source), "FIFTH_SESSION": "fifth-1"}
    push = json.dumps({"tool_name": "Execute", "tool_input": {"command": "git push --force"}})

    def jouet(*args, **options):
        return run(sys.executable, "-m", "jouet", *args, cwd=repo, env=env, **options).out

    jouet("setup", "fifth", "--yes")

    hooks = json.loads((home / ".fifth-agent/settings.json").read_text())["hooks"]
    assert "hook fifth pre-tool" in hooks["BeforeCall"][0]["hooks"][0]["command"]
    assert "jouet" in json.loads((home / ".fifth-agent/mcp.json").read_text())["mcpServers"]
    assert denial in jouet("hook", "fifth", "BeforeCall", stdin=push)
    assert "fifth-1" in jouet("handoff", "--no-pr", "--json")
    listed = json.loads(jouet("doctor", "--json"))["agents"]
    assert [one["name"] for one in listed if one.get("installed")] == ["fifth"]

    jouet("setup", "fifth", "--uninstall", "--yes")

    assert not (home / ".fifth-agent").exists()


def particulars():
    """A pattern for each agent's folders, files and variables. Many agents share AGENTS.md."""
    found = set()
    for agent in agents.every():
        files = agent.instructions, agent.private_instructions, agent.private_hooks_file
        names = {*files, agent.shared_servers_file, agent.folder_name} - {None, "AGENTS.md"}
        found |= {rf"(?<!\w){re.escape(name)}\b" for name in {*names, *agent.session_variables}}
        found.add(rf"\b{agent.name.upper()}_[A-Z]")
    return re.compile("|".join(found))


def strings_in_code(path):
    nodes = list(ast.walk(ast.parse(path.read_text())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant))
    return [node for node in constants if isinstance(node.value, str) and node not in docstrings]


def test_no_module_outside_agents_names_an_agents_files_or_variables():
    pattern, own = particulars(), PROJECT / "jouet/agents"
    named = {
        path
        for package in ("jouet", "gitstate")
        for path in (PROJECT / package).rglob("*.py")
        if pattern.search(path.read_text())
        if any(pattern.search(string.value) for string in strings_in_code(path))
    }

    assert own / "claude/settings.py" in named  # So the search does find such names.
    assert [path for path in named if not path.is_relative_to(own)] == []


def test_an_agent_without_hooks_is_not_said_to_lack_them(repo):
    settings = agents.Agent("plain", FIFTH | {"hooks": []}).settings(os.environ)
    settings.folder.mkdir()

    assert list(Checkup(Caller(repo.path, os.environ, 0), settings).problems()) == []


def test_a_misspelt_field_is_named():
    with pytest.raises(ValueError, match="unknown field: hook_file"):
        agents.Agent("fifth", FIFTH | {"hook_file": "hooks.json"})
