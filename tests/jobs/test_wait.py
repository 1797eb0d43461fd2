import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.hooks import eventually
from tests.support.pitchfork import daemon


@pytest.fixture
def closed():
    """A port of our own that nothing listens on yet."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.logins.append(self.headers["Authorization"])
            self.send_response(server.statuses.pop(0))
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.logins = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def address(held):
    return "{}:{}".format(*held.getsockname())


def test_waiting_for_a_process_ends_even_if_nobody_reaps_it(jouet):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        jouet("wait", "pid", process.pid, "--timeout", "0.05", code=124)
        process.stdin.close()
        assert "has exited" in jouet("wait", "pid", process.pid).out
    assert "No process" in jouet("wait", "pid", process.pid).out


def test_waiting_for_a_port(jouet, closed):
    timed_out = jouet("wait", "port", address(closed), "--timeout", "0", "--json", code=124)
    assert timed_out.json["error"]["code"] == "timed_out"
    closed.listen()

    assert jouet("wait", "port", address(closed), "--json").json["port"] == closed.getsockname()[1]


def test_a_local_url_is_polled_without_the_proxy_until_it_is_healthy(jouet, server, closed):
    server.statuses = [503, 404, 204]
    url = f"http://me:hunter2@{address(server.socket)}/up?key=swordfish"

    waited = jouet("wait", "http", url, env={"http_proxy": f"http://{address(closed)}"})

    assert waited.out == f"http://{address(server.socket)}/up answered 204.\n"
    assert server.logins == ["Basic bWU6aHVudGVyMg=="] * 3


@pytest.mark.parametrize("silent", [False, True])
def test_a_timeout_says_why_without_the_credentials(jouet, closed, silent):
    if silent:
        closed.listen()
    url = f"http://me:hunter2@{address(closed)}/?key=swordfish"

    said = jouet("wait", "http", url, "--timeout", "0", code=124).err

    why = "no answer" if silent else "Connection refused"
    assert said == f"jouet: timed out after 0 s: http://{address(closed)}/: {why}\n"


@pytest.mark.parametrize(
    "args",
    [
        ("port", "70000"),
        ("port", "web"),
        ("pid", "0"),
        ("http", "me:hunter2@localhost"),
        ("http", "http://me:hunter2@localhost:port"),
        ("job", "dev", "--timeout", "soon"),
        ("job", "dev", "--timeout", "999d"),
    ],
)
def test_bad_arguments_are_usage_errors(jouet, args):
    assert "hunter2" not in jouet("wait", *args, code=2).err


def test_waiting_for_a_daemon_to_stop(jouet, pitchfork):
    pitchfork.lists(daemon("repo/api", "hibernating", pid=7, port=[80], novel={"a": 1}))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(jouet, "wait", "daemon", "api")
        eventually(lambda: len(pitchfork.calls) > 1)
        pitchfork.lists(daemon("repo/api", "stopped"))

        assert waiting.result().out == "Daemon repo/api: stopped.\n"


def test_a_daemon_between_two_processes_has_not_stopped(jouet, pitchfork):
    pitchfork.lists(daemon("repo/api", "restarting"))

    assert "still restarting" in jouet("wait", "daemon", "api", "--timeout", "0", code=124).err


@pytest.mark.parametrize("retry", ["3", "true"])
def test_a_daemon_that_pitchfork_will_retry_is_waited_for(jouet, repo, pitchfork, retry):
    (repo / "pitchfork.local.toml").write_text(f"[daemons.api]\nretry = {retry}\n")
    pitchfork.lists(daemon("repo/api", "errored", error="exit code 7"))

    assert "may retry" in jouet("wait", "daemon", "api", "--timeout", "0", code=124).err


def test_a_daemon_that_errored_fails_the_wait(jouet, pitchfork):
    pitchfork.lists(daemon("repo/api", "errored", error="exit code 7"), daemon("global/db"))

    assert "errored (exit code 7)" in jouet("wait", "daemon", "repo/api", code=1).out
    jouet("wait", "daemon", "db", code=3)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (lambda pitchfork: pitchfork.hangs(), "no answer"),
        (lambda pitchfork: pitchfork.fails(), "failed to connect"),
        (lambda pitchfork: pitchfork.prints("Name  PID"), "unexpected output"),
    ],
)
def test_a_broken_pitchfork_is_asked_three_times(jouet, pitchfork, fault, said):
    fault(pitchfork)

    waited = jouet("wait", "daemon", "api", env={"JOUET_PITCHFORK_TIMEOUT_MS": "700"}, code=1)

    assert said in waited.err
    assert len(pitchfork.calls) == 3


def test_pitchfork_is_not_run_where_it_has_no_config(repo, jouet, pitchfork):
    (repo / "pitchfork.toml").unlink()

    jouet("wait", "daemon", "api", code=3)
    assert pitchfork.calls == []
    pitchfork.uninstall()
    assert "not installed" in jouet("wait", "daemon", "api", code=4).err
