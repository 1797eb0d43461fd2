"""The real Claude Code and Codex behind the proxy, and what compression gives their models."""

import re
import shlex
import sys

import pytest

pytestmark = pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)

# These lines run in the rig's own namespace of processes.
PROXY = "$(cat $HOME/.local/state/jouet/proxy/process.lock)"
KILL = f"kill -9 {PROXY}"


def test_the_prefix_holds_between_clearings_and_across_a_kill(agent, jouet):
    jouet("setup", agent.name, "--yes", "--no-mcp")
    reads = [f"seq {n}00000 {n}01200" for n in range(10, 40)]

    played = agent.play(*reads[:27], {"prompt": "Go on.", "before": KILL}, *reads[27:], proxy=True)

    assert all("01200" in result for result in played.results)
    uses = played.result["cache"]
    shrank = [at for at in range(1, len(uses)) if uses[at]["input"] < uses[at - 1]["input"]]
    assert len(shrank) == 1 and shrank[0] < 27
    assert [at for at in range(1, len(uses)) if not uses[at]["extends"]] == shrank
    (total,) = jouet("proxy", "status", "--json").json["usage"]
    assert total["clearings"] == 1 and total["cleared"] > 50_000
    assert total["input"] == sum(use["input"] for use in uses)
    assert "faults" not in jouet("doctor", "--json", code=None).json


def test_errors_a_cancelled_stream_and_a_kill_in_mid_turn(agent, repo, jouet):
    jouet("setup", agent.name, "--yes", "--no-mcp")
    cancel = "kill -INT $(pgrep -P 1 -f 'Wait for m[e]')"
    kill_soon = f"(until [ -e started ]; do sleep 0.1; done; {KILL}; touch killed) &"

    played = agent.play(
        {"status": 500},
        "echo after an error",
        {"prompt": "Fail.", "may_fail": True},
        {"status": 402 if agent.name == "claude" else 400},  # One that it doesn't retry.
        {"prompt": "Wait for me.", "may_fail": True},
        {"stall": cancel},
        {"prompt": "Go on.", "before": kill_soon},
        "touch started; until [ -e killed ]; do sleep 0.1; done; echo survived",
        "echo after a kill",
        proxy=True,
    )

    for result, text in zip(played.results, ("error", "survived", "a kill"), strict=True):
        assert text in result
    assert "a scripted fault" in played.out and played.result["hang_ups"] == 1
    assert jouet("proxy", "status", "--json").json["on"]


def test_a_prompt_is_not_sent_to_a_port_in_other_hands(agent, repo, jouet):
    jouet("setup", agent.name, "--yes", "--no-mcp")
    listen = (
        "import json, os, pathlib, socket, time\n"
        "state = pathlib.Path.home() / '.local/state/jouet/proxy/state.json'\n"
        "time.sleep(0.5)\n"
        "server = socket.create_server(('127.0.0.1', json.loads(state.read_text())['port']))\n"
        "if os.fork() == 0:\n"
        "    while True:\n"
        "        with open('received', 'ab') as file:\n"
        "            file.write(server.accept()[0].recv(200))\n"
    )
    take_port = f"{KILL}; {shlex.join([sys.executable, '-c', listen])}"

    played = agent.play({"prompt": "A secret.", "before": take_port, "may_fail": True}, proxy=True)

    # Codex tries to open a WebSocket as it starts, before it runs any hook.
    asked = re.findall(rb"([A-Z]+) /\w+/\S+(/\w+) HTTP", (repo / "received").read_bytes())
    assert set(asked) <= ({(b"GET", b"/responses")} if agent.name == "codex" else set())
    assert "A secret." not in played.seen
    assert "can't have its port" in jouet("proxy", "status", "--json").json["stood_down"]


def test_the_agent_keeps_its_tool_search_and_can_read_a_file_again(agent, jouet):
    if agent.name != "claude":
        pytest.skip("only Claude Code changes its tools behind another address")
    jouet("setup", agent.name, "--yes")

    played = agent.play({"read": "src/app.py"}, {"read": "src/app.py"}, proxy=True)

    assert "ToolSearch" in [tool["name"] for tool in played.requests[-1]["tools"]]
    assert ["print(1)" in result for result in played.results] == [True, True], played.results


def test_the_model_gets_a_shorter_output_and_the_way_to_all_of_it(agent, repo, jouet):
    cases = (
        "import pytest\n@pytest.mark.parametrize('n', range(99))\ndef test_n(n): assert n != 7\n"
    )
    repo.write({"test_many.py": cases})
    jouet("setup", agent.name, "--yes", "--no-mcp")
    jouet("settings", "set", "compress.build_test_lint", "medium")

    failed, passed = agent.play("jouet test -- pytest -v", "pytest -v -k 'not 7'").results

    assert "test_n[7]" in failed and "test_n[50]" not in failed and "jouet full-output" in failed
    assert "80 passed" in passed
    assert ("test_n[50]" in passed) is (agent.name == "codex")  # Its hooks can't replace a result.
