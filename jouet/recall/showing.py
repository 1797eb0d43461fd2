"""Show one turn in full, with as many of its neighbours as a budget of tokens has room for."""

from __future__ import annotations

import os
import shlex
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from jouet import agents
from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.records import Record
from jouet.base.text import count, tokens_in
from jouet.recall import asking, require_on
from jouet.recall.asking import Session, View
from jouet.recall.hits import EXCERPT, NOTICE, Hit, hit

if TYPE_CHECKING:
    from jouet.sessions.store import Progress

BUDGET_TOKENS = 2000
LEAST_TOKENS = 300
FRAME_TOKENS = 100  # For the notice and the closing lines.
OWN_SHARE = 0.7  # Of the budget, for the turn itself, if it has neighbours.
NEIGHBOURS = 3  # On each side.


class Shown(Record, frozen=True):
    notice: str
    id: str
    turns: tuple[Hit, ...]
    """The turn and its neighbours, in order."""
    total_turns: int
    resume: str | None = None
    """The command that resumes the session, while its agent still has the transcript."""
    warnings: tuple[str, ...] = ()


def show(
    caller: Caller,
    id: str,
    *,
    everywhere: bool = False,
    budget: int = BUDGET_TOKENS,
    progress: Progress | None = None,
) -> Shown:
    """`id` is a hit's. A session's id alone, or the start of one, stands for its last turn."""
    require_on(caller)
    name, number = parts(id)

    def question(view: View) -> Shown:
        session = view.named(name)
        rows = dict(view.turns("t.number, t.row", "t.session = ?", session.row))
        chosen = len(rows) if number is None else number
        if chosen not in rows:
            raise NotFound(f"session {session.id} has {count(len(rows), 'turn')}, counted from 1")
        room = budget - FRAME_TOKENS
        own = _in_full(view, rows[chosen], int(room * OWN_SHARE) if len(rows) > 1 else room)
        turns, room = {chosen: own}, room - _size(own)
        for near in sorted(rows, key=lambda other: abs(other - chosen))[1:]:
            neighbour = hit(view, rows[near])
            room -= _size(neighbour)
            if room < 0 or abs(near - chosen) > NEIGHBOURS:
                break
            turns[near] = neighbour
        ordered = tuple(turns[each] for each in sorted(turns))
        resume = _resume(view, session)
        return Shown(NOTICE, own.id, ordered, len(rows), resume, tuple(view.warnings))

    return asking.ask(caller, question, everywhere=everywhere, progress=progress)


def parts(id: str) -> tuple[str, int | None]:
    """Part a hit's id into the session's and the turn's number."""
    name, colon, number = id.rpartition(":")
    return (name, int(number)) if colon and number.isdecimal() and len(number) < 9 else (id, None)


def _in_full(view: View, row: int, room: int) -> Hit:
    """Halve the lists, and then the texts, until the turn fits."""
    turn = view.index.turn(row)
    lists = turn.said, turn.commands, turn.errors
    items, characters = max(map(len, lists)), max(len(turn.request), len(turn.answer))
    while True:
        brief = hit(view, row, most=characters)
        start = -items if items else max(map(len, lists))
        full = replace(
            brief,
            said=turn.said[start:],
            commands=turn.commands[start:],
            errors=turn.errors[start:],
            left_out=brief.left_out + turn.left_out + sum(len(each[:start]) for each in lists),
        )
        if _size(full) <= room or (not items and characters < EXCERPT // 4):
            return full
        if items:
            items //= 2
        else:
            characters = characters * 3 // 4


def _size(one: Hit) -> int:
    return tokens_in(len(msgspec.json.encode(one)))


def _resume(view: View, session: Session) -> str | None:
    agent = agents.find(session.harness)
    paths = view.index.rows("SELECT path FROM transcripts WHERE id = ?", session.id)
    if not (agent and agent.resumes_with and any(os.path.exists(path) for (path,) in paths)):
        return None
    if not (session.id + session.cwd).isprintable() or session.id.startswith("-"):
        return None
    command = shlex.join([agent.program, *agent.resumes_with, session.id])
    is_elsewhere = os.path.isdir(session.cwd) and session.cwd != str(view.caller.cwd)
    return f"cd {shlex.quote(session.cwd)} && {command}" if is_elsewhere else command
