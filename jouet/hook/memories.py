"""The daily check of memories, which waits on GitHub and so runs detached."""

from __future__ import annotations

from jouet import agents
from jouet.base import detached
from jouet.base.settings import WIND, WIND_MEMORIES
from jouet.hook.invocation import Visit

# The check needs the table of commands, which only the command line has.
MODULE = "jouet.cli.wind.memories"
EVERY_SECONDS = 24 * 3600


def check_daily(visit: Visit) -> None:
    caller, settings = visit.caller, visit.caller.settings
    if settings.errors or not (settings[WIND] and settings[WIND_MEMORIES]):
        return
    turn = caller.places.state / "wind-memories.turn"
    if detached.take_turn(caller, turn, EVERY_SECONDS) and agents.any_memory(caller.env):
        detached.start(caller, MODULE)
