"""Keep the hooks' code loaded in a process, which forks a child for each call.

It holds no user state, so killing it changes nothing but speed. A fresh child spends several
times as long on page faults as on its call, so each is forked ahead, and rehearses while it waits.
"""

from __future__ import annotations

import gc
import json
import os
import signal
import socket
import sys
import time
from collections.abc import Iterable, MutableMapping
from contextlib import suppress
from importlib import import_module
from select import select
from typing import NoReturn

from jouet import agents
from jouet.agents.description import data_file
from jouet.base.socket_servers import owns
from jouet.hook import client
from jouet.hook.respond import respond

IDLE_SECONDS = 600
LOOK_SECONDS = 2  # How often it checks that its socket is there and its code the same.
BACKLOG = 128
REQUEST_SECONDS = 3.0  # The longest that a client may take to send its call.
QUICK_CALL_SECONDS = 0.05
CLIENT_EXIT_SECONDS = 0.002
REHEARSED = "cd x && git add -A $(ls) >log; cat README.md | rg -n 'a b' 2>&1 | tail -n 5"
# What a tool call, a prompt or a quiet session start may need, beyond what a rehearsal imports.
PRELOADED = (
    "tomllib",
    "jouet.setup.installed",
    "jouet.hook.notices",
    "jouet.rules.library",
    "jouet.snapshots.save_before_command",
    "jouet.snapshots.deleted_files",
    "jouet.snapshots.turns.recording",
    "jouet.rules.secrets_to_commit",
    "jouet.rules.script",
    "lupa.lua54",
    "jouet.checks.runs",
    "jouet.checks.fingerprint",
    "signal",
    "jouet.store.config_repo",
    "jouet.hook.suggestions",
    "jouet.background.runner",
    "jouet.notes.serving",
    "jouet.sessions.hook_results",
    "jouet.llm.queue",
    "jouet.base.redact.loading",
)


def serve(address: str) -> None:
    os.chdir("/")
    stage = f"{address}.stage"
    loaded = _warm_up(stage)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with socket.socket(socket.AF_UNIX) as listener:
        with suppress(FileNotFoundError):
            os.unlink(address)
        listener.bind(address)
        listener.listen(BACKLOG)
        try:
            while True:
                to_child, to_parent = socket.socketpair()
                if os.fork() == 0:
                    to_child.close()
                    _child(listener, to_parent, stage)
                to_parent.close()
                with to_child:
                    if not _takes_a_call(to_child, address, loaded):
                        return
                    # A fork would slow that call down, so it waits for its end, or for another.
                    select([to_child, listener], [], [], QUICK_CALL_SECONDS)
        finally:
            if owns(address):
                os.unlink(address)


def _warm_up(stage: str) -> dict[str, int]:
    """Load the code and the agents' descriptions, and return the version of each file."""
    for module in PRELOADED:
        import_module(module)
    formats = [agent.format for agent in agents.every()]
    for _ in range(8):  # Enough for Python to tune its bytecode, which no child then has to.
        _rehearse(stage)
    gc.freeze()  # A collection in a child would otherwise copy every page.
    ours = (module for name, module in sys.modules.items() if name.startswith("jouet"))
    code = [module.__file__ for module in ours if module.__file__]
    return _versions([*code, *(data_file(each.agent.name) for each in formats)])


def _rehearse(stage: str) -> None:
    """Answer a made-up call in an empty home, for the sake of the memory that it touches."""
    payload = {"cwd": stage, "tool_name": "Bash", "tool_input": {"command": REHEARSED}}
    words = f"{agents.names()[0]}\0pre-tool\0--own"
    fields = (words, json.dumps(payload), stage, f"HOME={stage}", str(os.getpid()))
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(client.pack([os.fsencode(field) for field in fields]))
        theirs.shutdown(socket.SHUT_WR)
        _answer(ours, {})


def _versions(paths: Iterable[str]) -> dict[str, int]:
    return {path: os.stat(path).st_mtime_ns for path in paths}


def _takes_a_call(child: socket.socket, address: str, loaded: dict[str, int]) -> bool:
    """Wait for the child. False if it stays idle or dies, or if the code has changed.

    A new install has another address, so only an edit of the source has to be looked for.
    """
    deadline = time.monotonic() + IDLE_SECONDS
    while time.monotonic() < deadline and owns(address) and _versions(loaded) == loaded:
        if select([child], [], [], LOOK_SECONDS)[0]:
            return bool(child.recv(1))
    return False


def _child(listener: socket.socket, parent: socket.socket, stage: str) -> NoReturn:
    try:
        worker = os.getppid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.environ.clear()
        if not select([listener], [], [], 0)[0]:
            _rehearse(stage)
        if parent in select([listener, parent], [], [])[0]:
            os._exit(0)
        connection, _ = listener.accept()
        listener.close()
        parent.sendall(b"!")
        if not _answer(connection, os.environ) and worker == os.getpgid(0) == os.getppid():
            os.kill(worker, signal.SIGTERM)
        # Exiting frees every page, which would keep the client from its own last steps.
        connection.shutdown(socket.SHUT_WR)
        time.sleep(CLIENT_EXIT_SECONDS)
    finally:
        os._exit(0)


def _answer(connection: socket.socket, environ: MutableMapping[str, str]) -> bool:
    """Answer one call, with its variables in `environ`. Returns whether it wants a worker."""
    connection.settimeout(REQUEST_SECONDS)
    words, payload, cwd, variables, pid = client.unpack(client.receive(connection))
    connection.sendall(b"!")  # This fails if the client has given up on us.
    pairs = (variable.partition("=") for variable in os.fsdecode(variables).split("\0"))
    env = {name: value for name, _, value in pairs if name}
    environ.update(env)
    response = respond((os.fsdecode(words).split("\0"), payload, os.fsdecode(cwd), env, int(pid)))
    connection.sendall(client.pack([*client.steps_of(response), b""]))
    return response[3]


if __name__ == "__main__":
    serve(sys.argv[1])
