"""Answer a client's first requests before the MCP SDK is loaded.

Codex waits one second for a server's tools, and importing the SDK takes most of that. So the
greeting and the list of tools are answered here. The first message of any other kind starts the
SDK, which is then given the same greeting. A session that calls no tool never loads it.
"""

from __future__ import annotations

import json
import os
from typing import Any

from jouet import __version__
from jouet.base.documents import Json, dig
from jouet.mcp.tools import TOOLS

NAME = "jouet"
VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
"""The versions of the protocol that begin with `initialize`. The SDK negotiates any other."""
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
        result: Json
        match _parsed(line):
            case {
                "method": "initialize",
                "id": int() | str() as id,
                "params": {
                    "protocolVersion": version,
                    "capabilities": {},
                    "clientInfo": {"name": str(), "version": str()},
                },
            } as greeting if version in VERSIONS and not self._is_greeted:
                self._is_greeted = True
                self._replay.append(json.dumps({**greeting, "id": REPLAY_ID}))
                result = {
                    "protocolVersion": version,
                    "capabilities": {"tools": {"listChanged": False}},
                    "serverInfo": {"name": NAME, "version": __version__},
                }
            case {"method": "notifications/initialized"} if self._is_greeted:
                self._replay.append(line)
                return True
            case {"method": "tools/list", "id": int() | str() as id} if self._is_greeted:
                result = {"tools": [tool.definition() for tool in TOOLS]}
            case _:
                return False
        self.write(json.dumps({"jsonrpc": "2.0", "id": id, "result": result}) + "\n")
        self.flush()
        return True


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
