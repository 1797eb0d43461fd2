"""Decide who may open the page, and what a browser may do with a response.

The token is the first part of every path. A cookie would be sent to every other server on
loopback too, because browsers share cookies between the ports of one host.
"""

from __future__ import annotations

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOSTS = ("127.0.0.1", "localhost")
MAX_FORM_BYTES = 1_000_000
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token.encode()
        self._hosts = {host if port == 80 else f"{host}:{port}" for host in HOSTS}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        headers = Headers(scope=scope)
        if headers.get("host") not in self._hosts:
            return PlainTextResponse("jouet answers only at 127.0.0.1 and localhost.\n", 403)
        token = scope["path"].removeprefix("/").partition("/")[0]
        if not compare_digest(token.encode(), self._token):
            return PlainTextResponse("Open the whole address that `jouet ui` printed.\n", 403)
        if scope["method"] in ("GET", "HEAD"):
            return None
        if not _sent_by_this_page(headers):
            return PlainTextResponse("jouet takes forms only from its own page.\n", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_FORM_BYTES:
            limit = f"A form states its length, and holds at most {MAX_FORM_BYTES:,} bytes.\n"
            return PlainTextResponse(limit, 413)
        return None


def _sent_by_this_page(headers: Headers) -> bool:
    """Under `no-referrer` a form's Origin is `null`, so the browser must vouch for it instead."""
    if headers.get("origin") == "null":
        return headers.get("sec-fetch-site") == "same-origin"
    return headers.get("origin") == f"http://{headers['host']}"
