"""Save the work and the stashes that a command line may discard."""

from __future__ import annotations

import os
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from gitstate.snapshots.capture import Captured, capture, capture_stash, choose, excess, measure
from gitstate.snapshots.manifest import is_safe
from jouet.base.caller import Caller
from jouet.base.settings import SNAPSHOT_MAX_MB
from jouet.base.text import shorten, some, unicode
from jouet.shell.deleted_places import BUILD_OUTPUT
from jouet.snapshots import store
from jouet.snapshots.line_losses import Stake, Survey
from jouet.snapshots.risky_commands import KEEP_DAYS
from jouet.snapshots.work_at_risk import MAX_IGNORED_FILES, Work
from jouet.store import plain_folder

KEEP_FOR = timedelta(days=KEEP_DAYS)
REUSE_WITHIN = timedelta(minutes=10)
MAX_REASON = 200
MAX_NAME = 60
NAMED = 3
TOO_LARGE = f"{{}} would take the snapshot past {SNAPSHOT_MAX_MB.variable}"
TOO_MANY = "too many ignored files are in {}"
NO_FILE = "a snapshot can't hold {}"
# These bound what is only saved in case, which happens before many harmless commands.
MAX_IN_CASE = 2000
SMALL_FOLDER = 50
SMALL_BYTES = 1 << 20


@dataclass
class Rescue:
    restore: list[str] = field(default_factory=list)
    """The commands that bring back what is known to be lost."""
    unsaved: list[str] = field(default_factory=list)
    loses: bool = False
    """Some command of the line is known to destroy work."""
    stop: bool = False
    """Work other than ignored files is known to be lost, and is in no snapshot."""
    guessed: bool = False
    """A command runs in a folder that can't be read from the line, so other work may be lost."""
    days: int = KEEP_FOR.days


def rescue(survey: Survey, done: Rescue) -> None:
    """Fills in `done` as it goes, so that it is true whenever time runs out."""
    jobs = [
        (work, stake, entry, bool(stake.stashes[entry] if entry else stake.lost))
        for work, stake in survey.stakes.items()
        for entry in (None, *stake.stashes)
    ]
    at_risk = sum(is_lost for *_, is_lost in jobs)
    failed = False
    done.loses = done.stop = bool(at_risk)
    done.guessed = survey.has_guessed
    for work, stake, entry, is_lost in sorted(jobs, key=lambda job: not job[-1]):
        try:
            failed |= not _save(survey, work, stake, entry, done)
        except Exception as error:  # Whatever went wrong, this work has no copy.
            done.unsaved.append(shorten(str(error), MAX_REASON))
            failed |= is_lost and bool(entry or stake.lost & stake.precious(work))
        at_risk -= is_lost
        done.stop = failed or bool(at_risk)
    for owner in {work.owner for work in survey.stakes}:
        store.expire(owner.checkout)


def _save(survey: Survey, work: Work, stake: Stake, entry: str | None, done: Rescue) -> bool:
    """Save the worktree's work, or an entry of its stash. Return whether the command may run."""
    room = store.max_bytes(work.owner.checkout)
    label, at_risk = f"before {', '.join(stake.names)}", stake.lost and stake.lost | stake.reverted
    if entry:
        captured = capture_stash(work.checkout.repository, entry, room)
        label, at_risk = f"stash@{{{work.stashes.index(entry)}}}, {label}", set()
        held = {*captured.left_out, *(item.path for item in captured.items)}
        lost = precious = held & stake.stashes[entry]
        reasons = {TOO_LARGE: [*captured.left_out]}
    else:
        captured, reasons = _capture(work, stake, room)
        lost, precious = stake.lost, stake.precious(work)
    missed = lost.difference(item.path for item in captured.items)
    for reason, paths in reasons.items():
        named = (_top(p) if reason == TOO_MANY else p for p in paths if p in missed)
        if names := [work.prefix + path.removesuffix("/") for path in dict.fromkeys(named)]:
            done.unsaved.append(reason.format(_some(names)))
    if captured.items:
        snapshot = work.owner.checkout.snapshots().add(
            captured,
            label=label,
            now=work.checkout.now(),
            keep_for=KEEP_FOR,
            at_risk=at_risk,
            submodule=work.prefix.removesuffix("/") or None,
            reuse_within=REUSE_WITHIN,
        )
        if lost - missed:
            is_removed = work.owner in survey.stakes and survey.stakes[work.owner].is_removed
            done.restore.append(
                _restore_command(survey.caller, work.owner, snapshot.id, is_removed)
            )
    return missed.isdisjoint(precious)


def _capture(work: Work, stake: Stake, room: int) -> tuple[Captured, dict[str, list[str]]]:
    """All the work that fits, what is at risk first. Also what was left out, by the reason."""
    worktree, lost = work.worktree, stake.lost
    ordinary = {*worktree.changes, *work.status.untracked, *work.hidden}
    ignored = lost - ordinary
    # Each kind has an allowance of its own, so that build output crowds out no `.env`.
    small = set(_small_ignored(work))
    too_many = _crowded(ignored - small, MAX_IGNORED_FILES)
    too_many += _crowded(ignored & small, MAX_IGNORED_FILES)
    too_many += (p for p in ignored if p.endswith("/") and not worktree.look(f"{p}.git"))
    crowded = _crowded(set(work.status.untracked) - lost, MAX_IN_CASE)
    crowded += _crowded(small - lost, MAX_IN_CASE)
    wanted = (ordinary | ignored | small).difference(too_many, crowded)
    also = (wanted - ordinary) | work.hidden
    paths, unfit = choose(worktree, wanted.__contains__, filter(is_safe, also))

    def rank(path: str) -> int:
        return 2 * (path not in lost and path not in stake.reverted) + (path not in ordinary)

    too_large = excess(measure(worktree, paths), room, rank)
    kept = sorted(set(paths).difference(too_large))
    no_files = sorted(lost.difference(paths, too_many))
    submodules = {change.path for change in work.status.changes if change.submodule}
    left_out = {*unfit, *no_files, *too_large, *map(_top, (*too_many, *crowded))} - submodules
    names = sorted({name.removesuffix("/") for name in left_out})
    reasons = {TOO_LARGE: too_large, TOO_MANY: sorted(too_many), NO_FILE: no_files}
    return capture(worktree, kept, names), reasons


def _small_ignored(work: Work) -> Iterable[str]:
    """Yield files such as `.env`, which a pull overwrites once someone else has committed one."""
    for path in work.ignored:
        name = path.removesuffix("/")
        if os.path.basename(name) not in BUILD_OUTPUT and not name.endswith((".pyc", ".o")):
            for file in work.files(name, SMALL_FOLDER):
                if (found := work.worktree.look(file)) and found.st_size <= SMALL_BYTES:
                    yield file


def _crowded(paths: Collection[str], most: int) -> list[str]:
    """The files of the fullest folders, without which the rest are no more than `most`."""
    folders = defaultdict(list)
    for path in paths if len(paths) > most else ():
        folders[os.path.dirname(path)].append(path)
    crowded: list[str] = []
    for _, files in sorted(folders.items(), key=lambda entry: (-len(entry[1]), entry[0])):
        if len(paths) - len(crowded) > most:
            crowded += files
    return crowded


def _top(path: str) -> str:
    """The outermost folder of a file, or else the path itself."""
    return path if path.endswith("/") else path.partition("/")[0]


def _some(paths: list[str]) -> str:
    return some([shorten(unicode(path), MAX_NAME) for path in paths], NAMED)


def _restore_command(caller: Caller, work: Work, id: str, is_removed: bool) -> str:
    """The work of a removed worktree comes back in any other of its repository."""
    command, repository = f"jouet snapshots restore {id}", work.checkout.repository
    here = caller.worktree
    if here and (here.root.resolve(), here.git_dir.resolve()) == (work.root, repository.git_dir):
        return command
    if is_removed:
        is_ours = here and here.common_dir.resolve() == repository.common_dir
        if is_ours:
            return command
        if repository.common_dir.name == ".git":
            return f"cd {_quoted(repository.common_dir.parent)} && {command}"
        # A bare repository may have no other worktree.
        return f"cd {_quoted(repository.common_dir)} && {command} --to {_quoted(work.root)}"
    if "GIT_DIR" in repository.env and not plain_folder.is_ours(repository.git_dir, caller):
        command = f"GIT_DIR={_quoted(repository.git_dir)} GIT_WORK_TREE=. {command}"
    return f"cd {_quoted(work.root)} && {command}"


def _quoted(path: os.PathLike[str]) -> str:
    return shlex.quote(unicode(path))
