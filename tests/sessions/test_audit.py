import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from jouet.base.caller import Caller
from jouet.sessions import audit, parallel
from tests.support.sandbox import BIN
from tests.support.transcripts import Claude, Codex

DAY = 86400
SLOW_MAP = """
import time
from jouet.sessions import parallel
try:
    for _ in parallel.each(time.sleep, [0] + [600] * 9):
        print("begun", flush=True)
except KeyboardInterrupt:
    raise SystemExit(130)
"""


def run(home, **options):
    """The audit, and how many transcripts it had to read."""
    reads = []
    caller = Caller(home, dict(os.environ), os.getpid())
    found = audit.run(caller, progress=lambda answers, n: reads.append(n) or answers, **options)
    return found, reads[0]


def test_the_sessions_of_every_agent_add_up(home, jouet):
    for agent in (Claude, Codex) * 5:
        agent(home).prompt("go").shell("sleep 9; gh pr checks", seconds=9).say("done").write()

    found = jouet("audit", "--json").json

    assert found["sessions"] == 10
    assert sum(found["tokens"].values()) == 2300
    assert found["categories"] == [
        {"name": "ci_polling", "tokens": 1150, "seconds": 90, "calls": 10},
        {"name": "replies", "tokens": 1150, "seconds": 0, "calls": 0},
    ]
    plain = jouet("audit")
    assert "CI polling\t1.1k tokens\t50%\t1m30s\t10 calls\n" in plain.out
    assert "sleep polls (10)" in plain.out and "`jouet wait" in plain.out
    assert plain.err == ""


def test_a_terminal_gets_bars_and_progress(home):
    Claude(home).prompt("go").shell("make").write()
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    process = subprocess.Popen(
        [BIN / "jouet", "audit"], stdout=theirs, stderr=theirs, env=env, cwd=home
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk

    assert process.wait() == 0
    assert "████" in shown.decode() and "Reading sessions" in shown.decode()


def test_with_no_sessions_it_says_where_it_looked(home, jouet):
    os.environ["CODEX_HOME"] = str(home / "elsewhere")

    result = jouet("audit")

    assert result.code == 0
    assert f"{home}/.claude" in result.out and f"{home}/elsewhere" in result.out


def test_an_unreadable_file_is_named_and_stops_nothing(home, jouet):
    good = Claude(home).prompt("go").say("done").raw(b"{half").write()
    good.with_name("junk.jsonl").write_bytes(b"\x00\xff\n")

    result = jouet("audit", "--json")

    assert (result.code, result.json["sessions"], result.json["lines_passed_over"]) == (0, 1, 1)
    assert "1 unreadable file" in result.err and "junk.jsonl" in result.err


def test_a_resumed_session_counts_only_what_it_added(home):
    first = Claude(home).prompt("go").shell("make", seconds=7)
    first.write()
    Claude(home, at=first.at + 60).raw(*first.records).prompt("more").say("done").write()

    found, _ = run(home)

    assert (found.tokens.total, found.calls, found.seconds) == (230, 1, 7)


def test_a_subagents_tokens_count_and_its_time_is_its_parents(home):
    parent = Claude(home).prompt("go").tool("Agent", {"prompt": "test"}, "ok", seconds=50)
    parent.write()
    Claude(home, parent=parent.id).prompt("test").shell("pytest", seconds=40).write()

    found, _ = run(home)

    assert (found.sessions, found.subagents, found.tokens.total, found.seconds) == (1, 1, 230, 50)


def test_since_leaves_out_a_long_sessions_older_requests(home):
    now = time.time()
    Claude(home, at=now - 9 * DAY).prompt("go").shell("make").wait(8 * DAY).shell("ls").write()

    for _ in ("read", "cached"):
        found, _ = run(home, since=now - 2 * DAY)
        assert [category.name for category in found.categories] == ["reads"]


def test_project_keeps_the_sessions_below_a_folder(home):
    for folder in ("app", "app/sub", "apple"):
        Claude(home, cwd=home / folder).prompt("go").say("done").write()

    assert run(home, project=home / "app")[0].sessions == 2


def test_only_a_changed_transcript_is_read_again_and_no_text_is_kept(home):
    Codex(home).prompt("go").say("done").write()
    session = Claude(home).prompt("zebra").shell("zebra", "zebra")
    session.write()
    first, reads = run(home)

    assert reads == 2
    assert run(home) == (first, 0)
    assert b"zebra" not in (home / ".cache/jouet/audit").read_bytes()

    session.say("more").write()
    found, reads = run(home)
    assert (found.tokens.total, reads) == (345, 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes().replace(b"reads", b"rxads")),
        lambda path: (path.unlink(), path.parent.rmdir(), path.parent.write_text("a file")),
    ],
)
def test_a_damaged_or_unwritable_cache_costs_only_time(home, damage):
    Claude(home).prompt("go").shell("ls").write()
    first = run(home)

    damage(home / ".cache/jouet/audit")

    assert run(home) == first


@pytest.mark.skipif(parallel.cores() == 1, reason="needs two cores")
@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_an_interrupt_ends_the_workers_quietly(home, send):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": home}
    process = subprocess.Popen([sys.executable, "-c", SLOW_MAP], start_new_session=True, **pipes)
    try:
        process.stdout.readline()
        send(process.pid, signal.SIGINT)

        assert process.communicate(timeout=30) == (b"", b"")
        assert process.returncode == 130
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
