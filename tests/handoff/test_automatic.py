import os
import time

import pytest

from jouet.base.caller import Caller
from jouet.handoff import store
from jouet.handoff.pickup import pick_up
from jouet.handoff.write import Request, compose, hand_off, hand_off_unasked
from jouet.store.checkout import Checkout
from tests.support.hooks import NO_WORKER, Session


@pytest.fixture
def session(repo):
    return Session(repo, env=dict(NO_WORKER))


@pytest.fixture
def stored(jouet):
    return lambda: jouet("handoff", "--list", "--json").json.get("handoffs", [])


def briefing(session):
    return session.hook("session-start", source="startup")["additionalContext"]


@pytest.mark.parametrize("moment", ["pre-compact", "session-end"])
def test_the_next_session_hears_what_the_last_one_left(repo, session, moment):
    assert "last handoff here" not in briefing(session)
    session.ran("pytest -x", exit_code=1)
    session.hook(moment)

    told = briefing(session)
    assert "the last handoff here was just now, on main" in told
    assert "Last test failed (exit 1): `pytest -x`; it ran on this very tree" in told
    assert "Nothing has drifted since." in told

    repo.write({"src/app.py": "fixed\n"})
    told = briefing(session)
    assert "`pytest -x`; the tree has changed since" in told
    assert "Drift, `uncommitted`: src/app.py now has changes" in told


def test_an_unchanged_checkout_adds_no_record(repo, jouet, session, stored):
    session.ran("pytest")
    jouet("handoff", "--note", "the plan")
    session.hook("session-end")
    Session(repo, "another", NO_WORKER).hook("session-end")

    assert len(stored()) == 1


def test_a_written_note_and_saved_work_are_never_displaced(repo, jouet, session):
    repo.write({"new.txt": "work"})
    written = jouet("handoff", "--note", "the plan", "--with-changes", "--json").json["handoff"]
    for step in range(2):
        repo.write({"README.md": f"step {step}"})
        session.hook("session-end")

    latest = jouet("pickup", "--json").json["handoff"]
    assert latest["automatic"]
    assert latest["carried_from"]["id"] == written["id"]
    assert "the plan" in briefing(session)
    assert "**Carried over:** note, as of handoff" in jouet("pickup").out
    repo.git("clean", "--force")
    repo.git("restore", ".")
    jouet("pickup", "--restore")
    assert (repo / "new.txt").read_text() == "work"
    assert (repo / "README.md").read_text() == "step 1"

    jouet("handoff", "--stop-changes")
    repo.write({"README.md": "step 2"})
    session.hook("session-end")
    assert "**Carried over:** note, saved changes, as of handoff" in jouet("pickup").out


def test_a_note_follows_its_branch_into_a_new_worktree(repo, jouet):
    old = repo.add_worktree("feature")
    jouet("handoff", "--note", "the plan", cwd=old)
    repo.remove_worktree(old)
    session = Session(repo.add_worktree("feature", at="new"), env=NO_WORKER)

    session.hook("session-end")

    assert "the plan" in briefing(session)


def test_a_handoff_that_came_only_by_sync_is_told_on_its_branch(repo, jouet):
    repo.write({"new.txt": "work"})
    jouet("handoff", "--no-pr", "--note", "the plan", "--with-changes")
    laptop = repo.clone("laptop")
    laptop.git("fetch", "origin", "refs/jouet/*:refs/jouet/*")
    laptop.git("pack-refs", "--all")
    session = Session(laptop, env=NO_WORKER)

    told = briefing(session)
    assert "this worktree has no handoff; the newest for main was just now" in told
    assert "the plan" in told
    assert "It saved 1 file of uncommitted work: `jouet pickup --restore`" in told

    laptop.git("switch", "-c", "other")
    assert "the plan" not in briefing(session)
    assert "faults" not in jouet("doctor", "--json", code=None).json


def test_a_note_that_arrives_late_is_not_hidden_by_an_older_one(repo):
    def at(hour, where=repo):
        clock = lambda: time.time() + hour * 3600  # noqa: E731
        return Checkout.of(Caller(where.path, os.environ, os.getpid(), clock))

    late = compose(at(2, repo.clone("laptop")), Request(note="new plan", pr=False))
    hand_off(at(1), Request(note="old plan", pr=False))
    repo.write({"new.txt": ""})
    hand_off_unasked(at(3), None)
    assert pick_up(at(3)).see_also == ()

    store.add(at(4), late)

    (pointer,) = pick_up(at(4)).see_also
    assert f"--from {late.id}` has a note" in pointer


def test_a_branchs_own_note_comes_before_another_branchs(repo, jouet, session):
    jouet("handoff", "--note", "for main")
    repo.git("switch", "-c", "fix")
    jouet("handoff", "--note", "for fix")
    repo.git("switch", "main")
    session.hook("session-end")
    assert "for main" in briefing(session)

    repo.git("switch", "-c", "third")
    session.hook("session-end")
    assert "from just now on main): for main" in briefing(session)


def test_a_plain_handoff_points_to_the_last_note(jouet, session):
    id = jouet("handoff", "--note", "the plan", "--json").json["handoff"]["id"]
    jouet("handoff")

    assert f"--from {id}` has a note" in briefing(session)


def test_a_running_job_is_named_before_those_that_ended_well(jouet, session):
    jouet("job", "start", "--name", "dev", "--", "sleep", "60")
    for name in "ab":
        jouet("job", "start", "--name", name, "--", "true")
        jouet("wait", "job", name)
    session.hook("session-end")

    told = briefing(session)

    jouet("job", "stop", "dev")
    assert "(dev) is still running" in told


def test_forgetting_a_note_forgets_its_copies(repo, jouet, session, stored):
    id = jouet("handoff", "--note", "the plan", "--json").json["handoff"]["id"]
    repo.write({"new.txt": ""})
    session.hook("session-end")

    jouet("handoff", "--forget", id)

    assert stored() == []


def test_the_briefing_is_short_and_says_what_it_left_out(repo, jouet, session):
    repo.commit({f"file{n}": "" for n in range(30)})
    jouet("handoff", "--note", "word " * 5000)
    repo.write({f"file{n}": "edited" for n in range(30)})

    told = briefing(session).split("jouet: the last handoff")[1]

    assert len(told) < 1200
    assert "(26 more drifts)" in told


def test_it_can_be_turned_off_and_needs_a_repository(home, jouet, session, stored):
    session.env["JOUET_HANDOFF_AUTO"] = "0"
    session.hook("session-end")
    Session(home, env=NO_WORKER).hook("session-end")

    assert stored() == []
    assert "faults" not in jouet("doctor", "--json", code=None).json
