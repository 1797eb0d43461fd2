import json
import os
import pty
import subprocess
import sys
from socket import socketpair

import pytest

from tests.support.readonly import read_only
from tests.support.sandbox import run

SERVER = "import time; print(flush=True, file=__import__('sys').stderr); time.sleep(60)"


@pytest.fixture
def start(repo):
    started = []

    def start(*args, cwd=repo, script=SERVER, argv0=sys.executable, **options):
        process = subprocess.Popen(
            [argv0, "-c", script, *args],
            executable=sys.executable,
            cwd=cwd,
            start_new_session=True,
            stderr=subprocess.PIPE,
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL} | options,
        )
        started.append(process)
        process.stderr.readline()
        return process

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, 9)
        process.communicate()


def listed(jouet):
    return {
        row["pid"]: row for row in jouet("handoff", "--json").json["handoff"].get("processes", [])
    }


def test_a_process_is_listed_until_it_exits(repo, jouet, drift, start, tmp_path):
    with (tmp_path / "dev server.log").open("w") as log:
        logging, silent = start(stdout=log), start(cwd=repo / "src")
    start(cwd=tmp_path)
    start(cwd=repo.add_worktree("nested", at="repo/.worktrees/nested"))

    assert {pid: row["attach"] for pid, row in listed(jouet).items()} == {
        logging.pid: f"tail -f '{tmp_path}/dev server.log'",
        silent.pid: f"jouet wait pid {silent.pid}",
    }
    assert drift() == {}

    silent.kill()
    os.waitid(os.P_PID, silent.pid, os.WEXITED | os.WNOWAIT)  # A zombie has exited too.
    assert drift()["process_exited"].startswith(f"{silent.pid} ")


def test_a_child_is_folded_into_its_parent(jouet, start):
    parent = start(script=f"import subprocess; subprocess.Popen(['sleep', '60']); {SERVER}")

    assert list(listed(jouet)) == [parent.pid]


def test_a_reused_pid_is_not_the_same_process(jouet, drift, start, tmp_path):
    start()
    file = tmp_path / "handoff.json"
    jouet("handoff", "-o", file)
    handoff = json.loads(file.read_text())
    handoff["processes"][0]["pid"] = start().pid
    file.write_text(json.dumps(handoff))

    assert list(drift(file)) == ["process_exited"]


def test_the_rest_of_the_pipeline_is_not_listed(repo):
    piped = run("sh", "-c", "jouet handoff --json | (cat | cat)", cwd=repo)

    assert "processes" not in piped.json["handoff"]


def test_what_runs_in_a_terminals_foreground_is_not_listed(jouet, start):
    ours, theirs = pty.openpty()
    take_terminal = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0)"
    start(script=f"{take_terminal}; {SERVER}", stdin=theirs)

    assert listed(jouet) == {}
    os.close(ours)
    os.close(theirs)


def test_an_agent_and_its_servers_are_not_listed(jouet, start):
    start(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    start(argv0="/opt/bin/codex")

    assert listed(jouet) == {}


@pytest.mark.parametrize("channel", [os.pipe, lambda: [end.detach() for end in socketpair()]])
def test_a_server_that_diverts_its_streams_is_told_from_one_with_a_log(jouet, start, channel):
    (stdin, ours_in), (ours_out, stdout) = channel(), channel()
    divert = "import os; os.dup(0); os.dup(1); os.dup2(os.open(os.devnull, 0), 0); os.dup2(2, 1)"
    start(script=f"{divert}; {SERVER}", stdin=stdin, stdout=stdout)
    logging = start(script=f"import socket; pair = socket.socketpair(); {divert}; {SERVER}")
    os.close(stdin)
    os.close(stdout)

    assert list(listed(jouet)) == [logging.pid]
    os.close(ours_in)
    os.close(ours_out)


def test_processes_that_a_sandbox_hides_have_not_exited(repo, jouet, start):
    start()
    jouet("handoff")
    unshare, *options = read_only(repo.git_dir)

    picked = run(unshare, "--pid", "--fork", "--mount-proc", *options, "jouet", "pickup", cwd=repo)

    assert "can't be seen from this sandbox" in picked.err


def test_credentials_in_arguments_are_never_stored(repo, jouet, start):
    secret = "hunter2" + "swordfish"
    start("--password", secret, f"postgres://app:{secret}@db/app")
    repo.git("remote", "add", "origin", f"https://me:{secret}@example.invalid/app.git")

    printed = jouet("handoff", "--note", f"export DB_PASSWORD={secret}").out

    assert "--password <redacted>" in printed
    stored = repo.git("log", "-p", "refs/jouet/handoffs")
    assert secret not in printed + stored + (repo.git_dir / "jouet/handoff.md").read_text()
