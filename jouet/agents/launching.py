"""How an agent starts an MCP server, for the agents whose transcripts leave out its tools."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

from jouet import agents
from jouet.agents.wiring import Env
from jouet.base.documents import Json

UNRECORDED = agents.having("launching")


class Launch(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    """What the server gets beyond the usual few, such as HOME and PATH."""
    cwd: str | None
    only: list[str] | None
    """The tools that the agent takes from it. None is all."""
    without: list[str]
    added: int = 0
    """Characters that the agent adds to the definition of each tool."""


def launcher(agent: str, env: Env) -> Callable[[Json], Launch]:
    """It reads an entry of the agent's list of servers, and raises `ValueError` at a wrong one."""
    launch = agents.part(agent, "launching").launch
    return cast(Callable[[Json], Launch], partial(launch, env=env))
