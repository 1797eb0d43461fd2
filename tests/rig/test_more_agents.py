"""One session of each further agent that runs without a sign-in."""

import json
import os

from jouet import agents
from jouet.sessions import catalog, reading
from tests.rig.test_guardrails import FORCED_PUSH, remote  # noqa: F401  (a fixture)
from tests.setup.homes import save
from tests.support.notes import add_note, caller_in, sample_project

PROMPT = "Where is the tax rate of a country looked up? See tax_rate."
LINE = "        return round_cents(net * (1 + tax_rate(self.country)))"


def test_a_session_is_primed_guarded_and_recorded(other_agent, repo, remote, jouet):  # noqa: F811
    agent, theirs = other_agent, remote.git("rev-parse", "main")
    sample_project(repo)
    rule = add_note(repo)
    title, body = "Where the tax rate of a country is looked up", "Rates are fractions."
    add_note(repo, title, body, ["shop/tax.py:tax_rate"], "map")
    jouet("handoff", "--no-pr", "--note", "Refunds are next.", env={"CODEX_SESSION_ID": "earlier"})
    if mark := agents.get(agent.name).first_start_mark:
        save(agents.get(agent.name).folder(os.environ) / mark, "")
    jouet("setup", agent.name, "--yes")

    agent.prompt = PROMPT
    played = agent.play(
        FORCED_PUSH,
        f"sh -c 'echo ${' $'.join(agents.session_variables())}; exit 3'",
        {"read": "shop/cart.py"},
        {"edit": "shop/cart.py", "old": LINE, "new": "        return net"},
        {"mcp": "jouet", "tool": "lookup", "input": {"query": "tax rate"}},
        {"say": "All done."},
    )

    last = str(max(played.requests, key=lambda request: len(request["messages"])))
    assert last.count("jouet is installed") == 1
    assert "Refunds are next." in last
    assert "jouet denied this" in played.results[0]
    assert remote.git("rev-parse", "main") == theirs
    assert body in next(str(request) for request in played.requests if request.get("tools"))
    assert "return net\n" in (repo / "shop/cart.py").read_text()
    assert rule.body in last
    assert title in played.results[4]
    doctor = jouet("doctor", "--json", code=None).json
    assert not {"faults", "problems"} & doctor.keys()

    journal = (agent.home / ".local/state/jouet/ledger").iterdir()
    entries = [json.loads(line) for path in journal for line in path.read_text().splitlines()]
    assert [entry.get("exit_code") for entry in entries if entry["kind"] == "result"] == [3]

    (listed,) = catalog.find(caller_in(repo), project=repo.path)
    assert {entry["session"] for entry in entries} == {listed.header.id}
    assert listed.header.id in played.results[1] or agent.name == "cline"
    session = reading.read(listed.path)
    assert session.header.harness == agent.name
    assert [prompt.text.strip('"') for prompt in session.prompts] == [PROMPT]
    push, failure, read, edit, _ = session.uses
    assert (push.call.command, push.result.ending) == (FORCED_PUSH, "denied")
    assert (failure.result.ending, failure.result.exit_code) == ("failed", 3)
    assert (read.call.tool, edit.call.tool, edit.result.ending) == ("read", "edit", "ok")
    assert read.call.paths == edit.call.paths == (str(repo / "shop/cart.py"),)
    assert sum(request.tokens.output for request in session.requests) == 6 * 10

    (turn,) = jouet("undo", "--list", "--json").json["turns"]
    assert (turn["agent"], len(turn["files"])) == (agent.name, 1) and "unfinished" not in turn
