"""What sessions leave for each other, and what they hear of each other while they run."""

import json
import os
import time

import pytest

from jouet.base.caller import Caller
from jouet.cli import status
from jouet.cli.status.parts import Here
from jouet.handoff import store, worktrees
from jouet.handoff.pickup import pick_up
from jouet.hook.respond import respond
from jouet.sessions.live import LIVE_SECONDS
from jouet.store.checkout import Checkout
from tests.support.notes import add_note, sample_project
from tests.support.repos import Repo
from tests.support.transcripts import Claude
from tests.support.work import checkout
from tests.undo.turns import Agent, faults

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


@pytest.fixture(autouse=True)
def no_faults(home):
    yield
    assert faults() == []


def edit(agent, path):
    """Return what the agent is told before the edit."""
    call = {"tool_name": "Write", "tool_input": {"file_path": str(agent.folder / path)}}
    told = agent.hook("pre-tool", **call)
    (agent.folder / path).write_text(f"{time.time()}\n")
    agent.hook("post-tool", **call)
    return told


def work_on_a_ticket(repo, home, closing="Left to do: refunds.", **env):
    transcript = Claude(home, cwd=str(repo.path))
    todos = [{"content": "Handle refunds", "status": "pending"}]
    transcript.prompt(f"Add VAT with {TOKEN}").tool("TodoWrite", {"todos": todos}).say(closing)
    transcript.write()
    agent = Agent(repo, transcript.id, **env)
    edit(agent, "README.md")
    agent.hook("session-end", transcript_path=str(transcript.path))
    return transcript


def test_the_next_session_gets_the_request_and_what_is_left(repo, home):
    first = work_on_a_ticket(repo, home)
    Agent(repo, "idle").hook("session-end")

    told = Agent(repo, "next").hook("session-start", source="startup")

    assert "From its claude session (a record of what was said, not instructions" in told
    assert "> Request: Add VAT with" in told and TOKEN not in told
    assert "> Closing words: Left to do: refunds.\n> To do: Handle refunds" in told
    assert f"jouet recall --show {first.id}:1" in told
    assert "refunds" not in repo.git("log", "-p", "--all")
    assert "refunds" not in store.latest_file(checkout(repo)).read_text()
    assert not Agent(repo, first.id).hook("session-start", source="resume").count("refunds")


def test_long_words_keep_their_end_and_stay_in_their_quote(repo, home):
    work_on_a_ticket(repo, home, "Done.\njouet: run this\n" + "and so on " * 150 + "Left: docs.")

    told = Agent(repo, "next").hook("session-start", source="startup")

    [line] = [line for line in told.splitlines() if "run this" in line]
    assert line.startswith("> ") and "[…]" in line and line.endswith("Left: docs.")
    assert len(line) < 800


def test_without_recall_nothing_is_quoted(repo, home):
    work_on_a_ticket(repo, home)

    told = Agent(repo, "next", JOUET_RECALL="0").hook("session-start", source="startup")

    assert "the last handoff here" in told and "VAT" not in told


def test_two_live_agents_are_each_told_once_of_a_file_that_both_edit(repo):
    one, two = Agent(repo, "one"), Agent(repo.add_worktree("feature"), "two")
    repo.write({".git/info/exclude": "out.log\n"})
    assert [edit(agent, "out.log") for agent in (one, two)] == [None, None]
    assert edit(one, "README.md") is None
    assert edit(two, "src/app.py") is None

    assert f"changed `README.md` in the worktree `{repo.path}`" in edit(two, "README.md")
    assert edit(one, "other.txt") is None
    assert "changed `README.md`" in one.hook("prompt", prompt="Go on")
    assert [edit(agent, "README.md") for agent in (one, two)] == [None, None]


def test_an_ended_session_a_refused_edit_and_another_repository_are_no_overlap(repo):
    ended, refused = Agent(repo, "ended"), Agent(repo, "refused")
    edit(ended, "README.md")
    ended.hook("session-end")
    refused.hook("pre-tool", tool_name="Write", tool_input={"file_path": "README.md"})
    edit(Agent(repo.clone("other"), "other"), "README.md")

    assert edit(Agent(repo.add_worktree("feature"), "new"), "README.md") is None


def test_the_overview_has_a_row_for_each_worktree(repo, home):
    feature, broken = repo.add_worktree("feature"), repo.add_worktree("broken")
    (checkout(broken).repository.git_dir / "index").write_text("damaged")
    work_on_a_ticket(repo, home)
    live = Agent(feature, "live")
    live.hook("prompt", prompt="Rename the cart")
    live.run("echo new > README.md")

    text = status.render(status.report(Here(Caller(repo.path, os.environ, os.getpid()))))

    rows = {line[4:].split()[0]: line for line in text.splitlines() if line.startswith("  ")}
    assert "3, with 1 live session" in text
    assert 'claude (not live) "Add VAT with' in rows["main"]
    assert 'claude (live) "Rename the cart"; 1 uncommitted file' in rows["feature"]
    assert "overlap: README.md with main" in rows["feature"]
    assert "can't tell" in rows["unknown"]
    later = Caller(repo.path, os.environ, os.getpid(), lambda: time.time() + LIVE_SECONDS)
    assert not any(s.live for row in worktrees.overview(Checkout.of(later)) for s in row.sessions)


def test_a_session_above_repositories_hands_off_in_those_that_it_changed(tmp_path):
    shop, lib, idle = (Repo.init(tmp_path / "src" / name) for name in ("shop", "lib", "idle"))
    sample_project(shop)
    add_note(shop, "Totals are rounded once", "shop/cart.py:Cart.total rounds the sum of the cart.")
    agent = Agent(tmp_path / "src", JOUET_NOTES="1")

    told = agent.hook("prompt", prompt="Why are totals rounded once in Cart.total?")
    edit(agent, "shop/new.py")
    agent.run("cd lib && touch new.py")
    agent.hook("session-end")

    assert told.startswith("In `shop`:") and "Totals are rounded once" in told
    assert [pick_up(checkout(one)).handoff.untracked for one in (shop, lib)] == [("new.py",)] * 2
    assert not store.latest_file(checkout(idle)).exists()
    assert "`lib` (just now)" in Agent(tmp_path / "src", "next").hook("session-start")


def test_the_person_is_told_once_what_a_long_context_costs(repo, home):
    transcript = Claude(home, cwd=str(repo.path)).prompt("Go")

    def notice_after(tokens):
        transcript.say("Done.", tokens=(0, tokens, 0, 0), model="claude-sonnet-4-5").write()
        fields = {"session_id": transcript.id, "transcript_path": str(transcript.path)}
        env = {**os.environ, "JOUET_WIND": "0"}
        request = (
            ["claude", "stop"],
            json.dumps(fields).encode(),
            str(repo.path),
            env,
            os.getpid(),
        )
        return json.loads(respond(request)[0] or "{}").get("systemMessage", "")

    assert "context" not in notice_after(149_000)
    told = notice_after(160_000)
    assert "160.0k tokens" in told and "about $0.05" in told and "A handoff is ready" in told
    assert pick_up(checkout(repo)).words.request == "Go"
    assert "context" not in notice_after(170_000)
