import json
import os
import subprocess
import sys
from tempfile import TemporaryFile

import anyio
import pytest
from mcp import Client, MCPError, types
from mcp_types.version import (
    HANDSHAKE_PROTOCOL_VERSIONS,
    LATEST_HANDSHAKE_VERSION,
    LATEST_PROTOCOL_VERSION,
)

from jouet.base.caller import Caller
from jouet.cli.failures import TOOL_OF, classify
from jouet.mcp.server import build
from tests.support.repos import Repo
from tests.support.sandbox import BIN, run

MAX_DEFINITIONS = 3000  # Characters, which is under 1,000 tokens.
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def test_a_session_on_the_wire(repo, call):
    repo.write({"jouet.py": "raise SystemExit('the repository shadows jouet')"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    options = {"cwd": repo.path, "text": True, "start_new_session": True}
    with subprocess.Popen([BIN / "jouet", "mcp"], **options, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)

        def ask(method, **params):
            send(id=1, method=method, params=params)
            while (reply := json.loads(server.stdout.readline())).get("id") != 1:
                assert "error" in reply
            return reply["result"]

        ask("initialize", **HELLO)
        send(method="notifications/initialized")
        print("not JSON", file=server.stdin)
        tools = ask("tools/list")["tools"]
        missing = ask("tools/call", name="pickup")
        saved = ask("tools/call", name="handoff", arguments={"note": "Half done."})
        call("handoff")
        assert "Background processes" not in call("pickup")
        rest, _ = server.communicate(timeout=60)

    assert (server.returncode, rest) == (0, "")
    assert missing["isError"] and "`jouet handoff` writes one" in missing["content"][0]["text"]
    assert "Saved as" in saved["content"][0]["text"]
    assert len(json.dumps(tools, separators=(",", ":"))) < MAX_DEFINITIONS
    hints = {tool["name"]: tool.get("annotations", {}) for tool in tools}
    reading = {name for name in hints if hints[name].get("readOnlyHint")}
    assert reading == {"orient", "lookup", "find", "recall", "why", "pickup"}
    assert hints["wind_note"] == hints["context"] == {}
    assert set(TOOL_OF.values()) == hints.keys() - reading - {"feedback", "context"}


@pytest.mark.parametrize(
    ("tool", "arguments", "complaint"),
    [
        ("orient", {}, "`request`"),
        ("orient", {"request": 3}, "$.request"),
        ("find", {"symbol": "x" * 501}, "length <= 500"),
        ("handoff", {"push": True}, "`push`"),
        ("wind_note", {"id": "n1", "action": "apply"}, "$.action"),
    ],
)
def test_a_wrong_call_names_its_fault(call, tool, arguments, complaint):
    assert complaint in call(tool, fails=True, **arguments)


def test_an_unknown_tool_is_an_error_of_the_protocol(home):
    async def ask():
        async with Client(build(Caller(home, os.environ, os.getpid()), classify)) as client:
            with pytest.raises(MCPError, match="choose from orient") as refused:
                await client.call_tool("share")
        return refused.value.code

    assert anyio.run(ask) == types.INVALID_PARAMS


def test_each_call_reads_the_settings_afresh(call, home):
    config = home / ".config/jouet/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text("[broken")
    assert str(config) in call("work_next", fails=True)

    config.unlink()

    assert call("work_next", kind=None) == "Nothing waits for a model."


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_outside_a_repository_the_clients_roots_are_used(home, repo, mode):
    worktree = repo.add_worktree("feature", at="with space").path

    async def roots(_):
        return types.ListRootsResult(
            roots=[types.Root(uri=p.as_uri()) for p in (home.parent, worktree)]
        )

    async def hand_off(**options):
        server = build(Caller(home, os.environ, os.getpid()), classify)
        async with Client(server, mode=mode, **options) as client:
            return (await client.call_tool("handoff")).content[0].text

    assert "git repository" in anyio.run(hand_off)
    assert "/worktrees/with" in anyio.run(lambda: hand_off(list_roots_callback=roots))

    run("git", "init", cwd=home)  # As some users keep their dotfiles.

    assert "/worktrees/with" in anyio.run(lambda: hand_off(list_roots_callback=roots))


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_each_call_runs_in_the_clients_current_root(home, repo, mode):
    worktree = repo.add_worktree("feature", at="repo/.claude/worktrees/feature").path
    other = Repo.init(home / "other").path
    now = []

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=path.as_uri()) for path in now])

    async def hand_off_in(started, *moves):
        server = build(Caller(started, os.environ, os.getpid()), classify)
        async with Client(server, mode=mode, list_roots_callback=roots) as client:
            saved = []
            for now[:] in moves:
                saved.append((await client.call_tool("handoff")).content[0].text)
        return ["worktrees/feature" in text for text in saved]

    moves = [repo.path], [worktree, repo.path], [other, worktree], [repo.path]
    assert anyio.run(hand_off_in, repo.path, *moves) == [False, True, True, False]
    assert anyio.run(hand_off_in, worktree, [repo.path], [home.parent]) == [False, True]


def opening(version):
    """What a client of that version sends until it has the tools."""
    if version in HANDSHAKE_PROTOCOL_VERSIONS:
        hello = {"id": 1, "method": "initialize", "params": HELLO | {"protocolVersion": version}}
        return [hello, {"method": "notifications/initialized"}, {"id": 2, "method": "tools/list"}]
    meta = {"protocolVersion": version, "clientCapabilities": {}}
    params = {"_meta": {f"io.modelcontextprotocol/{key}": meta[key] for key in meta}}
    methods = enumerate(("server/discover", "tools/list"), 1)
    return [{"id": id, "method": method, "params": params} for id, method in methods]


def results_and_imports(repo, messages):
    argv = [sys.executable, "-X", "importtime", "-m", "jouet", "mcp"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with TemporaryFile("w+") as imports:
        with subprocess.Popen(argv, cwd=repo.path, text=True, stderr=imports, **pipes) as server:
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
            results = [json.loads(server.stdout.readline())["result"] for _ in range(2)]
        imports.seek(0)
        return results, imports.read()


@pytest.mark.parametrize("version", [LATEST_HANDSHAKE_VERSION, LATEST_PROTOCOL_VERSION])
def test_the_tools_are_listed_as_the_sdk_would_but_before_it_is_loaded(repo, version):
    loads_the_sdk = {"method": "notifications/roots/list_changed"}

    early, imports = results_and_imports(repo, opening(version))
    late, more_imports = results_and_imports(repo, [loads_the_sdk, *opening(version)])

    assert "pydantic" in more_imports and "pydantic" not in imports and "typer" not in imports
    assert early == late
