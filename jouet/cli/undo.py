"""Implement `jouet undo`."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from typer import Argument, Option

from jouet.base.errors import Precondition, Usage
from jouet.base.records import full_id
from jouet.base.text import ago, count, printable, shorten, some, unicode
from jouet.cli import here, output
from jouet.cli.output import Table, show
from jouet.snapshots.turns.record import File, Turn
from jouet.undo import refusals, take_back
from jouet.undo.timeline import Entry, Timeline

MAX_TITLE = 60

Id = Annotated[
    str | None,
    Argument(
        metavar="[ID]",
        help="As `--list` shows it. By default, the last turn not undone.",
    ),
]
Paths = Annotated[
    list[str] | None, Argument(metavar="[PATH]...", help="Only these files or folders.")
]
List = Annotated[bool, Option("--list", help="List this worktree's turns, newest first.")]
All = Annotated[bool, Option("--all", help="With --list, those of every worktree.")]
Diff = Annotated[bool, Option("--diff", help="Only show what the turn changed.")]
To = Annotated[
    Path | None,
    Option(metavar="DIR", help="Only write the files, as they were before, into this new folder."),
]
Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask.")]


def undo(
    id: Id = None,
    paths: Paths = None,
    listing: List = False,
    everywhere: All = False,
    diff: Diff = False,
    to: To = None,
    yes: Yes = False,
) -> None:
    """Take back what an agent's turn did to your files, and keep what has changed since."""
    if listing + diff + bool(to) > 1 or (listing and id) or (everywhere and not listing):
        raise Usage("give one of --list, --diff and --to; --list takes no ID, and only it --all")
    timeline = Timeline(here.checkout(needs_settings=False))
    if id is not None and _is_path(timeline, id):
        paths = [id, *(paths or ())]
        id = None
    if id is None and timeline.damaged:
        output.warn(f"left out, because they are damaged: turns {some(timeline.damaged)}")
    if listing:
        _list(timeline, everywhere)
    turn = timeline.last() if id is None else timeline.find(id)
    entry = timeline.entry(turn)
    if to:
        written = take_back.export(timeline, turn, paths or (), to)
        said = f"Wrote {count(len(written), 'file')} into {unicode(to)}."
        if added := [file.path for file in entry.files if file.change == "added" and not paths]:
            said += f" Before the turn, there was no {some(added)}."
        show({"turn": entry, "written": written}, printable(said))
    if diff:
        chosen = take_back.chosen_paths(timeline, turn, paths or ())
        text = timeline.diff(turn, chosen)
        show({"turn": entry, "diff": text}, text, _summary(timeline, entry, chosen))
    _ask_and_undo(timeline, turn, take_back.paths_to_undo(timeline, turn, paths or ()), yes)


def _is_path(timeline: Timeline, word: str) -> bool:
    """Tell whether the first argument names a file. It may be one that the turn deleted."""
    if not re.fullmatch("[0-9a-f]*", word):
        return True
    if not word or full_id([*(turn.id for turn in timeline.everywhere()), *timeline.damaged], word):
        return False
    path = timeline.checkout.caller.cwd.resolve() / word
    files = (file for turn in timeline.here() for file in (*turn.files, *turn.unexplained))
    changed = (timeline.checkout.root / file.path for file in files)
    return os.path.lexists(path) or any(each.is_relative_to(path) for each in changed)


def _ask_and_undo(timeline: Timeline, turn: Turn, chosen: set[str], yes: bool) -> NoReturn:
    entry = timeline.entry(turn)
    if not output.as_json:
        shown = ("" if yes else timeline.diff(turn, chosen), _summary(timeline, entry, chosen))
        typer.echo("\n\n".join(filter(None, shown)))
    if not output.confirm(f"Undo the changes to {count(len(chosen), 'file')}?", yes=yes):
        message = f"nothing was changed; this would undo turn {turn.id}"
        raise Precondition(message, hint="`--yes` agrees")
    done = take_back.undo(timeline, turn, chosen)
    added = {file.path for file in (*entry.files, *entry.unexplained) if file.change == "added"}
    groups: dict[str, Sequence[str]] = {
        "Put back": [path for path in done.restored if path not in added],
        "Deleted": [path for path in done.restored if path in added],
        "Merged with later changes": done.merged,
        "Already as before": done.unchanged,
    }
    lines = [printable(f"{verb}: {some(names)}") for verb, names in groups.items() if names]
    if done.restored or done.merged:
        lines.append(f"`jouet undo {done.id}` takes this undo back.")
    if turn.branch_before != turn.branch_after and not timeline.is_back_before(turn):
        lines.append(f"The turn also switched branch. To go back: `{refusals.switch_back(turn)}`")
    if done.git_command:
        lines.append(f"The turn's commits are still there. To undo them: `{done.git_command}`")
    show({"turn": entry, **asdict(done)}, *lines)


def _list(timeline: Timeline, everywhere: bool) -> NoReturn:
    turns = timeline.everywhere() if everywhere else timeline.here()
    entries = [timeline.entry(turn) for turn in turns]
    rows = [
        (
            *(entry.id, _age(timeline, entry), entry.agent or "you"),
            *(shorten(entry.title, MAX_TITLE), ", ".join([entry.diffstat, *entry.remarks])),
            *([entry.worktree] if everywhere else []),
        )
        for entry in entries
    ]
    columns = ("id", "when", "by", "request", "changes", *(["worktree"] if everywhere else []))
    table = Table(columns, rows, "No turns have changed files.")
    show({"turns": entries, "damaged": timeline.damaged}, table, keep="turns")


def _summary(timeline: Timeline, entry: Entry, chosen: Collection[str]) -> str:
    names = set(map(unicode, chosen))
    when, title = _age(timeline, entry), shorten(entry.title, MAX_TITLE)
    lines = [f"Turn {entry.id}, by {entry.agent or 'you'}, {when}: {title}"]
    lines += _rows(file for file in (*entry.files, *entry.unexplained) if file.path in names)
    if kept := _rows(file for file in entry.unexplained if file.path not in names):
        lines += ("Kept, because none of the session's calls explains the change:", *kept)
    if entry.not_saved:
        lines.append("Left as they are, because no checkpoint holds them (large, or a submodule):")
        lines += (f"  {path}" for path in entry.not_saved)
    return "\n".join(map(printable, lines))


def _rows(files: Iterable[File]) -> list[str]:
    return [f"  {file.change:8}  {file.path}  +{file.added} -{file.removed}" for file in files]


def _age(timeline: Timeline, entry: Entry) -> str:
    return ago((timeline.checkout.now() - entry.started).total_seconds())
