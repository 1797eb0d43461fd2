"""Save, restore and drop snapshots, within the user's limits and with helpful errors."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import gitstate
from jouet.base.errors import NotFound, Precondition
from jouet.base.records import full_id
from jouet.base.redact import redact
from jouet.base.settings import SNAPSHOT_MAX_MB
from jouet.base.text import unicode
from jouet.store.checkout import Checkout

OF_A_HANDOFF = "handoff "
"""How the label of a handoff's snapshot starts. Any other was saved before a command."""


@dataclass(frozen=True, slots=True)
class Restored:
    written: tuple[str, ...]
    merged: tuple[str, ...]
    unchanged: tuple[str, ...]
    not_restored: tuple[str, ...] = ()
    """Files that were only saved in case, and that were not asked for."""


def max_bytes(checkout: Checkout) -> int:
    return checkout.caller.settings[SNAPSHOT_MAX_MB] << 20


def save(
    checkout: Checkout,
    *,
    label: str,
    keep_for: timedelta,
    only: Callable[[str], bool] | None = None,
    commits: bool = False,
    reuse_within: timedelta | None = None,
) -> gitstate.Snapshot | None:
    """Save the work, if there is any, and delete the snapshots whose time is up."""
    try:
        snapshot = checkout.snapshots().save(
            label=redact(label),
            now=checkout.now(),
            keep_for=keep_for,
            max_bytes=max_bytes(checkout),
            only=only,
            commits=commits,
            reuse_within=reuse_within,
        )
    except gitstate.TooLarge as error:
        hint = f"commit or ignore those files, or raise {SNAPSHOT_MAX_MB.variable}"
        raise Precondition(str(error), hint=hint) from error
    if snapshot:
        expire(checkout)
    return snapshot


def expire(checkout: Checkout) -> None:
    """For after a save, where a failure to tidy up must not be taken for a failure to save."""
    with suppress(gitstate.GitStateError, OSError):
        checkout.snapshots().expire(checkout.now())


def find(checkout: Checkout, prefix: str | None) -> str:
    """Return the id that starts with `prefix`, or else the newest from before a command here."""
    store = checkout.snapshots()
    if prefix is None:
        branch = checkout.repository.current_branch()
        for one in store.list():
            if one.branch == branch and not one.label.startswith(OF_A_HANDOFF):
                return one.id
        hint = "`jouet snapshots` lists all, and this takes the id of any"
        raise NotFound("no work was saved before a command on this branch", hint=hint)
    if id := full_id(store.ids(), prefix):
        return id
    raise _unknown(prefix)


def restore(
    checkout: Checkout, id: str, *, everything: bool = False, since: str | None = None
) -> Restored:
    store = checkout.snapshots()
    try:
        snapshot, done = store.get(id), store.restore(id, everything=everything, since=since)
    except KeyError:
        raise _unknown(id) from None
    except gitstate.RestoreConflict as error:
        start = f" at {head[:12]}" if (head := store.get(id).head) else ""
        hint = (
            f"`jouet snapshots restore {id} --to ../saved-{id}` writes the files into a new "
            f"folder. To get back what was staged as well, restore in a new worktree{start}"
        )
        raise Precondition(str(error), hint=hint) from error
    groups = (done.written, done.merged, done.unchanged)
    others = sorted(set(snapshot.paths).difference(*groups))
    return Restored(*(tuple(map(unicode, paths)) for paths in (*groups, others)))


def export(checkout: Checkout, id: str, folder: Path) -> Restored:
    """Write the saved working files into a new or empty folder, whatever the worktree holds."""
    try:
        written = checkout.snapshots().export(id, checkout.caller.cwd / folder)
    except KeyError:
        raise _unknown(id) from None
    except OSError as error:
        message = f"can't write the files into {unicode(folder)}: {error.strerror}"
        raise Precondition(message, hint="give `--to` a new or empty folder") from error
    return Restored(tuple(map(unicode, written)), (), ())


def drop(checkout: Checkout, id: str) -> None:
    try:
        checkout.snapshots().delete(id)
    except KeyError:
        raise _unknown(id) from None


def _unknown(id: str) -> NotFound:
    hint = "it may have expired or be in another repository; `jouet snapshots` lists those here"
    return NotFound(f"there is no snapshot {id}", hint=hint)
