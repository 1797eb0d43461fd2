"""Show, export, import and compact a repository's state, for `jouet state`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

import gitstate
from jouet.base import files
from jouet.base.errors import NotFound, Precondition
from jouet.base.records import Record
from jouet.base.redact import redact_json, require_rules
from jouet.store.checkout import NAMESPACE, Checkout
from jouet.sync import repository
from jouet.sync.repository import Outgoing, secret_in

FORMAT = 1
MAX_BYTES = 512 << 20


class Archive(Record, frozen=True):
    jouet_state: int
    """The format's version."""
    collections: dict[str, dict[str, Any]] = msgspec.field(default_factory=dict)
    snapshots: bytes = b""
    """A git bundle."""


class Imported(Record, frozen=True):
    added: int
    unchanged: int
    snapshots: int
    differing: tuple[str, ...]
    """Records that are here in another version, which stays unless `replace` was asked for."""


def export(checkout: Checkout, *, with_changes: bool) -> tuple[Archive, list[str]]:
    """Current records, without their history. Also a line for each thing that is left out."""
    require_rules()
    collections, left_out = {}, []
    for name in gitstate.collections(checkout.repository, NAMESPACE):
        try:
            records, damaged = checkout.collection(name, object).read().readable()
        except (gitstate.Damaged, gitstate.NewerFormat) as error:
            left_out.append(str(error))
            continue
        collections[name] = redact_json(dict(sorted(records.items())))
        left_out += [f"{name}: {line}" for line in damaged]
    bundle = b""
    if ids := [snapshot.id for snapshot in checkout.snapshots().list()]:
        if with_changes:
            bundle = checkout.snapshots().bundle(ids)
        else:
            left_out.append("saved changes are left out; --with-changes adds them, unredacted")
    return Archive(FORMAT, collections, bundle), left_out


def encode(archive: Archive) -> bytes:
    return msgspec.json.format(msgspec.json.encode(archive), indent=1) + b"\n"


def write(archive: Archive, path: Path) -> None:
    if path.is_file() and path.stat().st_size:
        read(path)  # Only an earlier export may be replaced.
    files.replace(path, encode(archive))


def read(path: Path) -> Archive:
    try:
        archive = msgspec.json.decode(files.read_text(path, MAX_BYTES), type=Archive)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Precondition(f"{path} is not an export of jouet's state: {error}") from error
    if archive.jouet_state > FORMAT:
        raise Precondition(f"{path} has format {archive.jouet_state}", hint="upgrade jouet")
    return archive


def load(checkout: Checkout, archive: Archive, *, replace: bool) -> Imported:
    """Add what the archive has and this repository lacks. Nothing here is deleted."""
    added, unchanged, differing = 0, 0, []
    for name, incoming in archive.collections.items():
        new, changed = _merge_in(checkout, name, redact_json(incoming), replace)
        added += len(new)
        unchanged += len(incoming) - len(new) - len(changed)
        differing += [f"{name}/{id}" for id in changed]
    snapshots = checkout.snapshots().unbundle(archive.snapshots) if archive.snapshots else ()
    return Imported(added, unchanged, len(snapshots), tuple(differing))


def _merge_in(
    checkout: Checkout, name: str, incoming: dict[str, Any], replace: bool
) -> tuple[list[str], list[str]]:
    new: list[str] = []
    changed: list[str] = []

    def change(records: gitstate.Records[object]) -> dict[str, object]:
        here, _ = records.readable()
        new[:] = [id for id in incoming if id not in here]
        changed[:] = [id for id in incoming if id in here and here[id] != incoming[id]]
        return {id: incoming[id] for id in (*new, *(changed if replace else ()))}

    try:
        if "/" in name or name in ("snapshots", "sync"):
            raise ValueError("that is not the name of a collection")
        checkout.collection(name, object).update(change, "Import")
    except ValueError as error:
        raise Precondition(f"can't import {name}: {error}") from error
    return new, changed


class Summary(Record, frozen=True):
    name: str
    records: int = 0
    problems: tuple[str, ...] = ()


class Change(Record, frozen=True):
    collection: str
    commit: str
    message: str
    changed: tuple[str, ...] = ()


class Compacted(Record, frozen=True):
    refused: tuple[str, ...]
    left_on_remotes: tuple[str, ...]
    """The collections that a remote was sent and no longer syncs."""


def names(checkout: Checkout, only: str | None = None) -> list[str]:
    found = gitstate.collections(checkout.repository, NAMESPACE)
    if only is not None and only not in found:
        raise NotFound(f"there is no collection {only}", hint="`jouet state show` lists them")
    return [only] if only else found


def summaries(checkout: Checkout) -> Iterator[Summary]:
    for name in names(checkout):
        try:
            found, damaged = records(checkout, name)
        except (gitstate.Damaged, gitstate.NewerFormat) as error:
            found, damaged = {}, [str(error)]
        yield Summary(name, len(found), tuple(damaged))


def records(checkout: Checkout, name: str) -> tuple[dict[str, Any], list[str]]:
    """Those that can be read, by id, and a line for each that can't."""
    found, damaged = checkout.collection(name, object).read().readable()
    return dict(sorted(found.items())), damaged


def log(checkout: Checkout, only: str | None, limit: int | None) -> tuple[list[Change], bool]:
    """The newest changes of each collection, and whether there are older ones."""
    changes, more = [], False
    for name in names(checkout, only):
        history = checkout.collection(name, object).history()
        changes += [Change(name, r.commit, r.message, r.changed) for r in islice(history, limit)]
        more |= next(history, None) is not None
    return changes, more


def compact(checkout: Checkout, targets: list[repository.Target]) -> Compacted:
    """Leave each collection one commit, here and at each target."""
    refused, left = [], []
    for name in names(checkout):
        in_use = [(target.remote, target.there) for target in targets if target.wanted(name)]
        try:
            if gitstate.forget_remotes(checkout.repository, NAMESPACE, name, keep=in_use):
                left.append(name)
            if not in_use:
                checkout.collection(name, object).compact()
        except (gitstate.Damaged, gitstate.NewerFormat) as error:
            refused.append(str(error))
    for target in targets:
        snapshots = Outgoing(checkout).allows if target.wanted("handoffs") else None
        report = gitstate.publish_compaction(
            target.remote,
            NAMESPACE,
            target.there,
            wanted=target.wanted,
            snapshots=snapshots,
            withhold=secret_in,
            resolvers=repository.RESOLVERS,
        )
        refused += report.refused
    return Compacted(tuple(refused), tuple(left))
