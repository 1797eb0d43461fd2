"""The learning loop as hooks drive it. tests/rig/test_learning.py has the real agents."""

import json
import os
import time

import psutil
import pytest

from jouet import agents
from jouet.background import runner
from jouet.base.caller import Caller
from jouet.hook.respond import respond
from jouet.llm.queue import Queue
from jouet.notes.learning import background, untold_counts
from jouet.wind.review import queueing, transcript_versions
from tests.support.hooks import NO_WORKER, Session, eventually
from tests.support.notes import add_note, caller_in, sample_project
from tests.support.transcripts import Claude


@pytest.fixture(autouse=True)
def called(repo, tmp_path):
    """Every agent's CLI is a decoy, which adds its prompt to this file and learns nothing."""
    sample_project(repo)
    log, decoys = tmp_path / "called", tmp_path / "decoys"
    decoys.mkdir()
    result = json.dumps({"type": "result", "result": '{"notes": [], "assessments": []}'})
    for name in ("claude", "codex", "gemini", "agent"):
        (decoys / name).write_text(f"#!/bin/sh\ncat >>{log}\nprintf %s '{result}'\n")
        (decoys / name).chmod(0o755)
    os.environ.update(NO_WORKER, JOUET_LEARN="1", PATH=f"{decoys}:{os.environ['PATH']}")
    return log


@pytest.fixture
def transcript(home, repo):
    session = Claude(home, cwd=str(repo.path))
    session.prompt("Why is the total of a cart a cent off?")
    session.read(str(repo / "shop/cart.py"))
    session.edit(str(repo / "shop/cart.py"))
    session.say("Cart.total rounds only once.")
    return session.write()


def settle(repo):
    def learners():
        lines = (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"]))
        return [line for line in lines if {runner.MODULE, str(repo.path)} <= set(line)]

    eventually(lambda: not learners())


def kinds(repo):
    return [item.kind for item in Queue(caller_in(repo)).waiting()]


def hook(repo, agent, kind, **env):
    payload = Session(repo.path).payload().encode()
    output = respond(([agent, kind], payload, str(repo.path), os.environ | env, os.getpid()))[0]
    return json.loads(output or "{}")


def test_with_the_runner_off_work_waits_in_silence(repo, transcript, called, jouet):
    Session(repo.path).hook("session-end", transcript_path=str(transcript))
    settle(repo)

    assert kinds(repo) == ["distill"] and not called.exists()
    assert "work_next" not in str(hook(repo, "claude", "session-start"))
    assert "waiting for a model" not in jouet().out
    assert "waiting for a model" in jouet(env={"JOUET_WORK_RUNNER": "1"}).out


def test_with_it_on_parallel_hooks_distil_once_and_leave_reviews(repo, transcript, called):
    queueing.add(caller_in(repo), transcript_versions.of(transcript))

    for _ in range(3):
        runner.start_due(caller_in(repo, JOUET_WORK_RUNNER="1"), "session-end", str(transcript))
    settle(repo)

    assert kinds(repo) == ["review"]
    assert called.read_text().count("a cent off") == 1


def test_the_runner_can_be_kept_from_hooks(repo, transcript, called):
    env = {"JOUET_WORK_RUNNER": "1", "JOUET_WORK_BACKGROUND": "0"}

    runner.run(caller_in(repo, **env), "distill", transcript)

    assert kinds(repo) == ["distill"] and not called.exists()


def test_a_commit_starts_maintenance_and_no_agent(repo, jouet, called):
    add_note(repo)
    jouet("setup", "--git", "--yes")

    repo.commit({"NEWS": "Nothing yet.\n"})

    eventually(lambda: kinds(repo))
    settle(repo)
    assert kinds(repo) == ["phrase"] and not called.exists()


def test_catch_up_and_maintenance_keep_their_distance(repo, monkeypatch):
    monkeypatch.setattr(runner, "start", lambda *_: None)
    started, queue = time.time(), Queue(caller_in(repo))

    def after(minutes):
        add_note(repo, f"Rule{minutes}", f"Carts hold {minutes} items.")
        caller = Caller(repo.path, os.environ, os.getpid(), lambda: started + minutes * 60)
        background.maintain_if_due(caller)
        maintained = queue.waiting()
        for item in maintained:
            queue.remove(item.id)
        return runner.start_if_due(caller, "learn"), bool(maintained)

    assert [after(minutes) for minutes in (0, 9, 11, 239, 241)] == [
        (True, True),
        (False, False),
        (True, False),
        (True, False),
        (False, True),
    ]


@pytest.mark.parametrize("off", ["JOUET_LEARN", "JOUET_NOTES", "JOUET_HOOKS"])
def test_switched_off_nothing_starts(repo, off):
    hook(repo, "claude", "prompt", **{off: "0"})

    assert not (repo.git_dir / "jouet/learning.turn").exists()


@pytest.mark.parametrize("agent", [one.name for one in agents.every() if one.shows_notices])
def test_the_user_hears_once_what_was_done(repo, agent):
    untold_counts.add(caller_in(repo), "added", 2)

    assert hook(repo, "cursor", "stop") == {}
    assert hook(repo, agent, "stop") == {"systemMessage": "jouet's code notes: 2 added."}
    assert hook(repo, agent, "stop") == {}


def test_the_first_line_says_how_to_keep_hooks_from_the_runner(repo):
    said = []
    for _ in range(2):
        untold_counts.add(caller_in(repo), "added")
        said.append(hook(repo, "claude", "stop", JOUET_WORK_RUNNER="1")["systemMessage"])

    assert ["work.background" in line for line in said] == [True, False]
