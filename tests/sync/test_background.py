import os
import sys
import time

import psutil
import pytest

from jouet.background import runner
from jouet.base import hook_log
from jouet.base.locks import locked
from jouet.sync import background
from tests.support.hooks import eventually
from tests.support.sandbox import run
from tests.sync.machines import state_refs


def running(machine):
    ours = [runner.MODULE, "sync", str(machine.repo.path)]
    return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [])[-3:] == ours]


def finish(machine):
    eventually(lambda: not running(machine))


@pytest.fixture
def sharing(laptop):
    laptop.jouet("sync", "enable", "--remote", "origin", "--with", "handoffs")
    laptop.store("notes", "a")
    laptop.env["JOUET_SYNC_BACKGROUND"] = "1"
    yield laptop
    finish(laptop)


@pytest.mark.parametrize(
    ("event", "collection"), [("session-start", "notes"), ("session-end", "handoffs")]
)
def test_a_session_syncs_without_waiting_for_it(sharing, origin, event, collection):
    with locked(sharing.caller().places.state / "sync.flock", 0):
        sharing.session.hook(event)
        (process,) = eventually(lambda: running(sharing))
        assert os.getsid(process.pid) == process.pid
        assert state_refs(origin) == []
    finish(sharing)

    assert f"refs/jouet/{collection}" in state_refs(origin)
    assert hook_log.faults(sharing.caller().places) == []


def test_it_is_off_until_asked_for_and_a_push_needs_only_the_opt_in(sharing, desktop, origin):
    del sharing.env["JOUET_SYNC_BACKGROUND"]
    desktop.env["JOUET_SYNC_BACKGROUND"] = "1"

    assert not runner.start_if_due(sharing.caller(), "sync")
    assert not runner.start_if_due(desktop.caller(), "sync")
    for machine in (desktop, sharing):
        run(sys.executable, "-m", "jouet.hook.git", "pre-push", cwd=machine.repo, env=machine.env)
    assert not running(desktop)
    eventually(lambda: state_refs(origin))


def test_it_keeps_its_interval_through_failures_and_a_clock_set_back(sharing, origin):
    origin.path.rename(origin.path.with_name("gone"))
    start = time.time()

    def starts_at(minutes):
        started = runner.start_if_due(sharing.caller(clock=lambda: start + minutes * 60), "sync")
        finish(sharing)
        return started

    minutes = (0, 4, 6, -1000, -996, -994)
    assert [at for at in minutes if starts_at(at)] == [0, 6, -994]


def test_its_failure_shows_until_a_sync_goes_well(sharing, origin):
    gone = origin.path.rename(origin.path.with_name("gone"))
    runner.start_if_due(sharing.caller(), "sync")
    eventually(lambda: background.last_failure(sharing.caller()))
    gone.rename(origin.path)

    assert "can't sync with origin" in sharing.jouet("sync", "status").out
    assert "can't sync with origin" in sharing.jouet("doctor", code=None).out
    sharing.jouet("sync")
    assert "can't sync" not in sharing.jouet("sync", "status").out


def test_of_many_that_start_at_once_only_one_waits(sharing, origin):
    with locked(sharing.caller().places.state / "sync.flock", 0):
        for _ in range(4):
            runner.start(sharing.caller(), "sync")
        eventually(lambda: len(running(sharing)) == 1)
    finish(sharing)

    assert state_refs(origin) == ["refs/jouet/notes"]
