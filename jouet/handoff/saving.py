"""Save a branch's unpushed work with a handoff, and keep it current in later ones.

The branches that are kept current are listed in this clone's git dir, so no synced record can make
a machine start to save and send its files.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec

import gitstate
from gitstate.status import has_remote_branch, unpushed
from jouet.base import files, locks
from jouet.base.errors import Failed
from jouet.base.records import Record, redacted
from jouet.base.redact import redact
from jouet.base.settings import SNAPSHOT_MAX_MB
from jouet.base.text import count, some, unicode
from jouet.handoff import gather, lineage, store
from jouet.handoff.record import Facts, Handoff, SavedChanges
from jouet.snapshots.store import OF_A_HANDOFF, save
from jouet.store.checkout import Checkout

FILE = "jouet/kept-current.json"  # In the common git dir.
UPDATES_KEPT = 3
PATIENCE_SECONDS = 5
SAVED_FACTS = attrgetter("head", "uncommitted", "untracked")
STOP = "jouet handoff --stop-changes"
NOT_SAVED = "changes not saved: "
NAMED = 3
IN_LFS = ":(top,attr:filter=lfs)"
DISPOSABLE = (".pyc", ".o", ".log", ".swp", ".egg-info", ".DS_Store", ".coverage")


class Series(Record, frozen=True):
    """A `--with-changes` handoff, and the later snapshots that have kept its work current."""

    id: str
    first: str
    """The snapshot that was asked for, which no update replaces."""
    updates: tuple[str, ...] = ()


Saved = tuple[SavedChanges | None, list[str]]
"""What was saved, and a line for each thing that was not."""


def save_changes(checkout: Checkout, id: str, own_file: str | None, *, is_series: bool) -> Saved:
    lifetime = store.lifetime(checkout)
    snapshot = save(
        checkout,
        label=OF_A_HANDOFF + id,
        keep_for=lifetime,
        only=lambda path: path != own_file,
        commits=True,
        reuse_within=lifetime / 2,
    )
    if snapshot is None:
        return None, []
    lines = [NOT_SAVED + unicode(what) for what in snapshot.left_out]
    if snapshot.commits_left_out:
        commits = count(snapshot.commits_left_out, "unpushed commit")
        lines.append(f"{NOT_SAVED}{commits}, past the limit of {SNAPSHOT_MAX_MB.key}")
    saved = SavedChanges(
        *(snapshot.id, len(snapshot.paths), snapshot.expires),
        commits=snapshot.commits,
        series=id if is_series else None,
        builds_on=lineage.extend(checkout, snapshot.id),
    )
    return saved, lines


def start(checkout: Checkout, facts: Facts, id: str, snapshot: str) -> None:
    with _changing(checkout) as branches:
        branches[_key(facts)] = Series(id, snapshot)


def stop(checkout: Checkout, facts: Facts) -> bool:
    """Return False if this branch's work was not being kept current."""
    with _changing(checkout) as branches:
        return branches.pop(_key(facts), None) is not None


def forget(checkout: Checkout, id: str) -> None:
    """End the series that this handoff began, and delete its updates."""
    for key, series in _read(checkout).items():
        if series.id == id:
            with _changing(checkout) as branches:
                branches.pop(key, None)
            for snapshot in series.updates:
                with suppress(KeyError):
                    checkout.snapshots().delete(snapshot)


def update(checkout: Checkout, facts: Facts) -> Saved:
    """Save the work again, if this branch's is kept current and still needs to be."""
    series = _read(checkout).get(_key(facts))
    if series is None:
        return None, []
    receipts, receipt = checkout.collection("receipts", dict[str, Any]), _receipt(series.id)
    if receipt in receipts.read():
        stop(checkout, facts)
        receipts.update(lambda _: {receipt: None}, "Stop saving restored work")
        return None, []
    try:
        saved, lines = save_changes(checkout, series.id, None, is_series=True)
    except Failed as error:
        return None, [f"{NOT_SAVED}{error}"]
    if saved is None and not facts.operation:
        stop(checkout, facts)
    elif saved and saved.snapshot not in (series.first, *series.updates):
        _add_update(checkout, facts, series, saved.snapshot)
    return saved, lines


def note_restore(checkout: Checkout, saved: SavedChanges) -> None:
    """Leave word for the clone that keeps this work current, if that is another one."""
    if saved.series and all(one.id != saved.series for one in _read(checkout).values()):
        receipt = {_receipt(saved.series): {"type": "restore"}}
        checkout.collection("receipts", dict[str, Any]).update(lambda _: receipt, "Restore work")


def left_out(handoff: Handoff) -> list[str]:
    lines = (line for line in handoff.not_gathered if line.startswith(NOT_SAVED))
    return [line.removeprefix(NOT_SAVED) for line in lines]


def unsaved(checkout: Checkout, handoff: Handoff) -> Iterator[str]:
    """Name this worktree's work that the handoff can't take to another machine."""
    repository = checkout.repository
    yield from left_out(handoff)
    if handoff.changes:
        if handoff.head and not has_remote_branch(repository):
            yield "the commits, since no remote-tracking branch says which of them are unpushed"
        if handoff.operation:
            yield f"the {handoff.operation} in progress, though its files are saved"
        if repository.resolve("refs/stash"):
            yield "what is in `git stash`"
    status = gitstate.read_status(repository)
    if _is_saved(checkout, handoff, status):
        return
    amounts = {
        "unpushed commit": len(unpushed(repository, status.head)[0]),
        "uncommitted file": len(status.changes) + len(status.untracked),
    }
    if work := " and ".join(count(number, noun) for noun, number in amounts.items() if number):
        since = "the latest changes to " if handoff.changes else ""
        advice = "`jouet handoff --with-changes` saves them"
        if newer := lineage.not_restored(checkout, store.newest_first(checkout)[0], handoff):
            advice = f"first run `jouet pickup --restore`, for the newer work of handoff {newer.id}"
        yield f"{since}{work}; {advice}"


def never_saved(checkout: Checkout, handoff: Handoff) -> Iterator[str]:
    """Name what no handoff takes along, and the other machine may miss. Once is enough."""
    repository = checkout.repository

    def named(paths: Iterable[str]) -> str:
        return some([unicode(path) for path in paths], NAMED)

    def lines(*command: str) -> list[str]:
        return os.fsdecode(repository.git(*command)).splitlines()

    if handoff.head and has_remote_branch(repository):
        listing = ("log", "--format=", "--name-only", "-z", "--diff-filter=d", "HEAD")
        paths = os.fsdecode(repository.git(*listing, "--not", "--remotes", "--", IN_LFS))
        if large := sorted(set(paths.split("\0")) - {""}):
            yield f"what Git LFS holds for {named(large)}; `git push` sends it"
        commits = set(lines("rev-list", "--branches", "--not", "--remotes", "HEAD", "--"))
        tips = lines("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")
        ahead = (name for tip, name in (row.split(" ", 1) for row in tips) if tip in commits)
        kept_current = _read(checkout)
        if branches := [name for name in ahead if redact(unicode(name)) not in kept_current]:
            yield f"the unpushed commits of other branches: {named(branches)}"
    ignored = gitstate.read_status(repository, ignored=True).ignored
    if wanted := [path for path in ignored if not _is_disposable(path)]:
        yield f"ignored files: {named(wanted)}"


def _is_disposable(path: str) -> bool:
    from jouet.shell.deleted_places import BUILD_OUTPUT, GENERATED

    parts = path.removesuffix("/").split("/")
    is_built = any(part in GENERATED or part in BUILD_OUTPUT for part in parts)
    return is_built or parts[-1].endswith(DISPOSABLE)


def _is_saved(checkout: Checkout, handoff: Handoff, status: gitstate.Status) -> bool:
    """This reads no snapshot, which an idle sync has no time for."""
    if not handoff.changes or (handoff.carried_from and not handoff.changes.series):
        return False
    now, then = gather.facts(checkout.repository, status), SAVED_FACTS(handoff)
    if SAVED_FACTS(now) != then and SAVED_FACTS(redacted(now)) != then:
        return False
    written = handoff.written_at.timestamp() * 10**9
    return all(files.changed_at(f"{checkout.root}/{path}") <= written for path in status.untracked)


def _add_update(checkout: Checkout, facts: Facts, series: Series, snapshot: str) -> None:
    updates = (*series.updates, snapshot)
    with _changing(checkout) as branches:
        if branches.get(_key(facts)) == series:
            branches[_key(facts)] = Series(series.id, series.first, updates[-UPDATES_KEPT:])
    for old in updates[:-UPDATES_KEPT]:
        with suppress(KeyError):
            checkout.snapshots().delete(old, erase=False)


def _key(facts: Facts) -> str:
    return redact(facts.home_branch or facts.worktree)


def _receipt(series: str) -> str:
    return f"restore-{series}"


def _file(checkout: Checkout) -> Path:
    return checkout.repository.common_dir / FILE


def _read(checkout: Checkout) -> dict[str, Series]:
    return files.read_state(_file(checkout), dict[str, Series], "remove it") or {}


@contextmanager
def _changing(checkout: Checkout) -> Iterator[dict[str, Series]]:
    with locks.locked(_file(checkout).with_suffix(".lock"), PATIENCE_SECONDS):
        branches = _read(checkout)
        yield branches
        files.replace(_file(checkout), msgspec.json.encode(branches))
