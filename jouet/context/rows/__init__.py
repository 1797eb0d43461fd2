"""This package makes a row for each part of the context: its cost, its use and what to do.

`instructions` makes the rows of instruction files, whose need it tells by `call_terms`, and
`tools_and_skills` makes the rest. Here they are put together, for one repository or for all.
"""

from __future__ import annotations

import os
from datetime import UTC, date, datetime
from pathlib import Path

from msgspec.structs import replace

from jouet import agents
from jouet.base import settings
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.text import count, some, unicode
from jouet.context import decisions, measuring
from jouet.context.prices import Prices
from jouet.context.rows import call_terms, instructions, tools_and_skills
from jouet.context.waste import KEY, Action, Kind, Row, Survey, Tally, Waste, tally_parts, unpriced
from jouet.sessions import catalog, store
from jouet.sessions.store import Cached

__all__ = ["Action", "Kind", "Row", "Survey", "find", "kept", "survey"]


DAY = 86400
INSTRUCTION_FILES = sorted({agent.instructions for agent in agents.every()})


def survey(
    caller: Caller,
    *,
    everywhere: bool = False,
    days: int | None = None,
    progress: store.Progress = store.no_progress,
) -> Survey:
    """Of the last `days`. Outside a repository, it is of all of them."""
    project, days = _scope(caller, everywhere, days)
    since, prices = max(caller.clock() - days * DAY, 0), Prices(caller)
    unreadable: list[str] = []
    sessions = measuring.sessions(
        caller, since=since, project=project, progress=progress, unreadable=unreadable.append
    )
    sessions = [one for one in sessions if one.days]
    counted = tally_parts(sessions, prices)

    others = tools_and_skills.Parts(caller, sessions, project)
    rows = [others.row(part, tally) for part, tally in counted.items() if part[0] != "instructions"]
    read = {
        Path(name): tally for (kind, _, name), tally in counted.items() if kind == "instructions"
    }
    of_sections, unread = _sections(caller, read, since, project, progress)
    every_day = [day for one in sessions for day in one.days]
    found = Survey(
        sorted(rows + of_sections, key=lambda row: (-row.wasted, -row.window, -row.per_prompt)),
        len({one.parent or one.id for one in sessions}),
        sum(day.prompts for day in every_day),
        days,
        datetime.fromtimestamp(caller.clock(), UTC),
        project=unicode(project) if project else None,
        unpriced=tuple(sorted(unpriced(sessions, prices))),
        advice="" if sessions else _advice(caller, project, days),
        unread=tuple(map(unicode, unreadable + unread)),
    )
    return _as_it_stands(caller, Cached(caller, Survey, "survey", project, days).put(found))


def kept(caller: Caller, *, everywhere: bool = False, days: int | None = None) -> Survey | None:
    """What `survey` last answered, at once and however old, but for decisions since."""
    found = Cached(caller, Survey, "survey", *_scope(caller, everywhere, days)).get()
    return found and _as_it_stands(caller, found)


def _scope(caller: Caller, everywhere: bool, days: int | None) -> tuple[Path | None, int]:
    if days is not None and not 1 <= days <= settings.MAX_NUMBER:
        raise Usage(f"the window is from 1 to {settings.MAX_NUMBER} days, not {days}")
    project = caller.worktree.root if caller.worktree and not everywhere else None
    return project, days or caller.settings[settings.CONTEXT_DAYS]


def _sections(
    caller: Caller,
    read: dict[Path, Tally],
    since: float,
    project: Path | None,
    progress: store.Progress,
) -> tuple[list[Row], list[str]]:
    """Their rows, and what is wrong with the files that have none."""
    own = [project / name for name in INSTRUCTION_FILES] if project else []
    files = {path.resolve(): Tally() for path in own if os.path.isfile(path)} | read
    on_disk = {path: tally for path, tally in files.items() if os.path.isfile(path)}
    readers = {one.session.path for tally in on_disk.values() for one in tally.carriers}
    unread: list[str] = []
    paths, kind = sorted(readers), list[call_terms.PromptTerms]
    done = store.summaries(
        caller, "terms", kind, call_terms.of_file, paths, progress, unread.append
    )
    rows = [_vanished(path, read[path]) for path in read if path not in on_disk]
    for path, tally in on_disk.items():
        try:
            rows += instructions.rows(caller, path, tally, done, since=since, project=project)
        except (Precondition, OSError) as error:
            unread.append(str(error))
    return rows, unread


def _vanished(path: Path, tally: Tally) -> Row:
    row = tools_and_skills.sized("section", "", unicode(path), tally)
    return replace(row, name="(whole file)", path=row.name, why="the file is no longer there")


def _as_it_stands(caller: Caller, found: Survey) -> Survey:
    """With its sums, which follow what has been decided since it was made."""
    decided = decisions.standing(caller)
    rows = [
        replace(row, suggested=False, why="you have already cut or dismissed it")
        if row.suggested and row.key in decided
        else row
        for row in found.rows
    ]
    judged = [row for row in rows if row.needed is not None]
    return replace(
        found,
        rows=rows,
        suggested=Waste.of([row for row in judged if row.suggested]),
        outputs=Waste.of([row for row in judged if row.kind == "output"]),
        unknown=len(rows) - len(judged),
    )


def _advice(caller: Caller, project: Path | None, days: int) -> str:
    dates = catalog.start_dates(caller, project)
    if not dates and project and catalog.start_dates(caller, None):
        return "No session has run in this repository. `jouet context --all` shows the others."
    if not dates:
        return measuring.NO_SESSIONS
    today = date.fromtimestamp(caller.clock())
    if (today - dates[0]).days < days:
        return measuring.NO_USAGE
    command = f"jouet context{'' if project else ' --all'} --days {(today - dates[0]).days + 1}"
    return f"No model calls in the last {count(days, 'day')}. `{command}` shows the older ones."


def find(caller: Caller, wanted: str, *, everywhere: bool = False, days: int | None = None) -> Row:
    """By key, by name, or as `kind:name` or `file:name`. This repository's row comes first.

    A key may come from a survey of any scope, so it is looked for further afield than a name.
    """
    here = survey(caller, everywhere=everywhere, days=days).rows
    named = [row for row in here if row.key == wanted] or [
        row for row in here if wanted.casefold() in _names(row)
    ]
    if len(named) > 1:
        keys = [f"{row.key} ({row.path or f'{row.agent} {row.kind}'})" for row in named]
        raise Usage(f"`{wanted}` names {len(named)} rows: {some(keys)}", hint="give its key")
    if named:
        return named[0]
    if KEY.fullmatch(wanted):
        ever = settings.MAX_NUMBER
        for anywhere, length in ((True, days), (everywhere, ever), (True, ever)):
            for row in survey(caller, everywhere=anywhere, days=length).rows:
                if row.key == wanted:
                    return row
    raise NotFound(f"no row is called `{wanted}`", hint="`jouet context` lists them")


def _names(row: Row) -> set[str]:
    owners = [row.kind, Path(row.path).name if row.path else row.agent]
    return {name.casefold() for name in (row.name, *(f"{one}:{row.name}" for one in owners))}
