"""The folder that each turn of a session ran in, for the agents that record it."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from msgspec import Raw

from jouet import agents

AGENTS = agents.having("turns")


def folder_reader(agent: str) -> Callable[[Raw], str | None]:
    """It gives the folder that one record names, and raises as msgspec does at a wrong one."""
    return cast(Callable[[Raw], str | None], agents.part(agent, "turns").folder)
