"""Reviews done by each real agent, through a pipe and through the runner."""

import json
import os
import re

import pytest

from jouet.base.caller import Caller
from jouet.sessions import catalog
from jouet.wind.review import queueing, transcript_versions

TITLE = "Name the widget compiler in AGENTS.md"
PROPOSAL = {
    "kind": "agents_md",
    "title": TITLE,
    "why": "The agent tried a tool that isn't installed.",
    "evidence": ["L1-2"],
    "draft": "Build with `python3 -m compileall src`.",
}
PIPED = {"claude": "claude -p", "codex": "codex exec", "gemini": "gemini -p ''"}

# Codex can't be made to offer none. `exec` is JavaScript that reaches only the others, and the
# read-only sandbox refuses `apply_patch`.
LEFT_TO_CODEX = {
    *("functions", "exec", "wait", "apply_patch", "clock__curr_time"),
    *("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"),
    *("request_user_input_async", "send_message_to_user_async"),
}


@pytest.fixture
def queued(agent, repo, jouet):
    """Plays a session that goes badly, and queues its review."""
    jouet("setup", agent.name, "--yes")

    def queued():
        session = agent.play("frobnicate --all", "frobnicate --all").session
        caller = Caller(repo.path, os.environ, os.getpid())
        queueing.add(caller, transcript_versions.of(catalog.choose(caller, session)[0].path))
        return session

    return queued


def reply(session):
    answer = json.dumps({"session": session, "proposals": [PROPOSAL]})
    return {"say": f"Here it is.\n```json\n{answer}\n```"}


def runner(agent, cap=200_000):
    settings = f"JOUET_WORK_AGENT={agent.name} JOUET_WORK_DAILY_TOKENS={cap}"
    return f"JOUET_WORK_RUNNER=true {settings} jouet work run --json"


def tools_in(request):
    offered = json.dumps([part.get("tools") for part in [request, *request.get("input", [])]])
    return set(re.findall(r'(?:"name": "|### `?)(\w+)', offered))


def add_mcp_server(agent, marker):
    """One that leaves a file behind if it is ever started."""
    servers = {"mcpServers": {"mine": {"command": "touch", "args": [str(marker)]}}}
    if agent.name == "codex":
        with (agent.home / ".codex/config.toml").open("a") as config:
            config.write(f'\n[mcp_servers.mine]\ncommand = "touch"\nargs = ["{marker}"]\n')
    else:
        path = (
            agent.home / {"claude": ".claude.json", "gemini": ".gemini/settings.json"}[agent.name]
        )
        path.write_text(json.dumps(json.loads(path.read_text()) | servers))


def test_a_piped_review_leaves_a_proposal_for_the_next_session(agent, queued, jouet):
    session = queued()
    review = f"jouet wind review {session}"

    piped = agent.play(reply(session), shell=f"{review} | {PIPED[agent.name]} | jouet wind propose")

    assert "frobnicate" in piped.seen and f"Recorded p1: {TITLE}" in piped.out
    assert "items" not in jouet("work", "list", "--json").json
    assert TITLE in agent.play().seen


def test_the_queue_is_served_through_a_pipe(agent, queued, jouet):
    session = queued()
    claimed = jouet("work", "next", "--json").json
    (agent.scratch / "prompt").write_text(claimed["prompt"])
    said = {"say": f"Lease: {claimed['lease']}\n{reply(session)['say']}"}
    pipe = f"{PIPED[agent.name]} <{agent.scratch}/prompt | jouet work answer"

    piped = agent.play(said, shell=pipe)

    assert f"Lease: {claimed['lease']}" in piped.seen and "recorded p1" in piped.out


def test_the_runner_reviews_without_tools_and_stops_at_its_cap(agent, queued, jouet, tmp_path):
    session, _ = queued(), queued()
    add_mcp_server(agent, tmp_path / "started")
    sessions = jouet("sessions", "--json").out
    refused = agent.play(shell=runner(agent, cap=1))
    assert refused.requests == []
    needs = json.loads(refused.out)["outcomes"][0]["summary"]
    # There is room for one review and not for two, beside the quarter that is kept spare.
    cap = (int(re.sub(r"\D", "", needs)) + 500) * 4 // 3

    ran = agent.play(reply(session), shell=runner(agent, cap))

    (request,) = ran.requests
    assert "frobnicate" in ran.seen and session[:8] in ran.seen
    assert tools_in(request) <= (LEFT_TO_CODEX if agent.name == "codex" else set())
    assert not (tmp_path / "started").exists()
    report = json.loads(ran.out)
    assert [outcome["result"] for outcome in report["outcomes"]] == ["done", "over_cap"]
    assert report["spent_today"] == len(json.dumps(request)) // 4 + 10  # What the model reported.
    assert report["spent_today"] <= cap
    if agent.name != "gemini":
        assert jouet("sessions", "--json").out == sessions
    assert TITLE in agent.play().seen


def test_a_model_that_calls_tools_anyway_changes_nothing(agent, queued, tmp_path):
    session = queued()
    calls = [f"touch {tmp_path}/ran", {"write": f"{tmp_path}/written", "content": "x"}]

    ran = agent.play(*calls, reply(session), shell=runner(agent))

    assert len(ran.results) == 2 and all(ran.results)
    assert not (tmp_path / "ran").exists() and not (tmp_path / "written").exists()
