"""Choose the sessions that are worth a model's look, and queue each once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from jouet.agents.transcript import Header
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.base.places import Worktree
from jouet.base.settings import LEARN, LEARN_QUIET_CALLS, LEARN_SESSIONS
from jouet.llm.queue import Item, Queue, item_id
from jouet.notes.learning.distill import prompt
from jouet.notes.learning.distill.undistilled import Stretch, receipt_key
from jouet.notes.learning.distill.work_item import NAME, Subject, distilled_through
from jouet.notes.learning.items import Receipts
from jouet.sessions import catalog
from jouet.sessions.catalog import Listed
from jouet.store.checkout import Checkout

QUIET_SECONDS = 20 * 60
LOOKED_BACK_SECONDS = 14 * 86_400
MOST_AT_ONCE = 10
MOST_READ = 50
RUNNER_FOLDER = "jouet-work-*/jouet-work"


def is_on(caller: Caller) -> bool:
    return caller.settings[LEARN] and caller.settings[LEARN_SESSIONS]


def queue_session(caller: Caller, transcript: Path) -> Item | None:
    """For a session that has ended in the caller's worktree. None if it has nothing to teach."""
    if caller.worktree is None or not is_on(caller):
        return None
    try:
        [listed] = catalog.choose(caller, str(caller.cwd / transcript))
    except (NotFound, Precondition):
        return None  # An agent may end a session that it never wrote down.
    checkout = Checkout.of(caller)
    item = (
        None if _foreign(listed.header) else _worthwhile(caller, Receipts(checkout, NAME), listed)
    )
    return item and _add(caller, item)


def queue_named(checkout: Checkout, name: str) -> Item | None:
    """A path or a session's id, however quiet it was. None if nothing in it is new."""
    [listed] = catalog.choose(checkout.caller, name)
    if whose := _foreign(listed.header):
        raise Precondition(f"{listed.path} is not learned from: it is {whose}")
    stretch = _new_in(checkout.caller, Receipts(checkout, NAME), listed)
    if stretch.only_served_the_queue:
        raise Precondition(f"{listed.path} is not learned from: it only served the work queue")
    if stretch.is_empty:
        return None
    made = prompt.brief(checkout.caller, stretch)
    return _add(checkout.caller, _item(listed, stretch, made, checkout.caller))


def catch_up(checkout: Checkout, *, limit: int = MOST_AT_ONCE, dry_run: bool = False) -> list[Item]:
    """The newest sessions of any worktree that have gone quiet, those that wait included."""
    caller = checkout.caller
    if caller.worktree is None or not is_on(caller):
        return []
    receipts = Receipts(checkout, NAME)
    waiting = {entry.item.id: entry.item for entry in Queue(caller).entries()}
    place = caller.worktree.common_dir / "jouet/distill-passed.json"
    before = _passed(place)
    passed: dict[str, int] = {}
    found: dict[str, Item] = {}
    reads = 0
    for listed, root in _sessions(caller):
        id = item_id(NAME, receipt_key(listed.header))
        if before.get(id) == listed.size:
            passed[id] = listed.size
        elif id in found or id in passed or len(found) >= limit:
            continue
        elif id in waiting and Subject.of(waiting[id]).size == listed.size:
            found[id] = waiting[id]
        elif (reads := reads + 1) <= MOST_READ:
            if item := _worthwhile(caller.at(root), receipts, listed):
                found[id] = item if dry_run else _add(caller, item)
            else:
                passed[id] = listed.size
    if not dry_run and passed != before:
        files.replace(place, msgspec.json.encode(passed))
    return list(found.values())


def _passed(place: Path) -> dict[str, int]:
    """The size at which each transcript had nothing to teach, which spares reading it again."""
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(place.read_bytes(), type=dict[str, int])
    return {}


def _sessions(caller: Caller) -> Iterator[tuple[Listed, Path]]:
    """Each with the root of its worktree, where the code is as it left it."""
    assert caller.worktree
    ours, now, around = caller.worktree.common_dir.resolve(), caller.clock(), cache(Worktree.around)
    for listed in catalog.find(caller, since=now - LOOKED_BACK_SECONDS):
        header = listed.header
        if header.cwd and now - listed.modified >= QUIET_SECONDS and not _foreign(header):
            worktree = around(Path(header.cwd))
            if worktree and worktree.common_dir.resolve() == ours:
                yield listed, worktree.root


def _foreign(header: Header) -> str | None:
    if header.parent:
        return f"a subagent's part of the session {header.parent}"
    return "one of the runner's own" if Path(header.cwd or "").match(RUNNER_FOLDER) else None


def _new_in(caller: Caller, receipts: Receipts, listed: Listed) -> Stretch:
    return Stretch.read(
        caller, listed.path, distilled_through(receipts, receipt_key(listed.header))
    )


def _worthwhile(caller: Caller, receipts: Receipts, listed: Listed) -> Item | None:
    try:
        stretch = _new_in(caller, receipts, listed)
    except (NotFound, Precondition):
        return None  # One damaged transcript must not hold up the others.
    if stretch.is_empty or stretch.only_served_the_queue:
        return None
    made = prompt.brief(caller, stretch)
    if stretch.is_quiet(caller.settings[LEARN_QUIET_CALLS]) and not made.shown.served:
        return None
    return _item(listed, stretch, made, caller)


def _item(listed: Listed, stretch: Stretch, made: prompt.Briefing, caller: Caller) -> Item:
    assert caller.worktree
    key = receipt_key(listed.header)
    subject = Subject(str(listed.path), listed.header.id, key, stretch.through, listed.size)
    fields = msgspec.to_builtins(subject)
    return Item(item_id(NAME, key), NAME, fields, str(caller.worktree.root), made.tokens)


def _add(caller: Caller, item: Item) -> Item:
    return Queue(caller).add(
        NAME,
        Subject.of(item).key,
        item.subject,
        project=item.project,
        estimated_tokens=item.estimated_tokens,
    )
