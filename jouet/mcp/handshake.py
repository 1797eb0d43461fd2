"""Answer a client's first requests before the MCP SDK is loaded.

Codex waits one second for a server's tools, and importing the SDK takes most of that. So the
greeting and the list of tools are answered here. The first message of any other kind starts the
SDK, which is given any earlier `initialize` again. A session that calls no tool never loads it.
"""

from __future__ import annotations

import json
import os
from typing import Any

from jouet import __version__
from jouet.base.documents import Json, dig
from jouet.mcp.tools import TOOLS

NAME = "jouet"
SERVER = {"name": NAME, "version": __version__}
CAPABILITIES = {"tools": {"listChanged": False}}
# The SDK negotiates any version of the protocol that is not named here.
GREETING_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
"""In these a session begins with `initialize`."""
STATELESS_VERSION = "2026-07-28"
"""In this one each request names the version, and each result has `STATELESS_FIELDS`."""
META = "io.modelcontextprotocol/"
STATELESS_FIELDS = {
    "resultType": "complete",
    "cacheScope": "private",
    "ttlMs": 0,
    "_meta": {f"{META}serverInfo": SERVER},
}
REPLAY_ID = "jouet-replayed-greeting"


class Connection:
    """Standard input and output, as lines. No feature or child process can reach them any more."""

    def __init__(self) -> None:
        self._incoming = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
        self._outgoing = os.fdopen(os.dup(1), "w", encoding="utf-8")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._replay: list[str] = []
        self._is_greeted = False

    def answer_until_the_sdk_is_needed(self) -> bool:
        """Return False if the client leaves before that."""
        while line := self._incoming.readline():
            if not self._answer(line):
                self._replay.append(line)
                return True
        return False

    def readline(self) -> str:
        return self._replay.pop(0) if self._replay else self._incoming.readline()

    def write(self, line: str) -> None:
        if REPLAY_ID not in line or dig(_parsed(line), "id") != REPLAY_ID:
            self._outgoing.write(line)

    def flush(self) -> None:
        self._outgoing.flush()

    def _answer(self, line: str) -> bool:
        message = _parsed(line)
        method, id = dig(message, "method"), dig(message, "id")
        if method == "notifications/initialized" and self._is_greeted:
            self._replay.append(line)
            return True
        if not (isinstance(id, int | str) and (result := self._result(method, message))):
            return False
        self.write(json.dumps({"jsonrpc": "2.0", "id": id, "result": result}) + "\n")
        self.flush()
        return True

    def _result(self, method: object, message: Json) -> Json | None:
        if self._is_greeted:
            return _tools() if method == "tools/list" else None
        version = dig(message, "params", "protocolVersion")
        if method == "initialize" and version in GREETING_VERSIONS:
            self._is_greeted = True
            self._replay.append(json.dumps(message | {"id": REPLAY_ID}))
            return {"protocolVersion": version, "capabilities": CAPABILITIES, "serverInfo": SERVER}
        if dig(message, "params", "_meta", f"{META}protocolVersion") != STATELESS_VERSION:
            return None
        if method == "server/discover":
            offer = {"supportedVersions": [STATELESS_VERSION], "capabilities": CAPABILITIES}
            return offer | STATELESS_FIELDS
        return _tools() | STATELESS_FIELDS if method == "tools/list" else None


def _tools() -> Json:
    return {"tools": [tool.definition() for tool in TOOLS]}


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
