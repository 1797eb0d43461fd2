"""Saving what a line is about to destroy: one snapshot for each worktree that it reaches."""

from __future__ import annotations

import shlex
from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

import gitstate
from jouet import snapshots
from jouet.errors import Failed
from jouet.rules.losses.survey import Survey
from jouet.rules.losses.work import Work
from jouet.settings import SNAPSHOT_MAX_MB
from jouet.text import shorten, some, unicode

KEEP_FOR = timedelta(days=14)
REUSE_WITHIN = timedelta(minutes=10)
MAX_IGNORED_FILES = 1000
"""More than this is a folder of dependencies or build output, and would hold the call up."""
MAX_REASON = 300
MAX_NAME = 100


class Rescue(NamedTuple):
    restore: list[str]
    """The commands that bring the work back."""
    unsaved: list[str]
    days: int = KEEP_FOR.days


def rescue(survey: Survey) -> Rescue:
    doomed: dict[Work, set[str]] = defaultdict(set)
    removed: set[Work] = set()
    names: dict[str, None] = {}
    for command in survey.commands:
        for loss in survey.losses(command):
            doomed[loss.work] |= loss.paths
            if command.subcommands[0] == "worktree":
                removed.add(loss.work)
            names[f"git {command.subcommands[0]}"] = None

    done = Rescue([], [])
    for work, paths in doomed.items():
        try:
            snapshot = _save(work, paths, f"before {', '.join(names)}", done.unsaved)
        except (Failed, gitstate.GitStateError, OSError) as error:
            done.unsaved.append(shorten(str(error), MAX_REASON))
            continue
        if snapshot and snapshot.left_out:
            done.unsaved.append(f"a snapshot can't hold {some([*map(unicode, snapshot.left_out)])}")
        if snapshot and snapshot.paths:
            done.restore.append(_restore_command(work, snapshot, work in removed))
    return done


def _save(work: Work, paths: set[str], label: str, unsaved: list[str]) -> gitstate.Snapshot | None:
    """What is too much to keep is left out, so that it never costs the rest its copy."""
    ignored = paths.difference(work.status.untracked, (c.path for c in work.status.changes))

    def save(kept: set[str]) -> gitstate.Snapshot | None:
        return snapshots.save(
            work.checkout,
            label=label,
            keep_for=KEEP_FOR,
            reuse_within=REUSE_WITHIN,
            only=kept.__contains__,
            also=[path.removesuffix("/") for path in ignored & kept],
        )

    if crowded := _crowded(ignored):
        unsaved.append(f"too many ignored files are in {some([*map(unicode, crowded)])}")
        paths = paths.difference(*crowded.values())
    try:
        return save(paths)
    except snapshots.TooLarge as error:
        names = some([shorten(unicode(path), MAX_NAME) for path in error.excess])
        unsaved.append(f"{names} would take the snapshot past {SNAPSHOT_MAX_MB.variable}")
        return save(paths.difference(error.excess))


def _crowded(ignored: set[str]) -> dict[str, list[str]]:
    """The fullest folders, with their files, without which the ignored files are few enough."""
    folders = defaultdict(list)
    for path in sorted(ignored):
        folders[path.partition("/")[0] if "/" in path else "."].append(path)
    crowded, left = {}, len(ignored)
    for folder, files in sorted(folders.items(), key=lambda entry: -len(entry[1])):
        if left > MAX_IGNORED_FILES:
            crowded[folder] = files
            left -= len(files)
    return crowded


def _restore_command(work: Work, snapshot: gitstate.Snapshot, is_removed: bool) -> str:
    command = f"jouet snapshots restore {snapshot.id}"
    here = work.checkout.caller.worktree
    if is_removed or (here and here.root.resolve() == work.root):
        return command
    return f"cd {shlex.quote(unicode(work.root))} && {command}"
