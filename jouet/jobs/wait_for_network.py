"""Wait for a port or a URL to answer."""

from __future__ import annotations

import ipaddress
import queue
import socket
import threading
from collections.abc import Callable
from urllib.parse import urlsplit

from jouet.base.errors import Usage
from jouet.base.redact import redact
from jouet.jobs.waits import Patience

PAUSES = (0.05, 1)
SHORTEST_TRY_SECONDS = 1
CONNECT_SECONDS = 5
REPLY_SECONDS = 60


def listening(address: str, patience: Patience) -> tuple[str, int]:
    """`address` is a port on this machine, or HOST:PORT."""
    try:
        parts = urlsplit(f"//{address}" if ":" in address else f"//localhost:{address}")
        host, port = parts.hostname or "localhost", parts.port
        host.encode("idna")
    except ValueError:
        port = None
    if not port:
        raise Usage("give a port from 1 to 65535, or HOST:PORT")

    def connect() -> int | str:
        try:
            socket.create_connection((host, port), CONNECT_SECONDS).close()
        except OSError as error:
            return error.strerror or str(error)
        return port

    return host, _until_answered(f"{host}:{port}", connect, patience)


def serving(url: str, patience: Patience) -> tuple[str, int]:
    """The URL as it may be shown, and its status once that is below 400."""
    import requests

    try:
        parts = urlsplit(url)
        requests.Request("GET", url).prepare()
    except ValueError:
        parts = None
    if not parts or parts.scheme not in ("http", "https") or not parts.hostname:
        raise Usage("give a URL such as http://localhost:3000/health")
    session = requests.Session()
    session.trust_env = not _is_loopback(parts.hostname)

    def get() -> int | str:
        limits = (CONNECT_SECONDS, REPLY_SECONDS)
        try:
            with session.get(url, timeout=limits, stream=True, allow_redirects=False) as reply:
                return reply.status_code if reply.ok else f"HTTP {reply.status_code}"
        except (OSError, ValueError) as error:
            return _root_cause(error)

    shown = redact(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")
    return shown, _until_answered(shown, get, patience)


def _until_answered(what: str, attempt: Callable[[], int | str], patience: Patience) -> int:
    """An attempt gives a number, or says what is wrong.

    It runs in a thread, because no socket timeout bounds a name lookup or a trickling reply.
    """
    answers = queue.SimpleQueue[int | str]()
    while True:
        threading.Thread(target=lambda: answers.put(attempt()), daemon=True).start()
        try:
            answer = answers.get(timeout=max(patience.left, SHORTEST_TRY_SECONDS))
        except queue.Empty:
            answer = "no answer"
        if isinstance(answer, int):
            return answer
        patience.pause(f"{what}: {answer}", *PAUSES)


def _root_cause(error: BaseException) -> str:
    """The system's words only: the library's own messages quote the URL, secrets and all."""
    while error.__context__:
        error = error.__context__
    return getattr(error, "strerror", None) or type(error).__name__


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
