"""Store handoffs in `refs/jouet/handoffs`, and read and write them as files."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

import gitstate
from jouet.base import files
from jouet.base.errors import Failed, NotFound, Precondition
from jouet.base.places import LATEST_HANDOFF, Worktree
from jouet.base.records import full_id
from jouet.base.redact import redact
from jouet.base.settings import HANDOFF_KEEP_DAYS
from jouet.base.text import unicode
from jouet.handoff import markdown
from jouet.handoff.record import FORMAT, Handoff
from jouet.store.checkout import Checkout

MAX_BYTES = 32 << 20
OPENING = "<!-- jouet:handoff"


class Envelope(msgspec.Struct):
    """Enough to tell a handoff's version, and to see through what `--json` wraps round one."""

    format: int = 0
    handoff: msgspec.Raw = msgspec.Raw()


def write(path: Path, handoff: Handoff) -> None:
    # ASCII survives an editor's choice of encoding.
    plain = msgspec.to_builtins(handoff)
    if path.suffix.lower() == ".json":
        text = json.dumps(plain, indent=2)
    else:
        data = json.dumps(plain).replace("<", r"\u003c").replace(">", r"\u003e")
        facts = markdown.facts(handoff, all_in="the JSON comment that ends this file")
        text = f"{facts}\n\n{OPENING}\n{data}\n-->"
    files.replace(path, f"{text}\n".encode())


def check_replaceable(path: Path) -> None:
    """A new handoff may take the place of an old one, but never of somebody's work."""
    if path.is_file() and path.stat().st_size:
        try:
            read(path)
        except Precondition:
            hint = "choose another name, or remove it first"
            raise Precondition(f"{path} exists and is not a handoff", hint=hint) from None


def read(path: Path) -> Handoff:
    if not path.exists():
        raise NotFound(f"there is no file {path}", hint="`--from` takes an id, branch or worktree")
    if path.is_dir():
        raise Precondition(f"{path} is a folder", hint="`--from PATH` reads a worktree's handoff")
    text = files.read_text(path, MAX_BYTES, errors="replace")
    # No text in a handoff can start a line, so a comment that does is ours.
    *before, last = re.split(rf"(?m)^{OPENING}", text)
    if not before and not text.lstrip().startswith("{"):
        why = "it is not UTF-8" if "\0" in text else f"it has no `{OPENING}` comment"
        raise Precondition(
            f"{path} is not a handoff: {why}", hint="`jouet handoff -o FILE` writes one"
        )
    try:
        return _decode(last.partition("-->")[0] if before else text, path)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Precondition(
            f"{path} is not a handoff: {error}", hint="`jouet handoff --list` shows the stored ones"
        ) from error


def _decode(data: str | msgspec.Raw, path: Path) -> Handoff:
    envelope = msgspec.json.decode(data, type=Envelope)
    if envelope.handoff:
        return _decode(envelope.handoff, path)
    if envelope.format > FORMAT:
        raise Precondition(f"{path} has handoff format {envelope.format}", hint="upgrade jouet")
    return msgspec.json.decode(data, type=Handoff)


KEPT_PER_BRANCH = 20  # Of the handoffs that hold nothing but facts.
LIST_HINT = "`jouet handoff --list` shows them all"


def latest_file(checkout: Checkout) -> Path:
    return checkout.repository.git_dir / LATEST_HANDOFF


def lifetime(checkout: Checkout) -> timedelta:
    return timedelta(days=checkout.caller.settings[HANDOFF_KEEP_DAYS])


def retention(checkout: Checkout) -> timedelta:
    """The age past which a handoff is dropped. None is while the setting may have been misread."""
    settings = checkout.caller.settings
    mistyped = any(re.search("handoff|keep", line.rpartition(": ")[2]) for line in settings.ignored)
    return timedelta.max if settings.errors or mistyped else lifetime(checkout)


def add(checkout: Checkout, handoff: Handoff) -> tuple[list[str], list[str]]:
    """Store it. Returns the ids that retention removed, and a line for each damaged record."""
    expired: list[str] = []
    damaged: list[str] = []

    def change(records: gitstate.Records[Handoff]) -> dict[str, Handoff | None]:
        stored, damaged[:] = _readable(records)
        expired[:] = _past_retention(stored, handoff.written_at, retention(checkout))
        return {**dict.fromkeys(expired), handoff.id: handoff}

    _collection(checkout).update(change, f"Hand off {handoff.id}")
    if expired:
        checkout.snapshots().expire(handoff.written_at)
    return expired, damaged


def newest_first(checkout: Checkout) -> tuple[list[Handoff], list[str]]:
    """The handoffs that can be read, and a line for each that can't."""
    return _readable(_collection(checkout).read())


def find(checkout: Checkout, source: str) -> tuple[Handoff, list[str]]:
    """The handoff with this id, or else the newest of this branch, or else of this worktree."""
    records = _collection(checkout).read()
    handoffs, damaged = _readable(records)
    path = (checkout.caller.cwd / source).resolve()
    around = Worktree.around(path) if path.is_dir() else None
    worktree = redact(unicode(around.root if around else path))
    matches = [handoff for handoff in handoffs if handoff.home_branch == redact(unicode(source))]
    if source in records or not matches:
        if id := full_id(records, source):
            return records[id], damaged
        matches = [handoff for handoff in handoffs if handoff.worktree == worktree]
    if not matches:
        unknown = f"no handoff has the id, branch or worktree {source}"
        raise NotFound("; ".join([unknown, *damaged]), hint=LIST_HINT)
    return matches[0], damaged


def forget(checkout: Checkout, prefix: str) -> str:
    """Delete a handoff, damaged or not, with its saved changes and its worktree's copy."""
    collection = _collection(checkout)
    records = collection.read()
    id = full_id(records, prefix)
    if id is None:
        raise NotFound(f"no handoff has the id {prefix}", hint=LIST_HINT)
    stored, _ = records.readable()
    # Automatic handoffs hold copies of the note.
    ids = {id, *(h.id for h in stored.values() if h.carried_from and h.carried_from.id == id)}
    ids |= {h.id for h in stored.values() if h.changes and h.changes.series == id}
    collection.update(lambda _: dict.fromkeys(ids), f"Forget {id}")
    if id in stored and (saved := stored[id].changes) and _is_owner(stored[id]):
        with suppress(KeyError):
            checkout.snapshots().delete(saved.snapshot)
    common = checkout.repository.common_dir
    for copy in (common / LATEST_HANDOFF, *common.glob(f"worktrees/*/{LATEST_HANDOFF}")):
        with suppress(Failed):
            if read(copy).id in ids:
                copy.unlink()
    return id


def _is_owner(handoff: Handoff) -> bool:
    """Any other handoff shares its saved changes with the one that asked for them."""
    series = handoff.changes.series if handoff.changes else None
    return not handoff.automatic and series in (None, handoff.id)


def _collection(checkout: Checkout) -> gitstate.Collection[Handoff]:
    return checkout.collection("handoffs", Handoff)


def _readable(records: gitstate.Records[Handoff]) -> tuple[list[Handoff], list[str]]:
    found, damaged = records.readable()
    damaged += [f"record {id} needs a newer jouet" for id in found if found[id].format > FORMAT]
    hide = cache(redact)
    known = [_as_today(handoff, hide) for handoff in found.values() if handoff.format <= FORMAT]
    return sorted(known, key=lambda handoff: handoff.written_at, reverse=True), damaged


def _as_today(handoff: Handoff, hide: Callable[[str], str]) -> Handoff:
    """Redact what a handoff is found and listed by again, since the rules may have grown."""
    names = ("worktree", "branch", "returns_to", "note")
    fields = {name: hide(value) for name in names if (value := getattr(handoff, name))}
    return replace(handoff, **fields)


def _past_retention(handoffs: list[Handoff], now: datetime, life: timedelta) -> Iterator[str]:
    plain: Counter[tuple[str, str]] = Counter()
    for handoff in handoffs:
        place = handoff.worktree, handoff.title
        only_facts = handoff.automatic or not (
            handoff.note or (handoff.changes and _is_owner(handoff))
        )
        plain[place] += only_facts
        promised = handoff.changes is not None and handoff.changes.expires > now
        too_old = now - handoff.written_at > life and not promised
        if too_old or (only_facts and plain[place] >= KEPT_PER_BRANCH):
            yield handoff.id
