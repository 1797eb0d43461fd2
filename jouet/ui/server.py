"""Listen on loopback until the user stops it, and open the page in a browser."""

from __future__ import annotations

import errno
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from html import escape
from pathlib import Path
from queue import SimpleQueue
from tempfile import NamedTemporaryFile
from typing import Any

import uvicorn

from jouet.base.caller import Caller
from jouet.base.errors import Failed, Precondition
from jouet.ui.app import Site


class MainThread(Executor):
    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()

    def submit(self, work: Callable[..., Any], /, *args: Any, **options: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._jobs.put((future, partial(work, *args, **options)))
        return future

    def serve(self) -> None:
        """Do what is submitted, one job at a time, until `stop`."""
        for future, work in iter(self._jobs.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)

    def stop(self) -> None:
        self._jobs.put(None)


REDIRECT = """\
<!doctype html>
<title>jouet</title>
<meta http-equiv="refresh" content="0;url={url}">
<a href="{url}">Open jouet</a>
"""


@contextmanager
def in_browser(url: str) -> Iterator[None]:
    """The browser is given a file that leads to `url`, which only this user can read."""
    with NamedTemporaryFile("w", prefix="jouet-", suffix=".html") as file:
        file.write(REDIRECT.format(url=escape(url)))
        file.flush()
        # Some browsers return only when they are closed.
        address = Path(file.name).as_uri()
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        yield


HOST = "127.0.0.1"
TOKEN_BYTES = 24
SHUTDOWN_SECONDS = 2


class Server:
    """Its address takes connections from the start, and they are answered once it runs."""

    def __init__(
        self,
        caller: Caller,
        port: int,
        *,
        everywhere: bool,
        explain: Callable[[BaseException], Failed],
    ) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            why = "is in use" if error.errno == errno.EADDRINUSE else "may not be listened on"
            hint = "without --port, jouet takes a free one" if port else None
            raise Precondition(f"port {port} {why}", hint=hint) from error
        self.port: int = self._socket.getsockname()[1]
        token = secrets.token_urlsafe(TOKEN_BYTES)
        self._main_thread = MainThread()
        self._site = Site(caller, token, self.port, explain, everywhere, self._main_thread)
        self._app = self._site.app()

    def url(self, tab: str) -> str:
        return f"http://{HOST}:{self.port}{self._site.path(tab)}"

    def run(self) -> None:
        config = uvicorn.Config(
            self._app,
            access_log=False,  # Each line would hold the token.
            log_level="critical",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        server = uvicorn.Server(config)
        with ThreadPoolExecutor(1) as beside:
            serving = beside.submit(server.run, [self._socket])
            serving.add_done_callback(lambda _: self._main_thread.stop())
            try:
                self._main_thread.serve()
            finally:
                server.should_exit = True
        serving.result()
