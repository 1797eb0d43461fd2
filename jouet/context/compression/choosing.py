"""Choose the level at which a kind of output is compressed, as an action of `jouet context`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from jouet import agents
from jouet.base.caller import Caller
from jouet.base.errors import Precondition, Usage
from jouet.base.settings import COMPRESS
from jouet.edits import own_settings, toggle_setting
from jouet.edits.changes import Edit, Step, read_exactly, real_path

if TYPE_CHECKING:
    from jouet.context.waste import Action, Row

LEVELS: tuple[Action, ...] = ("light", "medium", "strong")
WARNING = "a hook can't shorten the output of a command that fails; `jouet test -- COMMAND` can"


def levels_for(row: Row) -> tuple[Action, ...]:
    agent = agents.find(row.agent)
    if not (row.kind == "output" and row.name in COMPRESS and agent and agent.replaces_output):
        return ()
    return tuple(filter(COMPRESS[row.name].accepts, LEVELS))


def check(row: Row, action: Action) -> None:
    if row.kind != "output":
        raise Usage(f"{row.name} is a {row.kind}, and --compress is for tool outputs")
    if not (levels := levels_for(row)):
        hint = "`jouet test` shortens a test run in any agent, and `jouet proxy` clears old outputs"
        raise Usage(f"{row.name} is a kind of tool output that no hook can compress", hint=hint)
    if action not in levels:
        hint = f"add --compress {'|'.join(levels)}"
        raise Usage(f"{row.name} is a kind of tool output", hint=hint)


def edit(caller: Caller, rows: Sequence[Row], level: Action) -> Edit:
    """Edit this machine's settings, which win over those that are synced."""
    path = real_path(caller.places.config / own_settings.LOCAL)
    old = read_exactly(path)
    text, steps = old or "", list[Step]()
    for setting in dict.fromkeys(COMPRESS[row.name] for row in rows):
        if caller.settings[setting] == level:
            raise Precondition(f"{setting.key} is {level} already")
        keys = tuple(setting.key.split("."))
        text, step = toggle_setting.flip(text, path, keys, level, listed=False)
        steps.append(step)
    return Edit(path, old, text, steps=tuple(steps))
