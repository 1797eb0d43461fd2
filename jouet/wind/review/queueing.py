"""Reviews in the queue. A session is one item, so it has one reviewer at a time."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import msgspec

from jouet.caller import Caller
from jouet.errors import NotFound, Precondition
from jouet.wind.review import planning, versions
from jouet.wind.review.versions import Version
from jouet.work.queue import Item, Lease, Queue, item_id

NAME = "review"
ESTIMATED_TOKENS = 6000  # The instructions, a digest at its budget, and a reply.


class Claim(msgspec.Struct):
    lease: str
    session: str
    transcript: str
    project: str | None
    expires: float


def add(caller: Caller, version: Version) -> Item:
    subject = msgspec.to_builtins(version)
    return Queue(caller).add(
        NAME, version.session, subject, project=version.project, estimated_tokens=ESTIMATED_TOKENS
    )


def forget(caller: Caller, session: str) -> None:
    Queue(caller).remove(item_id(NAME, session))


def claimed(caller: Caller) -> set[str]:
    held = (entry.item for entry in Queue(caller).entries() if entry.held(caller.clock()))
    return {subject_of(item).session for item in held if item.kind == NAME}


def claim(caller: Caller, snapshot: str, roots: Sequence[Path]) -> Claim:
    version = next((v for v in planning.under(caller, roots) if v.snapshot == snapshot), None)
    if version is None:
        hint = "its transcript may have grown; run `jouet wind plan` again"
        raise NotFound(f"no session under these roots has the snapshot {snapshot}", hint=hint)
    if obstacle := planning.Inspector(caller).obstacle(version):
        raise Precondition(f"session {version.session} is {obstacle.replace('_', '-')}")
    id, subject = item_id(NAME, version.session), msgspec.to_builtins(version)
    lease = Queue(caller).take(Item(id, NAME, subject, version.project, ESTIMATED_TOKENS))
    return Claim(lease.token, version.session, version.transcript, version.project, lease.expires)


def lease(caller: Caller, token: str) -> Lease:
    found = Queue(caller).lease(token)
    if found.item.kind != NAME:
        raise Precondition(f"that lease is for a {found.item.kind}, and not for a review")
    return found


def release(caller: Caller, token: str) -> None:
    Queue(caller).release(lease(caller, token).token)


def subject_of(item: Item) -> Version:
    try:
        return msgspec.convert(item.subject, Version)
    except msgspec.ValidationError as error:
        raise NotFound(f"review {item.id} names no transcript: {error}") from error


def latest(caller: Caller, item: Item) -> Version:
    """The item's transcript as it is now, and wherever its agent has moved it."""
    return versions.of(subject_of(item).locate(caller))
