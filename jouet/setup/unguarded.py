"""Finds a session whose transcript shows tool calls for which no hook of ours ran."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jouet import agents, hooklog
from jouet.agents.lines import Lines
from jouet.agents.transcript import Header, Prompt, ToolCall
from jouet.caller import Caller
from jouet.errors import Precondition
from jouet.sessions import catalog

SLACK_SECONDS = 2.0  # Between an agent's stamp on a call and the start of the call's hook.
MOST_READ = 20


class Unguarded(NamedTuple):
    header: Header
    last_call: float


def latest(
    caller: Caller, agent: str, installed_at: float, project: Path | None
) -> Unguarded | None:
    """Of the last day, or else since the hooks last fired. A later hook in its folder clears it."""
    if agent not in agents.readers():
        return None
    now, fired = caller.clock(), hooklog.last_fired(caller.places, agent) or 0
    since = max(min(fired, now - hooklog.RECENT_SECONDS), now - hooklog.HEARD_SECONDS, installed_at)
    read = 0
    for session in catalog.find(caller, since=since, project=project, harness=agent):
        header = session.header
        folder = header.cwd and os.path.realpath(header.cwd)
        heard = hooklog.last_heard_from(caller.places, agent, header.id, folder)
        covered = max(since, heard + SLACK_SECONDS)
        if session.modified > covered and read < MOST_READ:
            read += 1
            if (last_call := _last_call(agent, session)) > covered:
                return Unguarded(header, last_call)
    return None


def _last_call(agent: str, session: catalog.Listed) -> float:
    """Where calls have no time of their own, that of the prompt before them stands in."""
    prompted, last = session.header.started or 0.0, 0.0
    with suppress(Precondition, OSError):
        for step in agents.readers()[agent].steps(Lines(session.path), session.header):
            if isinstance(step, Prompt):
                prompted = step.at or prompted
            elif isinstance(step, ToolCall) and step.tool != "other":  # Some others fire no hook.
                last = max(last, step.at or prompted)
    return last
