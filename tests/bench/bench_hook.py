import itertools
import math
import os
import shlex
import sys

from jouet import ledger
from jouet.base.places import Places
from tests.bench import SCALE
from tests.bench.timing import Figure, command, growing, ratio
from tests.support.hooks import Session, installed_command, listening_worker
from tests.support.repos import Repo
from tests.support.sandbox import NODE, PROJECT

PEER = PROJECT / ".tools/npm/node_modules/.bin/cc-safety-net"
RULES, MANY_RULES = 100, 1000 * SCALE
ENTRIES = 1_000_000 * SCALE
PROGRAMS = ("git", "npm", "cargo", "go", "docker", "make", "gh", "kubectl", "uv", "rg")
COMMANDS = (
    "git status --short",
    "ls -la src && cat README.md",
    "rg -n 'fn main' src | head -20",
    "git add src/app.py && git commit -m \"$(cat <<'EOF'\nFix the parser\nEOF\n)\"",
    "for f in src/*.py; do wc -l $f; done",
    "git push --force origin main",
    "gh pr view 12 --json state,title",
)
RULE = """\
[[rule]]
name = "rule-{n}"
why = "For the benchmark."
mode = "deny"
message = "Not that flag."
match = {{ command = "{program}", flags = ["--flag-{n}"] }}
examples = {{ fires = ["{program} --flag-{n}"], quiet = ["{program} --help"] }}
"""


def over_payloads(argv, session):
    calls = (session.call(text) | {"hook_event_name": "PreToolUse"} for text in COMMANDS)
    runs = [command(*argv, cwd=session.cwd, stdin=session.payload(**c).encode()) for c in calls]
    turns = itertools.cycle(runs)
    return lambda: next(turns)()


def fill_ledger(places, lines, entries):
    """Repeat `lines`, each time as another session. Returns how many the ledger has room for."""
    journal = ledger.journal(places)
    block = journal.prepare(line | {"session": "SESSION"} for line in lines)[1]
    room = ledger.SEGMENT_BYTES * ledger.SEGMENTS_KEPT // len(block) - ledger.SEGMENTS_KEPT
    repeats = min(math.ceil(entries / len(lines)), room)
    for number in range(repeats):
        with open(journal.prepare([])[0], "ab") as segment:
            segment.write(block.replace(b"SESSION", b"%07d" % number))
    return repeats * len(lines)


def write_rules(places, numbers):
    (places.config / "rules").mkdir(parents=True, exist_ok=True)
    for n in numbers:
        rule = RULE.format(n=n, program=PROGRAMS[n % len(PROGRAMS)])
        (places.config / f"rules/rule-{n}.toml").write_text(rule)


def measure(folder):
    session = Session(Repo.init(folder / "repo"))
    places = Places.of(os.environ)
    write_rules(places, range(RULES))
    assert session.before("uv --flag-98")["permissionDecision"] == "deny"
    listening_worker()

    # Agents run a hook through a shell, so both sides of each ratio do.
    installed = installed_command("claude", "pre-tool")
    hook = over_payloads(("sh", "-c", installed), session)
    alone = over_payloads(("sh", "-c", f"JOUET_HOOKS_WORKER=0 {installed}"), session)
    python = command("sh", "-c", shlex.join([sys.executable, "-c", "pass"]), cwd=folder)
    name = f"tool hook, {RULES:,} rules"
    yield ratio(f"{name} / python -c pass", hook, python, target=0.5, rounds=140)

    entries = fill_ledger(places, [next(ledger.journal(places).newest_first())] * 1000, ENTRIES)
    fresh = over_payloads(("sh", "-c", f"XDG_STATE_HOME={folder}/fresh {installed}"), session)
    yield ratio(f"{name}, {entries:,} entries / none", hook, fresh, target=1.05, rounds=140)
    worker = listening_worker()
    yield Figure(
        "worker and its waiting child, resident memory",
        sum(p.memory_info().rss for p in (worker, *worker.children())) / 2**20,
        80,
        " MB",
    )

    peer = over_payloads(
        ("sh", "-c", shlex.join([NODE, str(PEER), "hook", "--claude-code"])), session
    )
    yield ratio(f"{name} / cc-safety-net", hook, peer, target=0.1, rounds=42)
    yield ratio(f"{name}, without the worker / cc-safety-net", alone, peer, target=1, rounds=42)

    write_rules(places, range(RULES, MANY_RULES))
    command("jouet", "rule", "list", cwd=session.cwd)()  # It compiles them, as a hook would.
    assert session.before("uv --flag-998")["permissionDecision"] == "deny"
    name = f"tool hook, {MANY_RULES:,} rules / python -c pass"
    yield ratio(name, hook, python, target=growing(0.6), rounds=140)
