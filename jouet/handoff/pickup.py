"""Picking up: choose a handoff, restore its changes if asked, and compare it with the checkout."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

import gitstate
from jouet import snapshots
from jouet.checkout import Checkout
from jouet.errors import NotFound, Precondition
from jouet.handoff import drift, gather, store
from jouet.handoff import file as handoff_file
from jouet.handoff.record import Facts, Handoff, Pickup
from jouet.records import redacted
from jouet.text import count, literal, unicode


def pick_up(
    checkout: Checkout,
    *,
    file: Path | None = None,
    source: str | None = None,
    restore: bool = False,
) -> Pickup:
    """Without `restore` this writes nothing, so it works in a read-only git dir."""
    with ThreadPoolExecutor() as pool:
        gathering = pool.submit(_facts_now, checkout, file)
        shelf = _stored(checkout) if file is None and source is None else None
        facts = gathering.result()
    chosen = _choose(checkout, facts, *shelf) if shelf else _named(checkout, file, source)
    restored = None
    if restore:
        if shelf:
            _check_branch(chosen.handoff, facts)
        restored = _restore(checkout, chosen)
        facts = _facts_now(checkout, file)
    drifted = drift.since(chosen.handoff, drift.Now(facts, checkout.repository))
    return msgspec.structs.replace(chosen, restored=restored, drift=drifted, accurate=not drifted)


def _facts_now(checkout: Checkout, file: Path | None) -> Facts:
    repository = checkout.repository
    status = gitstate.read_status(repository)
    return redacted(gather.facts(repository, status, gather.path_in(repository, file)))


def _stored(checkout: Checkout) -> tuple[list[Handoff], list[str]]:
    """The worktree's own file is still worth reading when the collection can't be."""
    try:
        return store.newest_first(checkout)
    except (gitstate.Damaged, gitstate.NewerFormat) as error:
        if not store.latest_file(checkout).exists():
            raise
        return [], [str(error)]


def _named(checkout: Checkout, file: Path | None, source: str | None) -> Pickup:
    if file:
        return Pickup(path=unicode(file.absolute()), handoff=handoff_file.read(file))
    handoff, damaged = store.find(checkout, source or "")
    return Pickup(handoff=handoff, warnings=tuple(damaged))


def _choose(checkout: Checkout, here: Facts, stored: list[Handoff], damaged: list[str]) -> Pickup:
    """The worktree's own latest, or else the newest for its branch."""
    related = [handoff for handoff in stored if _same_work(handoff, here)]
    path, own = store.latest_file(checkout), None
    if path.exists():
        try:
            own = handoff_file.read(path)
        except Precondition as error:
            if not related:
                raise
            damaged = [*damaged, error.message]
    if not (own or related):
        hint = "`jouet handoff --list` shows the others" if stored else "`jouet handoff` writes one"
        raise NotFound("; ".join(["this worktree has no handoff", *damaged]), hint=hint)
    fallback = f"This worktree has no handoff; this is the newest for {literal(here.title)}."
    handoff = own or related[0]
    return Pickup(
        path=unicode(path) if own else None,
        handoff=handoff,
        fallback=None if own else fallback,
        see_also=tuple(_worth_knowing(handoff, related, here)),
        warnings=tuple(damaged),
    )


def _same_work(handoff: Handoff, here: Facts) -> bool:
    same_place = here.home_branch is not None or handoff.worktree == here.worktree
    return handoff.home_branch == here.home_branch and same_place


def _worth_knowing(chosen: Handoff, related: list[Handoff], here: Facts) -> Iterator[str]:
    newest = related[0] if related else chosen
    if newest.id != chosen.id and (
        newest.written_at > chosen.written_at or not _same_work(chosen, here)
    ):
        yield f"`jouet pickup --from {newest.id}` reads the newest for {literal(here.title)}"
    saver = next((handoff for handoff in related if handoff.changes), chosen)
    has_that_work = (saver.uncommitted, saver.untracked) == (here.uncommitted, here.untracked)
    if saver.changes and saver.id != chosen.id and not has_that_work:
        saved = f"{count(saver.changes.paths, 'file')} saved on {saver.written_at:%Y-%m-%d}"
        yield f"`jouet pickup --from {saver.id} --restore` brings back {saved}"


def _check_branch(handoff: Handoff, here: Facts) -> None:
    if handoff.changes and handoff.home_branch != here.home_branch:
        raise Precondition(
            f"handoff {handoff.id} saved its changes on {handoff.title}, and this is {here.title}",
            hint=f"add `--from {handoff.id}` to restore them here all the same",
        )


def _restore(checkout: Checkout, chosen: Pickup) -> snapshots.Restored:
    handoff = chosen.handoff
    if handoff.changes is None:
        hint = "; ".join(chosen.see_also) or "`jouet handoff --list` shows which did"
        raise NotFound(f"handoff {handoff.id} saved no changes", hint=hint)
    return snapshots.restore(checkout, handoff.changes.snapshot)
