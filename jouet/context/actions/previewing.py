"""Work out what an action on some rows would change. No file is touched."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from jouet import agents
from jouet.agents.settings import Switch
from jouet.base.caller import Caller
from jouet.base.documents import Json
from jouet.base.errors import Precondition, Usage
from jouet.base.places import Worktree
from jouet.context import instruction_sections
from jouet.context.actions import edits, toggle_setting
from jouet.context.actions.edits import Edit, Preview, Step, read_exactly

if TYPE_CHECKING:
    from jouet.context.rows.row import Action, Row

# An agent may keep its own state in the file that lists its servers.
MAX_SETTINGS_BYTES = 64 << 20
SETTINGS_KEPT = 32

Reader = Callable[[Path], str | None]


def available(caller: Caller, kind: str, agent: str, name: str, project: Path | str | None) -> bool:
    """Whether the part can be switched off: it isn't off or gone already, and isn't a core tool."""
    try:
        return _switch(caller, kind, agent, name, project) is not None
    except (Precondition, OSError):
        return True  # The preview will say what is wrong with the file.


def preview(
    caller: Caller, rows: Sequence[Row], action: Action, *, read: Reader = read_exactly
) -> Preview:
    """One edit for each file. `read` gives a file's text, to edit another version of it."""
    rows = list({row.key: row for row in rows}.values())
    check(rows, action)
    if action == "off":
        return _switch_off(caller, rows, read)
    edits = [
        _cut(caller, path, [row for row in rows if _real(row.path or "") == path], action, read)
        for path in dict.fromkeys(_real(row.path or "") for row in rows)
    ]
    return Preview(edits, [], rows, action)


def check(rows: Sequence[Row], action: Action) -> None:
    """Refuse an action that isn't for rows of these kinds."""
    if not rows:
        raise Usage("name at least one row", hint="`jouet context` lists them")
    for row in rows:
        if row.kind == "output":
            raise Usage(f"{row.name} is a kind of tool output, which has no switch")
        if row.kind == "section" and action == "off":
            raise Usage(f"{row.name} is a section", hint="say --remove or --shorten")
        if row.kind != "section" and action != "off":
            raise Usage(f"{row.name} is a {row.kind}, and --{action} is for sections")


def _switch_off(caller: Caller, rows: list[Row], read: Reader) -> Preview:
    by_file: dict[Path, list[Switch]] = {}
    warnings = []
    for row in rows:
        switch = _switch(caller, row.kind, row.agent, row.name, row.project)
        if switch is None:
            problem = f"{row.kind} {row.name} is off or gone already, or has no switch"
            raise Precondition(problem, hint="`jouet context` shows what can be switched off")
        chosen = by_file.setdefault(_real(switch.path), [])
        if switch not in chosen:
            chosen.append(switch)
        warnings += [switch.warning, _in_sight_of_git(caller, switch.path)]
        if row.kind == "tool":
            warnings.append(f"the agent will do without {row.name}, even where it would help")
    edits = []
    for path, chosen in by_file.items():
        old = read(path)
        text, steps = old or "", list[Step]()
        for switch in chosen:
            text, step = toggle_setting.flip(text, switch.path, switch)
            steps.append(step)
        edits.append(Edit(path, old, text, tuple(steps)))
    return Preview(edits, list(dict.fromkeys(filter(None, warnings))), rows, "off")


def _cut(caller: Caller, path: Path, rows: list[Row], action: Action, read: Reader) -> Edit:
    old = read(path)
    text, steps = old or "", list[Step]()
    found = {section.title: section for section in instruction_sections.split(text)}
    if missing := [row.name for row in rows if row.name not in found]:
        raise Precondition(f"{path} has no section {missing[0]}", hint="run `jouet context` again")
    # Cutting from the end keeps the offsets of the sections above true.
    for row in sorted(rows, key=lambda row: -found[row.name].start):
        shorter = _shorter(caller, row) if action == "shorten" else ""
        text, step = edits.cut(text, found[row.name], shorter)
        steps.append(step)
    return Edit(path, old, text, tuple(steps))


def _shorter(caller: Caller, row: Row) -> str:
    from jouet.context import shortening

    if shorter := shortening.ready(caller, row):
        return shorter
    hint = f"`jouet context apply {row.key} --shorten` asks a model for one"
    raise Precondition(f"{row.name} has no shorter text yet", hint=hint)


def _switch(
    caller: Caller, kind: str, agent: str, name: str, project: Path | str | None
) -> Switch | None:
    if not (known := agents.find(agent)):
        return None
    root = Path(project) if project else None
    return known.settings(caller.env).switch(kind, name, root, _settings)


def _settings(path: Path) -> Json:
    return _parsed(read_exactly(path, MAX_SETTINGS_BYTES) or "", path)


# A survey asks about every row, and each answer takes the same few files.
_parsed = lru_cache(SETTINGS_KEPT)(toggle_setting.parse)


def _in_sight_of_git(caller: Caller, path: Path) -> str:
    import gitstate

    if not (worktree := Worktree.around(path.parent)):
        return ""
    repository = gitstate.Repository.find(worktree.root, caller.env)
    if repository.attempt("check-ignore", "--quiet", "--", str(path)).returncode != 1:
        return ""
    return f"git doesn't ignore {path}: if you commit it, the change holds for all who share it"


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))
