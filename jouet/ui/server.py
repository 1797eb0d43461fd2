"""Listening on loopback until the user stops it."""

from __future__ import annotations

import errno
import secrets
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import uvicorn

from jouet.caller import Caller
from jouet.errors import Failed, Precondition
from jouet.ui.app import Site
from jouet.ui.main_thread import MainThread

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
