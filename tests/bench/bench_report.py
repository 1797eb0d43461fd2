import json
import os
import shutil
import time
from pathlib import Path

from tests.bench import SCALE
from tests.bench.timing import command, fewer, growing, ratio
from tests.support.transcripts import Claude, Codex

SESSIONS = 1000 * SCALE
CALLS = 30
DAYS = 30
OUTPUT = "a line of what the command printed\n" * 40


def fill(home):
    for number in range(SESSIONS):
        at = time.time() - 86400 * (1 + number % DAYS)
        agent = Claude if number % 4 else Codex
        session = agent(home, cwd=f"/src/app{number % 20}", at=at).prompt(f"fix bug {number}")
        for call in range(CALLS):
            tokens = (10, 20_000 + 500 * call, 500, 100)
            session.shell(f"pytest tests/test_{number}_{call}.py", OUTPUT, tokens=tokens)
        session.write()
    return session


def measure(folder):
    home = Path(os.environ["HOME"])
    last = fill(home)
    report = command("jouet", "report", cwd=folder)
    audit = command("jouet", "audit", "--json", cwd=folder)

    def agrees_with_audit():
        sums = command("jouet", "report", "--total", "--tokens", "--json", cwd=folder)()
        ours = json.loads(sums.stdout)["view"]["tables"][0]["total"]["cells"][-1]["value"]
        return ours == sum(json.loads(audit().stdout)["tokens"].values())

    def cold(action):
        return lambda: (shutil.rmtree(home / ".cache/jouet"), action())

    assert agrees_with_audit()
    version = command("jouet", "--version", cwd=folder)
    yield ratio(
        f"warm report of {SESSIONS:,} sessions / jouet --version",
        report,
        version,
        target=growing(2),
    )
    last.say("one more thing").write()
    assert agrees_with_audit(), "the kept report is out of date"
    name = f"cold report of {SESSIONS:,} sessions / cold audit"
    yield ratio(name, cold(report), cold(audit), target=2, rounds=fewer(3))
