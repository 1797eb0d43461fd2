"""Start and stop the proxy's process.

Whoever starts the proxy binds the port, and hands the socket over together with a lock. So while
the lock is held, the port is ours, and that can be told without sending it anything.
"""

from __future__ import annotations

import os
import random
import socket
from contextlib import suppress

from jouet import __version__
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.locks import take
from jouet.base.own_processes import kill_group, spawn
from jouet.base.proxy_files import is_running, lock_file

MODULE = "jouet.proxy"
HOST = "127.0.0.1"
PORTS = range(20_000, 32_000)  # Below those that the system hands out by itself.
PORTS_TRIED = 50
ANSWER_SECONDS = 3
EXIT_SECONDS = 2
# The process gets no other variable, so it holds none of the user's keys.
INHERITED = ("HOME", "PATH", "TMPDIR", "LANG", "LC_", "XDG_", "JOUET_", "SSL_CERT_")
EXTRA_AUTHORITIES = "NODE_EXTRA_CA_CERTS"


class PortTaken(Precondition):
    """Another program listens on the proxy's port."""


def free_port(preferred: int) -> int:
    for port in filter(None, [preferred, *random.sample(PORTS, PORTS_TRIED)]):
        with suppress(OSError), socket.create_server((HOST, port)):
            return port
    raise Precondition(f"no port on {HOST} could be opened for the proxy")


def ensure(caller: Caller, port: int, token: str) -> None:
    """Leave a proxy of this version on the port. The caller holds the lock on the state."""
    if is_running(caller):
        with suppress(OSError):
            if _version_at(port, token) == __version__:
                return
        stop(caller)
    _start(caller, port)
    try:
        _version_at(port, token)
    except TimeoutError:
        pass  # It is still loading, and calls wait in its socket meanwhile.
    except OSError as error:
        raise Precondition("the proxy exits as it starts", hint="install jouet again") from error


def stop(caller: Caller) -> None:
    import psutil

    with suppress(FileNotFoundError, ValueError, psutil.Error), lock_file(caller).open() as lock:
        if not take(lock.fileno()) and MODULE in psutil.Process(pid := int(lock.read())).cmdline():
            kill_group(pid)
            take(lock.fileno(), EXIT_SECONDS)


def _start(caller: Caller, port: int) -> None:
    kept = (*INHERITED, EXTRA_AUTHORITIES)
    env = {name: value for name, value in caller.env.items() if name.startswith(kept)}
    with lock_file(caller).open("a+") as lock:
        if not take(lock.fileno(), EXIT_SECONDS):
            raise Precondition("the proxy doesn't answer, and can't be stopped from here")
        try:
            listener = socket.create_server((HOST, port))
        except OSError as error:
            why = os.strerror(error.errno or 0).lower()
            raise PortTaken(f"the proxy can't have its port, {port}: {why}") from error
        with listener:
            lock.truncate(0)
            number = listener.fileno()
            lock.write(str(spawn(env, MODULE, str(number), stdin=lock.fileno(), keep=[number])))


def _version_at(port: int, token: str) -> str:
    with socket.create_connection((HOST, port), ANSWER_SECONDS) as proxy:
        proxy.sendall(f"GET /{token}/version HTTP/1.0\r\nHost: {HOST}:{port}\r\n\r\n".encode())
        with proxy.makefile("rb") as answer:
            if not (said := answer.read()):
                raise ConnectionResetError
    return said.partition(b"\r\n\r\n")[2].decode(errors="replace")
