"""One package for each agent. Nothing outside this one asks which agent it is dealing with.

Each has `dialect`, which reads its payloads and writes its replies, and `wiring`, which knows
its settings files. `events` is the form that they all translate to.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any, Protocol, cast

from jouet.agents.events import Event, Kind, Reply

NAMES = ("claude", "codex", "gemini", "cursor")


class Dialect(Protocol):
    WARNS_BEFORE_A_CALL: bool
    """If not, a warning is held until the call has ended."""

    def read(self, event: str, payload: dict[str, Any]) -> Event | None:
        """`event` is one of `KINDS` or the agent's own name. None if it is no business of ours."""

    def answer(self, kind: Kind, reply: Reply) -> dict[str, Any] | None:
        """What to print. It never allows a call, which would skip the user's own prompt."""


def dialect(name: str) -> Dialect:
    return cast(Dialect, import_module(f"jouet.agents.{name}.dialect"))
