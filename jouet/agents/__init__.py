"""One package for each agent. Nothing outside this one asks which agent it is dealing with.

Each has `dialect`, which reads its payloads and writes its replies, `wiring`, which knows its
settings files, and `transcript`, which reads its past sessions. `events` and `transcript` here are
the forms that they all translate to. What else an agent can do is told by the modules that it has.
"""

from __future__ import annotations

import os
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

from jouet.agents.events import Event, Kind, Reply, Tool

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from pathlib import Path

    from jouet.agents.json_lines import Lines
    from jouet.agents.transcript import Header, Step

NAMES = ("claude", "codex", "gemini", "cursor")


class Dialect(Protocol):
    EVENTS: dict[Kind, str]
    """The agent's own name for each kind of event."""
    TOOLS: dict[str, Tool]
    """The kind of each of its shell, read and edit tools."""
    WARNS_BEFORE_A_CALL: bool
    """If not, a warning is held until the call has ended."""
    TELLS_THE_USER: bool
    """Whether the agent itself shows a `notice`. If not, the model is asked to pass it on."""
    NOTICE_KINDS: tuple[Kind, ...]
    """The events at which a `notice` can be given."""

    def read(self, event: str, payload: dict[str, Any]) -> Event | None:
        """`event` is one of `KINDS` or the agent's own name. None if it is no business of ours."""

    def answer(self, kind: Kind, reply: Reply) -> dict[str, Any] | None:
        """What to print. It never allows a call, which would skip the user's own prompt."""


def dialect(name: str) -> Dialect:
    return cast(Dialect, part(name, "dialect"))


class Reader(Protocol):
    def files(self, env: Mapping[str, str]) -> Iterable[Path]:
        """Every file that may be one of this agent's transcripts."""

    def header(self, lines: Lines) -> Header | None:
        """Reads only the first records. None if they are not in this agent's format."""

    def steps(self, lines: Lines, header: Header) -> Iterator[Step]:
        """What happened. It holds little in memory, however long the transcript is."""


def part(agent: str, module: str) -> Any:
    """A module of an agent's package. Whoever asks for it has a `Protocol` for what it holds."""
    return import_module(f"{__name__}.{agent}.{module}")


@cache
def having(module: str) -> tuple[str, ...]:
    """The agents whose package has this module."""
    here = os.path.dirname(__file__)
    return tuple(name for name in NAMES if os.path.exists(f"{here}/{name}/{module}.py"))


@cache
def readers() -> dict[str, Reader]:
    """The `transcript` module of each package here, by the package's name."""
    here = os.path.dirname(__file__)
    return {
        name: part(name, "transcript")
        for name in sorted(os.listdir(here))
        if os.path.exists(os.path.join(here, name, "transcript.py"))
    }
