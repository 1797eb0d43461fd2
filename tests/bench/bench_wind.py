import os
import shlex
import sys
import time
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.places import Places
from jouet.wind import scan_ledger, winding
from tests.bench import SCALE
from tests.bench.bench_hook import RULE, fill_ledger
from tests.bench.timing import command, ratio
from tests.support.hooks import Session, installed_command, listening_worker
from tests.support.repos import Repo

PROGRAMS = 50
RULES = 20 * SCALE
ENTRIES = 1_000_000 * SCALE
CALLS_PER_SESSION = 200


def calls_and_results():
    """One program never works, so that a note is pending."""
    for n in range(CALLS_PER_SESSION):
        shape, code = f"tool{n % PROGRAMS} <arg>", 0 if n % PROGRAMS else 127
        common = {"at": time.time(), "agent": "claude", "call": f"c{n}"}
        yield common | {
            "kind": "call",
            "tool": "shell",
            "shape": shape,
            "commands": [(shape, 1, 1)],
        }
        yield common | {"kind": "result", "exit_code": code}


def session_start(session, state, entries):
    caller = Caller(Path(session.cwd), dict(os.environ, XDG_STATE_HOME=str(state)), os.getpid())
    held = fill_ledger(caller.places, [*calls_and_results()], entries)
    winding.wind(caller)
    assert not scan_ledger.has_news(caller)
    installed = f"XDG_STATE_HOME={state} {installed_command('claude', 'session-start')}"
    payload = session.payload(source="startup").encode()
    start = command("sh", "-c", installed, cwd=session.cwd, stdin=payload)
    assert b"jouet wind noticed" in start().stdout
    return start, held


def measure(folder):
    session = Session(Repo.init(folder / "repo"))
    rules = Places.of(os.environ).config / "rules"
    rules.mkdir(parents=True)
    for n in range(RULES):
        (rules / f"rule-{n}.toml").write_text(RULE.format(n=n, program="git"))
    few, few_held = session_start(session, folder / "few", 1000)
    many, held = session_start(session, folder / "many", ENTRIES)
    listening_worker()
    python = command("sh", "-c", shlex.join([sys.executable, "-c", "pass"]), cwd=folder)
    yield ratio(f"session start, {held:,} entries / {few_held:,}", many, few, target=1.2, rounds=80)
    yield ratio(
        f"session start, {RULES} rules, a line pending / python -c pass",
        many,
        python,
        target=2,
        rounds=80,
    )
