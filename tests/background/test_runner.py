"""Every background task is a row of one table, and one runner starts and runs them all."""

from contextlib import closing
from pkgutil import resolve_name

import pytest

from jouet.background import runner
from jouet.background.tasks import TASKS, Task
from jouet.base import hook_log
from jouet.notes import index_update
from tests.support.hooks import NO_WORKER, Session, eventually
from tests.support.notes import add_notes, caller_in, sample_project, typed_note


@pytest.mark.parametrize("name", TASKS)
def test_each_row_names_a_function(name):
    assert callable(resolve_name(TASKS[name].work))


def test_a_row_that_fails_is_logged_and_the_others_start(repo, monkeypatch):
    broken = Task("os:getcwd", on=("made-up",), wanted=lambda caller: 1 / 0)
    monkeypatch.setitem(TASKS, "broken", broken)
    monkeypatch.setitem(TASKS, "sound", Task("os:getcwd", on=("made-up",), every=60))
    started, caller = [], caller_in(repo)
    monkeypatch.setattr(runner, "start", lambda caller, name: started.append(name))

    runner.start_due(caller, "made-up")
    runner.start_due(caller, "made-up")
    runner.run(caller, "sound")  # Its function takes no caller.

    assert started == ["sound"]
    events = [fault.event for fault in hook_log.faults(caller.places)]
    assert events == ["background-broken", "background-broken", "background-sound"]


def test_an_index_too_large_for_a_hook_is_finished_in_the_background(repo):
    add_notes(sample_project(repo), [typed_note(f"Note {n}") for n in range(30)])
    caller = caller_in(repo)
    index_update.erase(caller)

    Session(repo, env=NO_WORKER).hook("prompt", prompt="Why is the total of a cart off?")

    def indexed():
        with closing(index_update.connect(index_update.place(caller))) as db:
            return db.execute("SELECT count FROM mirror").fetchone() == (30,)

    eventually(indexed)
    assert not index_update.is_behind(caller)
