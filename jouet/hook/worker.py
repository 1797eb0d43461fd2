"""A process that has the hooks' code loaded, and forks for each call.

It holds no user state, so killing it changes nothing but speed.
"""

from __future__ import annotations

import gc
import marshal
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module

from jouet import agents, shell
from jouet.hook import client
from jouet.hook.respond import respond

IDLE_SECONDS = 600
LOOK_SECONDS = 2  # How often it checks that its socket is still there.
BACKLOG = 128
# What a tool call may need, beyond what `respond` always imports.
PRELOADED = ("tomllib", "jouet.rules.judge", "jouet.rules.script", "lupa.lua54")


def serve(address: str) -> None:
    os.chdir("/")
    os.closerange(3, 1024)  # A pipe left open here would keep the agent waiting for its hook.
    loaded = _warm_up()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with socket.socket(socket.AF_UNIX) as listener:
        with suppress(FileNotFoundError):
            os.unlink(address)
        listener.bind(address)
        listener.listen(BACKLOG)
        listener.settimeout(LOOK_SECONDS)
        try:
            last_call = time.monotonic()
            while time.monotonic() - last_call < IDLE_SECONDS and _owns(address):
                with suppress(TimeoutError), listener.accept()[0] as connection:
                    last_call = time.monotonic()
                    if _versions(list(loaded)) != loaded:
                        return
                    if os.fork() == 0:
                        _answer(listener, connection)
        finally:
            if _owns(address):
                os.unlink(address)


def _warm_up() -> dict[str, int]:
    """Load the code, and return the version of each file of it."""
    for module in PRELOADED:
        import_module(module)
    for agent in agents.NAMES:
        agents.dialect(agent)
    shell.parse("cd x && sudo git commit -m 'a' 2>&1 | tail -n 5")
    gc.freeze()  # A collection in a child would otherwise copy every page.
    ours = (module for name, module in sys.modules.items() if name.startswith("jouet"))
    return _versions([module.__file__ for module in ours if module.__file__])


def _versions(paths: list[str]) -> dict[str, int]:
    return {path: os.stat(path).st_mtime_ns for path in paths}


def _owns(address: str) -> bool:
    """Whether the lock that we hold, as standard input, still guards a socket."""
    return os.path.exists(address) and os.fstat(0).st_nlink > 0


def _answer(listener: socket.socket, connection: socket.socket) -> None:
    """In the child: become the caller, answer, and exit."""
    try:
        worker = os.getppid()
        listener.close()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        connection.settimeout(client.ANSWER_SECONDS)
        request: client.Request = marshal.loads(client.receive(connection))
        connection.sendall(b"!")  # This fails if the client has given up on us.
        os.chdir(request[2])
        os.environ.clear()
        os.environ.update(request[3])
        response = respond(request)
        connection.sendall(marshal.dumps(response))
        connection.close()
        if not response[3] and worker == os.getppid() != 1:
            os.kill(worker, signal.SIGTERM)
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve(sys.argv[1])
