"""A note's whole life in each real agent: distilled, served, stale, verified, and synced."""

import json
import re

import pytest

from jouet.llm.queue import Queue
from tests.support.notes import caller_in, sample_project
from tests.support.repos import Repo

ASK = {"prompt": "Where is the tax rate of a country looked up? See tax_rate in shop/tax.py."}
THEN = "An unknown country pays no tax at all."
NOW = "An unknown country pays a quarter."
NOTE = {
    "kind": "map",
    "title": "Where the tax rate of a country is looked up",
    "answers": ["Where is the tax rate looked up?"],
    "body": f"shop/tax.py:tax_rate looks it up. {THEN}",
    "deps": ["shop/tax.py:tax_rate"],
}
REPLIES = {
    "distill": {"notes": [NOTE], "assessments": []},
    "verify": {
        "claims": [{"claim": THEN, "code": "the default is 0.25", "holds": False}],
        "verdict": "update",
        "reason": "The default has changed.",
        "body": f"shop/tax.py:tax_rate looks it up. {NOW}",
    },
}
CUES = {"distill": "Below is a condensed trace", "verify": "Then give one verdict"}
IDLE = "! grep -qs 'jouet.background.runne[r]' /proc/[0-9]*/cmdline"


def through_the_runner(agent, kind, *steps):
    """One session, whose hooks queue the work and have the same CLI do it."""
    reply = {"cue": CUES[kind], "say": json.dumps(REPLIES[kind])}
    env = {"JOUET_LEARN": "1", "JOUET_WORK_AGENT": agent.name}
    played = agent.play(*steps, reply, env=env, until=IDLE)
    assert CUES[kind] in played.seen


def over_mcp(agent, kind, *steps):
    """One session whose hooks only queue the work, and two for the calls of a subagent."""
    assert CUES[kind] not in agent.play(*steps, env={"JOUET_LEARN": "1"}, until=IDLE).seen

    claimed = agent.play(call("work_next", kind=kind)).results[0]
    lease = re.search(r"Lease: ([0-9a-f]+)", claimed)[1]
    answered = agent.play(call("work_answer", reply=json.dumps(REPLIES[kind]), lease=lease))
    assert CUES[kind] in claimed and "is done" in answered.results[0]


def call(tool, **arguments):
    return {"mcp": "jouet", "tool": tool, "input": arguments}


def hours_pass(repo):
    for stamp in (repo.git_dir / "jouet").glob("*.turn"):
        stamp.unlink()


@pytest.mark.parametrize("serve", [through_the_runner, over_mcp])
def test_a_note_writes_and_corrects_itself(agent, repo, jouet, tmp_path, serve):
    sample_project(repo)
    jouet(
        "setup", agent.name, "--yes", "--runner" if serve is through_the_runner else "--no-runner"
    )

    work = ({"read": "shop/tax.py"}, {"write": "NEWS", "content": "Tax is documented.\n"})
    serve(agent, "distill", *work, {"say": "tax_rate looks it up."})
    told = agent.play(ASK, env={"JOUET_LEARN": "1", "JOUET_WORK_RUNNER": "0"}, until=IDLE)
    assert THEN in told.seen and "code notes: 1 added" not in told.seen
    assert not (repo.git_dir / "jouet/notes-tally").exists()
    if agent.name == "claude":  # The others show it only in their interactive screens.
        assert "code notes: 1 added" in told.out

    tax = repo / "shop/tax.py"
    repo.commit({"shop/tax.py": tax.read_text().replace("(country, 0)", "(country, 0.25)")})
    assert THEN not in agent.play(ASK).seen

    for item in jouet("work", "list", "--json").json.get("items", []):
        Queue(caller_in(repo)).remove(item["id"])  # The script has replies for two items only.
    hours_pass(repo)
    serve(agent, "verify")
    assert NOW in agent.play(ASK).seen

    origin, clone = tmp_path / "origin.git", Repo(tmp_path / "clone")
    repo.git("clone", "--bare", repo.path, origin)
    repo.git("remote", "add", "origin", origin)
    repo.git("clone", origin, clone.path)
    for each in (repo, clone):
        jouet("sync", "enable", "--remote", "origin", cwd=each)
        jouet("sync", cwd=each)
    assert NOW in agent.play(ASK, cwd=clone.path).seen
    assert "faults" not in jouet("doctor", "--json", code=None).json
