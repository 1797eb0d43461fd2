"""Starting the learning loop, and saying what it did."""

from __future__ import annotations

from contextlib import suppress

from jouet import agents
from jouet.agents.events import Reply
from jouet.base import detached
from jouet.base.caller import Caller
from jouet.base.settings import LEARN_SESSIONS, WORK_BACKGROUND
from jouet.hook.invocation import Visit
from jouet.notes.learning import background, progress

LEARNER = "jouet.background.learner"
TRANSCRIPT_VARIABLE = "JOUET_ENDED_TRANSCRIPT"
DUE_VARIABLE = "JOUET_CATCH_UP"
HOW_TO_STOP = " Hooks start the runner for this; `work.background = false` stops that."


def start(caller: Caller, ended: str = "") -> None:
    """Start the learner if a catch-up is due, or for the transcript of a session that `ended`."""
    if background.is_on(caller) and ((due := background.take_turn(caller)) or ended):
        env = {**caller.env, TRANSCRIPT_VARIABLE: ended, DUE_VARIABLE: "1" if due else ""}
        detached.start(Caller(caller.cwd, env, caller.pid), LEARNER)


def at_prompt(visit: Visit) -> None:
    start(visit.caller)


def at_end(visit: Visit) -> None:
    transcript = visit.event.transcript if visit.caller.settings[LEARN_SESSIONS] else None
    start(visit.caller, transcript or "")


def remind(visit: Visit) -> Reply | None:
    if visit.event.source == "resume" or not background.is_on(visit.caller):
        return None
    return Reply(context=background.reminder(visit.caller))


def report(visit: Visit) -> Reply | None:
    caller = visit.caller
    if not (background.is_on(caller) and agents.get(visit.agent).shows_notices):
        return None
    line = progress.take(caller)
    if line and background.may_spend(caller) and WORK_BACKGROUND.key not in caller.settings.chosen:
        # Whoever turned the runner on by hand may not know that hooks start it.
        told = caller.places.state / "work-background.told"
        with suppress(OSError):
            told.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            told.touch(exist_ok=False)
            line += HOW_TO_STOP
    return Reply(notice=line)
