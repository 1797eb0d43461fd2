"""Read the recorded check runs, and store them in `refs/jouet/receipts`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal, get_args

import msgspec

from jouet.base.records import Moment, Record
from jouet.checks import unstored_runs

if TYPE_CHECKING:
    import gitstate
    from jouet.store.checkout import Checkout

Kind = Literal["test", "lint", "build"]
"""As in `shell.checks`. Importing that would load the shell parser, just to read a receipt."""


class Check(Record, frozen=True, kw_only=True):
    kind: Kind
    command: str
    """As it can be run again from the top of the worktree."""
    result: Literal["passed", "failed", "unknown"]
    exit_code: int | None = None
    why_unknown: str | None = None
    at: Moment
    """When it started."""
    session: str | None = None
    worktree: str
    fingerprint: str | None = None
    """Of the tree that it ran on. None if that is in doubt."""


TYPE = "check"
KEEP_FOR = timedelta(days=30)
KEPT = 200

Receipt = dict[str, Any]
"""Receipts of other types share the ref, so its records are taken as they come."""


def latest(checkout: Checkout, session: str | None) -> list[Check]:
    """The last run of each kind in this worktree: that session's, or with None anyone's."""
    here, whose = unstored_runs.tag(checkout.root), unstored_runs.tag(session)
    found: dict[str, Check] = {}
    for name in unstored_runs.newest_first(checkout.repository.common_dir):
        wanted = name.worktree == here and (session is None or name.session == whose)
        if wanted and name.kind not in found and (check := _read(checkout, name)):
            found[name.kind] = check
    return [found[kind] for kind in get_args(Kind) if kind in found]


def flush(checkout: Checkout) -> None:
    """Store the runs of all the repository's worktrees that aren't in the ref yet."""
    common_dir = checkout.repository.common_dir
    new = unstored_runs.names(common_dir / unstored_runs.NEW)
    if not new:
        return
    checks = {name: check for name in new if (check := _read(checkout, name))}

    def change(records: gitstate.Records[Receipt]) -> dict[str, Receipt | None]:
        stored = _checks_in(records)
        changes: dict[str, Receipt | None] = {}
        for name, check in checks.items():
            id = f"{TYPE}-{name.run}"
            if id not in records or (id in stored and name.final == "1"):
                stored[id] = check
                changes[id] = {"type": TYPE, **msgspec.to_builtins(check)}
        return changes | dict.fromkeys(_past_retention(stored, checkout.now()))

    checkout.collection("receipts", Receipt).update(change, "Record checks")
    unstored_runs.mark_stored(common_dir, new)


def _read(checkout: Checkout, name: unstored_runs.Name) -> Check | None:
    try:
        return msgspec.json.decode(
            unstored_runs.read(checkout.repository.common_dir, name), type=Check
        )
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def _checks_in(records: gitstate.Records[Receipt]) -> dict[str, Check]:
    """Whatever is damaged or of another type is not ours to touch."""
    checks = {}
    for id, receipt in records.readable()[0].items():
        if receipt.get("type") == TYPE:
            with suppress(msgspec.ValidationError):
                checks[id] = msgspec.convert(receipt, Check)
    return checks


def _past_retention(checks: dict[str, Check], now: datetime) -> Iterator[str]:
    for rank, id in enumerate(sorted(checks, key=lambda id: checks[id].at, reverse=True)):
        if rank >= KEPT or now - checks[id].at > KEEP_FOR:
            yield id
