"""Saved uncommitted work, within the user's limits and with errors that say what to do."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import gitstate
from jouet.checkout import Checkout
from jouet.errors import NotFound, Precondition
from jouet.redact import redact
from jouet.settings import SNAPSHOT_MAX_MB
from jouet.text import unicode


class TooLarge(Precondition):
    """The work is past the size that the settings allow a snapshot."""

    excess: tuple[str, ...] = ()
    """The paths without which the rest would fit, largest first."""


@dataclass(frozen=True, slots=True)
class Restored:
    written: tuple[str, ...]
    merged: tuple[str, ...]
    unchanged: tuple[str, ...]


def save(
    checkout: Checkout,
    *,
    label: str,
    keep_for: timedelta,
    reuse_within: timedelta | None = None,
    only: Callable[[str], bool] | None = None,
    also: Iterable[str] = (),
) -> gitstate.Snapshot | None:
    """Save the work, if there is any, and delete the snapshots whose time is up.

    A snapshot of the same label and content that is newer than `reuse_within` is returned instead.
    """
    from gitstate.snapshots import Oversized

    store = checkout.snapshots()
    try:
        snapshot = store.save(
            label=redact(label),
            now=checkout.now(),
            keep_for=keep_for,
            max_bytes=checkout.caller.settings[SNAPSHOT_MAX_MB] << 20,
            only=only,
            also=also,
        )
    except Oversized as error:
        hint = f"commit or ignore those files, or raise {SNAPSHOT_MAX_MB.variable}"
        refusal = TooLarge(str(error), hint=hint)
        refusal.excess = error.excess
        raise refusal from error
    if snapshot:
        # The work is saved by now, and a failure to tidy up must not be taken to mean otherwise.
        with suppress(gitstate.GitStateError, KeyError):
            store.expire(checkout.now())
            if reuse_within and (twin := _older_twin(store, snapshot, reuse_within)):
                store.delete(snapshot.id)
                return twin
    return snapshot


def restore(checkout: Checkout, id: str) -> Restored:
    store = checkout.snapshots()
    try:
        done = store.restore(id)
    except KeyError:
        raise _unknown(id) from None
    except gitstate.RestoreConflict as error:
        start = f" at {head[:12]}" if (head := store.get(id).head) else ""
        hint = (
            f"`jouet snapshots restore {id} --to saved-{id}` writes the files into a new folder; "
            f"what was staged comes back too in a new worktree{start}"
        )
        raise Precondition(str(error), hint=hint) from error
    groups = (done.written, done.merged, done.unchanged)
    return Restored(*(tuple(map(unicode, paths)) for paths in groups))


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


def _older_twin(
    store: gitstate.Snapshots, new: gitstate.Snapshot, within: timedelta
) -> gitstate.Snapshot | None:
    """The oldest, so that callers who save at once can't each give theirs up for the other's."""
    for old in reversed(store.list().snapshots):
        if (
            new.created - within <= old.created < new.created
            and (old.label, old.head, old.paths) == (new.label, new.head, new.paths)
            and old.left_out == new.left_out
            and list(store.contents(old.id)) == list(store.contents(new.id))
        ):
            return old
    return None
