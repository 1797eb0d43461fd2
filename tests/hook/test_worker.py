import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from jouet import agents
from jouet.agents import names
from jouet.base.settings import SNAPSHOT_TIMEOUT_MS
from jouet.hook import client
from jouet.setup.installed import timeout_seconds
from jouet.setup.launcher import THIS_INSTALL
from tests.support.hooks import (
    NO_WORKER,
    Session,
    eventually,
    installed_command,
    listening_worker,
    workers,
)
from tests.support.sandbox import PROJECT, run

PUSH = "git push --force"


@pytest.fixture(params=["python", "native"])
def session(request, repo):
    if request.param == "python":
        return Session(repo)
    if THIS_INSTALL.hook_client != "native":
        pytest.skip("jouet was installed without a C compiler")
    return Session(repo, command=installed_command)


def denied(session):
    return session.before(PUSH).get("permissionDecision") == "deny"


def recorded(jouet):
    entries = jouet("ledger", "--json", "--limit", "0").json["entries"]
    return sum(entry["kind"] == "call" for entry in entries)


def test_the_worker_answers_with_the_callers_own_settings(repo):
    session = Session(repo)
    session.before("ls")
    listening_worker()
    argv = (sys.executable, "-X", "importtime", "-EPS", client.__file__, "claude", "pre-tool")
    payload = session.payload(**session.call(PUSH))

    served = run(*argv, cwd=repo, stdin=payload)

    assert "force-push" in served.out
    assert "jouet" not in served.err  # The client imported none of it.
    assert run(*argv, cwd=repo, stdin=payload, env={"JOUET_RULES_DISABLED": "force-push"}).out == ""
    assert denied(session)


@pytest.mark.skipif(THIS_INSTALL.hook_client != "native", reason="needs a C compiler")
def test_the_native_client_starts_no_python_while_the_worker_answers(repo, jouet):
    session = Session(repo, command=installed_command)
    session.before("ls")
    listening_worker()
    native = f"{THIS_INSTALL.package}/hook/native-client"
    argv = (native, sys.executable, client.__file__, "claude", "pre-tool", "--own")
    payload = session.payload(**session.call(PUSH), padding="x" * 300_000)

    # The dynamic linker names each program that it starts.
    served = run(*argv, cwd=repo, stdin=payload, env={"LD_DEBUG": "files", "ODD": "\udcff=\n"})

    assert "force-push" in served.out and "python" not in served.err
    assert recorded(jouet) == 2


def test_fifty_hooks_at_once_leave_one_worker(repo, jouet):
    session = Session(repo)
    command = installed_command("claude", "pre-tool")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    hooks = [subprocess.Popen(command, shell=True, cwd=repo, **pipes) for _ in range(50)]
    for hook in hooks:
        hook.stdin.write(session.payload(**session.call(PUSH)))
    for hook in hooks:
        hook.stdin.close()

    for hook in hooks:
        with hook:
            assert "force-push" in hook.stdout.read()
    listening_worker()
    assert len(workers()) == 1
    assert recorded(jouet) == 50


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_killed_or_stopped_worker_is_replaced_and_costs_no_verdict(session, jouet, how):
    assert denied(session)
    first = listening_worker()
    first.send_signal(how)
    eventually(lambda: not workers() or first.status() == "stopped")

    assert denied(session)  # The child that was forked ahead may still take this one.
    assert denied(session)

    assert recorded(jouet) == 3
    eventually(lambda: [worker.pid != first.pid for worker in workers()] == [True])


@pytest.mark.parametrize("sent", [b"", b"!", b"!\0\0\0\3p\0x"], ids=["silent", "greets", "half"])
def test_a_worker_that_dies_in_the_middle_of_a_call_costs_no_verdict(session, jouet, sent):
    os.mkdir(client.folder(os.environ), 0o700)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(client.address(os.environ))
        listener.listen()

        def die():
            with listener.accept()[0] as connection:
                client.receive(connection)
                connection.sendall(sent)

        dying = threading.Thread(target=die)
        dying.start()
        assert denied(session)
        dying.join()

    assert recorded(jouet) == 1


def test_an_outdated_worker_steps_down(repo, jouet, tmp_path):
    session = Session(repo)
    install_dir = tmp_path / "install"
    for folder in ("jouet", "hooks"):
        shutil.copytree(PROJECT / folder, install_dir / folder)
    run(sys.executable, "-m", "venv", "--without-pip", install_dir / "venv", cwd=tmp_path)
    (site,) = install_dir.glob("venv/lib/*/site-packages")
    (site / "copy.pth").write_text("\n".join([str(install_dir), *sys.path]))
    argv = (install_dir / "venv/bin/python", "-EPS", install_dir / "jouet/hook/client.py")

    def answer():
        payload = session.payload(**session.call(PUSH))
        return run(*argv, "claude", "pre-tool", cwd=session.cwd, stdin=payload).out

    assert "denied this" in answer()
    old = listening_worker()
    guard = install_dir / "jouet/hook/guard.py"
    guard.write_text(guard.read_text().replace("denied this", "now says no"))

    eventually(lambda: old.pid not in [worker.pid for worker in workers()])
    assert "now says no" in answer()
    assert recorded(jouet) == 2


def test_switching_the_worker_off_ends_it(session):
    session.before("ls")
    listening_worker()
    session.env = NO_WORKER

    assert denied(session)
    eventually(lambda: not workers())


def test_uninstalling_leaves_no_worker(session, jouet):
    jouet("setup", "claude", "--yes")
    session.before("ls")
    listening_worker()

    jouet("setup", "--uninstall", "--yes")

    assert workers() == []


def test_a_folder_that_others_can_reach_is_not_used(session):
    folder = Path(client.folder(os.environ))
    folder.mkdir(mode=0o755)

    assert denied(session)
    assert list(folder.iterdir()) == []


@contextmanager
def slow_worker(answer, seconds):
    """It picks up one call, and answers after `seconds` unless the block has ended by then."""
    os.mkdir(client.folder(os.environ), 0o700)
    ended = threading.Event()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(client.address(os.environ))
        listener.listen()

        def serve():
            with listener.accept()[0] as connection:
                client.receive(connection)
                connection.sendall(b"!")
                if not ended.wait(seconds):
                    connection.sendall(client.pack([b"p\0" + answer.encode(), b""]))

        serving = threading.Thread(target=serve)
        serving.start()
        yield
        ended.set()
        serving.join()


def test_a_slow_worker_is_waited_for_and_its_work_not_repeated(session, jouet):
    with slow_worker("the worker's answer", seconds=3.5):
        answer = session.raw("pre-tool", session.payload(**session.call(PUSH)))

    assert answer == "the worker's answer"
    assert "entries" not in jouet("ledger", "--json").json


def test_a_worker_that_hangs_is_given_up_within_the_agents_timeout(home, session, jouet):
    jouet("setup", "claude", "--yes")
    settings = home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace('"timeout": 30', '"timeout": 2'))

    with slow_worker("too late", seconds=100):
        assert session.before(PUSH) == {}

    told = Session(session.cwd, env=NO_WORKER).raw("stop", session.payload())
    assert "no answer within the agent's timeout of 2 s" in told


@pytest.mark.parametrize("name", names())
def test_each_agent_waits_longer_than_saving_work_may_take(name):
    agent = agents.get(name)
    timeout = timeout_seconds(agent.settings(os.environ), agent.hook("pre-tool"), None)

    assert timeout >= max(30, 2 * SNAPSHOT_TIMEOUT_MS.default / 1000)
