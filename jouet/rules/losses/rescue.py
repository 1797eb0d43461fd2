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
from jouet.text import count, shorten, some, unicode

KEEP_FOR = timedelta(days=14)
REUSE_WITHIN = timedelta(minutes=10)
MAX_IGNORED_FILES = 1000
"""More than this is a folder of dependencies or build output, and would hold the call up."""
MAX_REASON = 300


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
    """Ignored files are the first to be given up, so that they never cost the rest its copy."""

    def save(also: set[str]) -> gitstate.Snapshot | None:
        return snapshots.save(
            work.checkout,
            label=label,
            keep_for=KEEP_FOR,
            reuse_within=REUSE_WITHIN,
            only=paths.__contains__,
            also=[path.removesuffix("/") for path in also],
        )

    ignored = paths.difference(work.status.untracked, (c.path for c in work.status.changes))
    if len(ignored) <= MAX_IGNORED_FILES:
        try:
            return save(ignored)
        except snapshots.TooLarge:
            if not ignored:
                raise
    unsaved.append(f"{count(len(ignored), 'ignored file')} would make the snapshot too large")
    return save(set())


def _restore_command(work: Work, snapshot: gitstate.Snapshot, is_removed: bool) -> str:
    command = f"jouet snapshots restore {snapshot.id}"
    here = work.checkout.caller.worktree
    if is_removed or (here and here.root.resolve() == work.root):
        return command
    return f"cd {shlex.quote(unicode(work.root))} && {command}"
