"""Work out each line of a bare `jouet`, with one function for each.

Each imports its own feature, so that it loads only if needed.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.records import Record
from jouet.base.redact import redact
from jouet.base.settings import WORK_RUNNER
from jouet.base.text import ago, count, shorten, some, unicode
from jouet.handoff.worktrees import Row, overview
from jouet.store.checkout import Checkout

MAX_QUOTED = 40
MOST_NAMED = 3
NOTES_BUDGET_SECONDS = 0.5
WEEK_SECONDS = 7 * 86_400  # Looking further back for a repository's session opens every transcript.


class Step(Record, frozen=True):
    command: str
    why: str


class Finding(NamedTuple):
    text: str
    step: Step | None = None
    worktrees: tuple[Row, ...] = ()


@dataclass(frozen=True)
class Here:
    caller: Caller

    @cached_property
    def checkout(self) -> Checkout | None:
        return Checkout.of(self.caller) if self.caller.worktree else None

    def ago(self, moment: float) -> str:
        return ago(self.caller.clock() - moment)


def hooks(here: Here) -> Finding:
    from jouet.setup import doctor

    found = doctor.examine(here.caller)
    installed = [agent for agent in found.agents if agent.installed or agent.plugin]
    problems = [one for one in found.problems if one.code not in ("faults", "not_installed")]
    text, step = "not installed", Step("jouet setup", "adds hooks to your agents, and asks first")
    if installed:
        fired = max(agent.last_fired or 0 for agent in installed)
        when = f"last fired {here.ago(fired)}" if fired else "not fired yet"
        text = f"in {some([agent.name for agent in installed])}; {when}"
        if lacking := [one.name for one in found.agents if one.found and one not in installed]:
            text += f"; not in {some(lacking)}"
    if problems:
        text += f"; {count(len(problems), 'problem')}"
        return Finding(text, Step("jouet doctor", "says what is wrong, and how to mend it"))
    return Finding(text, None if installed else step)


def faults(here: Here) -> Finding | None:
    recent = hook_log.recent_faults(here.caller)
    if not recent:
        return None
    text = f"{len(recent)} in the last day, the latest {here.ago(recent[-1].at)}"
    return Finding(text, Step("jouet doctor", "lists the faults"))


def questions(here: Here) -> Finding | None:
    from jouet.rules import grants

    if not (waiting := grants.waiting(here.caller)):
        return None
    calls = some([f"{one.code} ({_quoted(one.call)})" for one in waiting], MOST_NAMED)
    step = Step("jouet rule allow", "lists the stopped calls, and with a code lets one run")
    return Finding(f"{count(len(waiting), 'stopped call')} waiting for your yes: {calls}", step)


def handoff(here: Here) -> Finding:
    if not here.checkout:
        return Finding("none, since this folder is not in a git repository")
    from jouet.handoff import store
    from jouet.handoff.store import read

    if (path := store.latest_file(here.checkout)).exists():
        last, whose = read(path), ""
    else:
        # As a pickup does, fall back on the newest of this branch.
        stored, _ = store.newest_first(here.checkout)
        if not stored:
            return Finding("none yet; the hooks write one when a session ends")
        branch = unicode(here.checkout.repository.current_branch() or "")
        if not (related := [one for one in stored if one.home_branch == branch]):
            step = Step("jouet handoff --list", "lists the handoffs, for `jouet pickup --from`")
            return Finding(f"none for this branch; {len(stored)} for others", step)
        last, whose = related[0], " in another worktree"
    note = f": {_quoted(last.note)}" if last.note else ""
    text = f"{here.ago(last.written_at.timestamp())}{whose}, on {_quoted(last.title)}{note}"
    return Finding(text, Step("jouet pickup", "prints the handoff, and what has drifted since"))


def jobs(here: Here) -> Finding | None:
    from jouet.jobs import store

    started = store.of_worktree(here.checkout) if here.checkout else []
    running = [_quoted(job.name or job.command) for job in started if job.state == "running"]
    return Finding(f"{len(running)} running: {some(running, MOST_NAMED)}") if running else None


def sync(here: Here) -> Finding:
    from jouet.sync import background, conflicts, opt_in, opted_in_dir, personal_repository

    caller = here.caller
    common_dir = opted_in_dir(caller)
    chosen = opt_in.read(common_dir) if common_dir else opt_in.OptIn()
    state = bool(chosen.id or chosen.remotes)
    synced = ["your rules"] * bool(personal_repository.url(caller)) + ["this repository"] * state
    synced += ["the sessions that recall remembers here"] * chosen.recall
    if not synced:
        return Finding("off")
    text = "on for " + " and ".join(synced)
    if caller.worktree and not state:
        text += ", but not this repository" + "'s handoffs and notes" * chosen.recall
    if held := conflicts.paths(caller):
        text += f"; {count(len(held), 'file')} in conflict"
        return Finding(text, Step("jouet sync resolve", "shows the conflicts"))
    if failure := background.last_failure(caller):
        text += f"; failed {here.ago(failure.at)}"
        return Finding(text, Step("jouet sync", "tries again, and says what stops it"))
    return Finding(text)


def notes(here: Here) -> Finding | None:
    if not here.checkout:
        return None
    from jouet.cli.status.note_counts import statuses

    counted = statuses(here.checkout, NOTES_BUDGET_SECONDS)
    text = ", ".join(f"{number} {status}" for status, number in counted.items() if number)
    amiss = counted["stale"] or counted["violated"] or counted["broken"] or counted["damaged"]
    step = Step("jouet notes check", "shows what has changed under the notes")
    return Finding(text or "none yet", step if amiss else None)


def wind(here: Here) -> Finding | None:
    from jouet.ledger import repository_of
    from jouet.wind import session_start_lines
    from jouet.wind.kinds import can_be_adopted
    from jouet.wind.note_storage import Pages

    places, worktree = here.caller.places, here.caller.worktree
    relevant = (None, worktree and repository_of(worktree))
    pending = [
        id
        for id, note in Pages(session_start_lines.folder(places)).notes.items()
        if note.state == "pending" and note.repository in relevant
        if can_be_adopted(here.caller, note) and not session_start_lines.has_lapsed(places, id)
    ]
    if not pending:
        return None
    text = f"{count(len(pending), 'suggestion')} pending: {some(sorted(pending))}"
    return Finding(text, Step("jouet wind", "lists the suggestions"))


def work(here: Here) -> Finding | None:
    from jouet.llm.queue import Queue

    queue = Queue(here.caller)
    # What the hooks queued waits for a runner that the user may never want.
    unasked = {entry.item.id for entry in queue.entries() if entry.unasked}
    wanted = here.caller.settings[WORK_RUNNER]
    if not (waiting := [item for item in queue.waiting() if wanted or item.id not in unasked]):
        return None
    tokens = sum(item.estimated_tokens for item in waiting)
    text = f"{count(len(waiting), 'item')} waiting for a model, about {tokens:,} tokens"
    return Finding(text, Step("jouet work list", "shows what waits"))


def sessions(here: Here) -> Finding | None:
    from jouet.sessions import catalog

    caller, latest = here.caller, "the latest"
    last = None
    if caller.worktree:
        with suppress(NotFound):
            since = caller.clock() - WEEK_SECONDS
            [last] = catalog.choose(caller, since=since, project=caller.worktree.root, most=1)
        latest = "the latest" if last else "none here in the last week; the latest on this machine"
    try:
        last = last or catalog.choose(caller, since=0.0, most=1)[0]
    except NotFound:
        return None
    text = f"{latest} was {here.ago(last.modified)}, in {last.header.harness}"
    return Finding(text, Step("jouet audit", "shows where your sessions' tokens and time went"))


def worktrees(here: Here) -> Finding | None:
    rows = tuple(overview(here.checkout)) if here.checkout else ()
    live = {one.session for row in rows for one in row.sessions if one.live}
    text = f"{len(rows)}, with {count(len(live), 'live session')}" if live else str(len(rows))
    return Finding(text, worktrees=rows) if rows else None


def _quoted(text: str) -> str:
    return shorten(" ".join(redact(text).split()), MAX_QUOTED)


# In the order in which their steps are worth taking. The worktrees come last, above their rows.
PARTS: dict[str, Callable[[Here], Finding | None]] = {
    part.__name__: part
    for part in (
        hooks,
        faults,
        questions,
        handoff,
        jobs,
        sync,
        notes,
        wind,
        work,
        sessions,
        worktrees,
    )
}
