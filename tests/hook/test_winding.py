import os
import re
import sys
import time

from jouet import ledger
from jouet.background import runner, steps
from jouet.base.caller import Caller
from jouet.wind import scan_ledger, winding
from jouet.wind.notebook import Notebook
from tests.support.hooks import NO_WORKER, Session, eventually
from tests.support.sandbox import run


def at(repo, now):
    return Caller(repo.path, dict(os.environ), os.getpid(), lambda: now)


def fail_in_two_sessions(caller, program):
    shape, journal = f"{program} <arg>", ledger.journal(caller.places)
    for n in range(4):
        call = {
            "at": caller.clock(),
            "agent": "claude",
            "session": f"s{n % 2}",
            "call": program + str(n),
        }
        ran = {"tool": "shell", "shape": shape, "commands": [(shape, 1, 1)]}
        journal.append(call | ran | {"kind": "call"})
        journal.append(call | {"kind": "result", "exit_code": 127})


def greeting(repo, id, source="startup", **env):
    answer = Session(repo, id, NO_WORKER | env).hook("session-start", source=source)
    return answer.get("additionalContext", "")


def test_a_session_adopts_the_rule_that_it_is_told_of_and_the_next_is_warned(repo, jouet):
    fail_in_two_sessions(at(repo, time.time()), "mytool")

    assert "wind noticed" not in greeting(repo, "off", JOUET_WIND="0")
    line = greeting(repo, "s-42").splitlines()[-1]
    assert greeting(repo, "s-42", "resume") == ""
    [command] = [span for span in line.split("`") if span.startswith("jouet rule new")]
    assert command.endswith("--from-note n1 --author s-42")
    jouet(*command.split()[1:])

    assert "wind noticed" not in greeting(repo, "s-43")
    assert "mytool" in Session(repo, "s-43", NO_WORKER).before("mytool x")["additionalContext"]


def test_the_end_of_a_turn_reads_the_ledger(repo):
    caller = at(repo, time.time())
    fail_in_two_sessions(caller, "mytool")

    Session(repo, env=NO_WORKER).hook("stop")

    eventually(lambda: Notebook(caller).all())


def test_the_ledger_is_read_at_most_once_a_minute_even_if_the_clock_is_set_back(repo, monkeypatch):
    monkeypatch.setattr(steps, "WIND_SECONDS", 60)
    now, read = time.time(), []
    for program, later in (("a", 0), ("b", 59), ("c", 60), ("d", -3600), ("e", -3540)):
        caller = at(repo, now + later)
        fail_in_two_sessions(caller, program)
        runner.start_if_due(caller, "wind")
        read.append(not scan_ledger.has_news(caller))

    assert read == [True, False, True, False, True]  # A clock set back starts the wait over.


def test_a_backlog_is_read_by_a_detached_process(repo, monkeypatch):
    monkeypatch.setattr(steps, "WIND_SECONDS", 0)
    caller = at(repo, time.time())
    for _ in range(600):
        fail_in_two_sessions(caller, "mytool")

    runner.start_if_due(caller, "wind")

    [note] = eventually(lambda: Notebook(caller).all())
    assert "mytool" in note.noticed


def test_a_pending_line_is_shown_without_a_git_library_or_msgspec(repo):
    caller, session = at(repo, time.time()), Session(repo, env=NO_WORKER)
    fail_in_two_sessions(caller, "mytool")
    winding.wind(caller)

    client = (sys.executable, "-X", "importtime", "-m", "jouet.hook.client")
    done = run(*client, "claude", "session-start", cwd=repo, stdin=session.payload(), env=NO_WORKER)

    assert "wind noticed" in done.out
    assert "jouet.wind.session_start" in done.err
    assert not re.findall(r"msgspec|gitstate|dulwich|pygit2", done.err)
