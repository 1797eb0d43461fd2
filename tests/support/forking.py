"""Run jouet in a process that is forked from one which has its libraries loaded already.

Most of a short command's time goes on imports. The forked process is a real one, with the test's
own environment, folder and standard streams. `EXEC_EVERY_COMMAND=1` starts each afresh instead.
"""

import atexit
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from pathlib import Path

IS_ON = hasattr(os, "pidfd_open") and not os.environ.get("EXEC_EVERY_COMMAND")
STARTING = threading.Lock()
READ_AT_START = ("PYTHON", "LANG", "LC_", "LD_")
"""Python reads variables that start so before any of our code runs."""
SAMPLE = f"see https://example.invalid/{'a1' * 20}, token = x"
PACKAGES = ("gitstate", "jouet")
LIBRARIES = ("pygit2", "tomlkit", "psutil", "tomllib", "lupa.lua54", "ruamel.yaml", "rich.table")
NOT_PRELOADED = ("jouet.mcp", "jouet.ui", "jouet.proxy")
NOT_PRELOADED += ("jouet.notes.semantic", "jouet.context.list_server_tools")
"""Few tests need these, and their libraries would slow every fork down."""


def can_run(env):
    settled = {name: value for name, value in env.items() if name.startswith(READ_AT_START)}
    with STARTING:
        return IS_ON and settled == _server()[1]


def run(argv, *, cwd, stdin, env, timeout):
    """Return the exit code, the output and the errors of `jouet` or of the hook's client."""
    with ExitStack() as stack:
        connection = stack.enter_context(socket.socket(socket.AF_UNIX))
        connection.settimeout(timeout)
        connection.connect(_server()[0])
        pipes = [os.pipe() for _ in range(3)]
        theirs = [pipes[0][0], pipes[1][1], pipes[2][1]]
        socket.send_fds(connection, [b"!"], theirs)
        for descriptor in theirs:
            os.close(descriptor)
        connection.sendall(json.dumps([argv, os.fspath(cwd), dict(env)]).encode())
        connection.shutdown(socket.SHUT_WR)
        printed = [b"", b""]

        def feed():
            with suppress(BrokenPipeError), open(pipes[0][1], "wb") as file:
                file.write(stdin)

        def collect(number):
            with open(pipes[number + 1][0], "rb") as file:
                printed[number] = file.read()

        jobs = ((feed, ()), (collect, (0,)), (collect, (1,)))
        threads = [threading.Thread(target=job, args=args, daemon=True) for job, args in jobs]
        for thread in threads:
            thread.start()
        answers = stack.enter_context(connection.makefile())
        pid = int(answers.readline())
        try:
            code = int(answers.readline())
        except TimeoutError:
            os.kill(pid, signal.SIGKILL)
            raise
        for thread in threads:
            thread.join(timeout)
            assert not thread.is_alive(), f"{argv} left a process that holds its output open"
        return code, *printed


@cache
def _server():
    """Start it, in a home of its own. It ends when this process closes its standard input."""
    from tests.support.sandbox import PROJECT, sealed_environment

    folder = tempfile.TemporaryDirectory(dir="/tmp")
    env, address = sealed_environment(Path(folder.name)), f"{folder.name}/socket"
    argv = [sys.executable, "-P", __file__, address]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen(argv, env=env, cwd=PROJECT, **pipes)
    assert server.stdout.readline() == b"ready\n"
    atexit.register(lambda: (server.communicate(), folder.cleanup()))
    return address, {name: value for name, value in env.items() if name.startswith(READ_AT_START)}


def _serve(address):
    import gc
    import select

    _preload()
    gc.freeze()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen(128)
    print("ready", flush=True)
    running = {}
    while True:
        ready = select.select([listener, sys.stdin, *running], [], [])[0]
        if sys.stdin in ready:
            return
        for ended in running.keys() & ready:
            pid, connection = running.pop(ended)
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            with connection, suppress(OSError):
                connection.sendall(f"{code}\n".encode())
            os.close(ended)
        if listener in ready:
            connection = listener.accept()[0]
            if (pid := os.fork()) == 0:
                _become_the_command(connection)
            connection.sendall(f"{pid}\n".encode())
            running[os.pidfd_open(pid)] = pid, connection


def _preload():
    """Do once what every command would, and what doesn't depend on where it runs."""
    for package in PACKAGES:
        folder = Path(import_module(package).__file__).parent
        for file in sorted(folder.rglob("*.py")):
            parts = file.relative_to(folder.parent).with_suffix("").parts
            if not (name := ".".join(parts).removesuffix(".__init__")).startswith(NOT_PRELOADED):
                import_module(name)
    for library in LIBRARIES:
        import_module(library)
    import_module("jouet.rules.library").built_in()
    import_module("jouet.base.redact.patterns").hide(SAMPLE)


def _become_the_command(connection):
    code = 1
    try:
        for number, descriptor in enumerate(socket.recv_fds(connection, 1, 3)[1]):
            os.dup2(descriptor, number)
        sys.argv[:], cwd, env = json.loads(b"".join(iter(lambda: connection.recv(1 << 16), b"")))
        for descriptor in map(int, os.listdir("/proc/self/fd")):
            if descriptor > 2:
                with suppress(OSError):
                    os.close(descriptor)
        sys.stdin = os.fdopen(0, errors="surrogateescape", closefd=False)
        sys.stdout = os.fdopen(1, "w", errors="surrogateescape", closefd=False)
        sys.stderr = os.fdopen(2, "w", 1, errors="backslashreplace", closefd=False)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        time.tzset()
        tempfile.tempdir = None
        if sys.argv[0].endswith("client.py"):
            sys.modules["jouet.hook.client"].main(sys.argv[1:])
        code = sys.modules["jouet.__main__"].main()
    except SystemExit as leaving:
        code = leaving.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(Exception):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(code)


if __name__ == "__main__":
    _serve(sys.argv[1])
