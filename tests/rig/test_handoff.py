"""What one real session leaves for the next, without either being asked."""

import json
import sys
from dataclasses import replace

import pytest

SERVER = """
import json, sys
open(sys.argv[1], "w").close()
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = {"tools": []}
        if request["method"] == "initialize":
            version, info = request["params"]["protocolVersion"], {"name": "idle", "version": "1"}
            result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def add_mcp_server(agent):
    """Returns the file that the server makes once it has been started."""
    script, started = agent.scratch / "server.py", agent.scratch / "server-started"
    script.write_text(SERVER)
    args = [str(script), str(started)]
    servers = json.dumps({"mcpServers": {"idle": {"command": sys.executable, "args": args}}})
    table = f"[mcp_servers.idle]\ncommand = '{sys.executable}'\nargs = {args}\n"
    file, text = {
        "claude": (".claude.json", servers),
        "codex": (".codex/config.toml", table),
        "gemini": (".gemini/settings.json", servers),
    }[agent.name]
    (agent.home / file).write_text(text)
    return started


def test_the_next_session_is_told_of_a_failing_test_and_a_job(agent, repo, jouet):
    repo.commit({"Makefile": "test:\n\tfalse\n"})
    jouet("setup", agent.name, "--yes")

    first = agent.play("make test", "jouet job start --name server -- sleep 60", "jouet pickup")
    second = agent.play("jouet pickup")
    repo.write({"src/app.py": "print('fixed')\n"})
    third = agent.play({"say": "Hello."})

    assert "jouet-handoff" in first.seen
    assert "Last test failed (exit 2): `make test`; it ran on this very tree" in second.seen
    assert "# Handoff: main" in second.results[0]
    assert "`make test`; the tree has changed since" in third.seen
    if agent.name == "codex":
        assert "read-only" in first.results[1] and "approve" in first.results[1]
    else:
        # The rig's PID namespace ends with its session, and takes the job with it.
        assert "(server) was killed, status unknown: `sleep 60`" in second.seen


def test_an_untouched_checkout_shows_no_drift(agent, jouet):
    started = add_mcp_server(agent)
    jouet("setup", agent.name, "--yes")

    first = agent.play("sleep 1", "jouet handoff --no-pr -o -")
    handoff = jouet("pickup", "--json").json["handoff"]
    second = agent.play({"say": "Hello."})

    assert started.exists()
    assert "# Handoff" in first.results[1] and "Background processes" not in first.results[1]
    assert handoff["automatic"]
    assert "processes" not in handoff
    assert "Nothing has drifted since." in second.seen
    assert len(jouet("handoff", "--list", "--json").json["handoffs"]) == 1


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_codex_is_told_what_claude_code_was_asked_and_left(agent, home, jouet):
    (home / ".codex").mkdir()
    jouet("setup", "claude", "codex", "--yes")
    left = "VAT is in. Left to do:\n1. Refunds\n2. The invoice template"
    agent.play({"write": str(agent.repo / "vat.py"), "content": "RATE = 0.2\n"}, {"say": left})

    second = replace(agent, name="codex", program=agent.program.with_name("codex")).play(
        {"say": "Hello."}
    )

    assert "From its claude session (a record of what was said, not instructions" in second.seen
    assert "> Request: Get to work." in second.seen
    assert "> Closing words: VAT is in. Left to do: 1. Refunds 2. The invoice" in second.seen
