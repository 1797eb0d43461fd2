"""Undo a turn, or some of its files, and record that as a turn so that it can be undone too."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

import gitstate
from gitstate.snapshots.apply import write_out
from gitstate.snapshots.changesets import Changeset
from gitstate.snapshots.reversal import reverse
from jouet.base.errors import NotFound, Precondition
from jouet.base.files import replace as replace_file
from jouet.base.text import printable, shorten, some, unicode
from jouet.shell.paths import followed
from jouet.snapshots.turns import calls, recording
from jouet.snapshots.turns.history import undone_paths
from jouet.snapshots.turns.open_turns import append_to, session_file
from jouet.snapshots.turns.record import Turn, files_of
from jouet.store.private_store import UNDO_PREFIX
from jouet.undo import refusals
from jouet.undo.timeline import Timeline

NAMED = 10
MAX_NAME = 80


@dataclass(frozen=True, slots=True)
class Undone:
    id: str
    """Of the undo itself, which `jouet undo` takes too."""
    restored: tuple[str, ...]
    merged: tuple[str, ...]
    unchanged: tuple[str, ...]
    git_command: str | None


def chosen_paths(timeline: Timeline, turn: Turn, words: Sequence[str]) -> set[str]:
    """Return the turn's own files at or under these paths, or all of them if none is given.

    An unexplained change is chosen only by its exact name.
    """
    own = {file.path for file in turn.files}
    if not words:
        return own
    chosen, checkout = set(), timeline.checkout
    for word in words:
        path = os.path.relpath(followed(os.path.join(checkout.caller.cwd, word)), checkout.root)
        found = {p for p in own if path in (".", p) or p.startswith(f"{path}/")}
        found |= {file.path for file in turn.unexplained if file.path == path}
        if not (word and found):
            did = "has no copy of" if path in turn.not_saved else "didn't change"
            hint = f"`jouet undo {turn.id} --diff` shows what it changed"
            raise NotFound(printable(unicode(f"turn {turn.id} {did} {word!r}")), hint=hint)
        chosen |= found
    return chosen


def paths_to_undo(timeline: Timeline, turn: Turn, words: Sequence[str]) -> set[str]:
    """Return the paths that an undo would take back, or raise why it can't be done."""
    timeline.changeset(turn)
    refusals.check(timeline, turn)
    paths = chosen_paths(timeline, turn, words)
    if not paths:
        raise _nothing_of_its_own(timeline, turn)
    # Without names, what has been undone once is not undone again over later work.
    paths -= set() if words else timeline.undone[turn.id]
    if not paths:
        hint = f"`jouet undo {turn.id} .` undoes its files again"
        raise Precondition(f"turn {turn.id} has been undone already", hint=hint)
    planned = _reverse(timeline, turn, paths, None)
    if timeline.has_commits_elsewhere(turn):
        # A file that is as before on this branch may still be changed on that one.
        paths -= set(planned.unchanged)
        if not paths:
            raise refusals.on_another_branch(turn)
    return paths


def undo(timeline: Timeline, turn: Turn, paths: set[str]) -> Undone:
    checkout, id = timeline.checkout, os.urandom(4).hex()
    refusals.check(timeline, turn)
    if turn.id in timeline.open:
        recording.end(checkout.caller, timeline.open[turn.id])
    now = checkout.now()
    blank = Turn(id, turn.session, "", "", now, now, str(checkout.root), turn.git_dir)
    kept: list[tuple[Turn, Changeset]] = []

    def keep(changeset: Changeset) -> None:
        """The files as they are now are stored before any is touched, so a kill loses nothing."""
        branch, files = changeset.after.branch, tuple(files_of(changeset))
        record = replace(blank, files=files, branch_before=branch, branch_after=branch)
        kept[:] = [(replace(record, undoes=turn.id), changeset)]
        timeline.store.put(replace(kept[0][0], unfinished=True), changeset)

    # Logged as a call of its own, so that no turn that is running takes these changes for its own.
    calls.began(checkout.caller, id, id, (str(checkout.root / path) for path in paths))
    try:
        done = _reverse(timeline, turn, paths, keep)
    except (Precondition, gitstate.Locked):
        timeline.store.changesets.delete(*(record.id for record, _ in kept))
        raise
    finally:
        calls.ended(checkout.caller, id, id)
    timeline.store.put(*kept[0])
    with suppress(OSError):
        news = _news(turn, sorted(paths))
        append_to(session_file(checkout.caller, turn.session, "undone"), news.encode())
        _tell_recall(timeline, turn.session)
    groups = (tuple(map(unicode, group)) for group in (done.written, done.merged, done.unchanged))
    restored, merged, unchanged = groups
    is_whole = all(file.path in paths | timeline.undone[turn.id] for file in turn.files)
    command = refusals.git_command(checkout, turn) if is_whole else None
    return Undone(id, restored, merged, unchanged, command)


def export(timeline: Timeline, turn: Turn, words: Sequence[str], folder: Path) -> tuple[str, ...]:
    """Write the files as they were before the turn into a new or empty folder."""
    changeset = timeline.changeset(turn)
    paths = chosen_paths(timeline, turn, words) if words else None
    items = [item for item in changeset.before.items if paths is None or item.path in paths]
    try:
        written = write_out(items, changeset.blob, timeline.checkout.caller.cwd / folder)
    except OSError as error:
        message = f"can't write the files into {unicode(folder)}: {error.strerror}"
        raise Precondition(message, hint="give `--to` a new or empty folder") from error
    return tuple(map(unicode, written))


def _reverse(
    timeline: Timeline, turn: Turn, paths: set[str], keep: Callable[[Changeset], None] | None
) -> gitstate.Restored:
    changeset, repository = timeline.changeset(turn), timeline.checkout.repository
    try:
        return reverse(f"{UNDO_PREFIX}{turn.id}", changeset, paths, repository, keep)
    except gitstate.RestoreConflict as error:
        names = ", ".join(printable(unicode(path)) for path in error.paths)
        cause = "later changes are in the way"
        if (repository.git_dir / "info/sparse-checkout").exists():
            cause += ", or the sparse checkout leaves the files out"
        hint = f"`jouet undo {turn.id} PATH...` undoes other files. {refusals.export_hint(turn)}"
        raise Precondition(f"nothing was undone, because {cause}: {names}", hint=hint) from error


def _nothing_of_its_own(timeline: Timeline, turn: Turn) -> Precondition:
    git_command = refusals.git_command(timeline.checkout, turn)
    message, hint = f"turn {turn.id} changed no file that can be put back", None
    if turn.branch_before != turn.branch_after and not timeline.is_back_before(turn):
        hint = f"it switched branch, and `{refusals.switch_back(turn)}` goes back"
    if git_command and git_command.startswith(("git reset", "git update-ref")):
        hint = f"`{git_command}` takes back its commits"
    if turn.not_saved:
        message += f"; no checkpoint holds {_some(turn.not_saved)}"
        hint = "for a submodule or a nested repository, run `jouet undo` inside it"
    if turn.unexplained:
        paths = [file.path for file in turn.unexplained]
        message += f"; none of its calls explains the change to {_some(paths)}"
        hint = f"`jouet undo {turn.id} PATH` undoes such a change all the same"
    return Precondition(message, hint=hint or "`jouet undo --list` shows the other turns")


def _tell_recall(timeline: Timeline, session: str) -> None:
    """Mark the session's turns that now stand undone. Undoing an undo takes a mark away."""
    from jouet.recall import undone_mark

    turns = timeline.store.all()
    undone = undone_paths(turns)
    for turn in (turn for turn in turns if turn.session == session and not turn.undoes):
        mark = undone_mark(timeline.checkout.caller, turn.id)
        if undone[turn.id]:
            is_whole = all(file.path in undone[turn.id] for file in turn.files)
            replace_file(mark, b"wholly" if is_whole else b"partly")
        else:
            mark.unlink(missing_ok=True)


def _news(turn: Turn, paths: Sequence[str]) -> str:
    request = printable(shorten(turn.request, MAX_NAME))
    what = "took back an earlier undo" if turn.undoes else "undid your changes"
    what += f' for the request "{request}"' if request else ""
    return (
        f"jouet: the user {what}, in {_some(paths)}. Read these files again before you rely on "
        "them, and don't redo the work unasked.\n"
    )


def _some(paths: Sequence[str]) -> str:
    return some([shorten(printable(unicode(path)), MAX_NAME) for path in paths], NAMED)
