"""Choose a handoff, restore its changes if asked, and compare it with the checkout."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

import gitstate
from jouet import agents
from jouet.base.errors import Failed, NotFound, Precondition
from jouet.base.records import redacted
from jouet.base.settings import ENTIRE
from jouet.base.text import literal, unicode
from jouet.handoff import drift, entire, gather, lineage, store, words
from jouet.handoff.record import Drift, Facts, Handoff, Pickup, RestoredCommits
from jouet.snapshots.store import Restored
from jouet.store.checkout import Checkout


class NoHandoff(NotFound):
    """Neither the worktree nor its branch has a handoff."""


def pick_up(
    checkout: Checkout,
    *,
    file: Path | None = None,
    source: str | None = None,
    restore: bool = False,
    new_branch: str | None = None,
    ask_entire: bool = True,
    quote: bool = True,
    unless_session: str | None = None,
) -> Pickup:
    """Without `restore` this writes nothing, so it works in a read-only git dir.

    The words of the handoff's session are quoted, unless it is `unless_session`.
    """
    repository, caller = checkout.repository, checkout.caller
    own_file = gather.path_in(repository, file)
    with ThreadPoolExecutor() as pool:
        asking_git = pool.submit(_look, checkout, own_file)
        wanted = ask_entire and caller.settings[ENTIRE]
        asking_entire = pool.submit(entire.History, checkout) if wanted else None
        shelf = _stored(checkout) if file is None and source is None else None
        status, facts = asking_git.result()
        waiting = lineage.not_restored(checkout, shelf[0], facts) if shelf else None
        chosen = _choose(checkout, facts, *shelf) if shelf else _named(checkout, file, source)
        if restore and shelf:
            chosen = _with_newer_work(chosen, facts, waiting, shelf[0])
        # It may have been stored under fewer rules than the facts that it is compared with.
        handoff, restored, moved = redacted(chosen.handoff), None, None
        warnings, said = list(chosen.warnings), None
        if restore:
            if shelf and new_branch is None:
                _check_branch(handoff, facts)
            restored, moved = _restore(checkout, chosen, facts, new_branch, warnings)
            status, facts = _look(checkout, own_file)
        if aside := lineage.left_set_aside(checkout):
            command = f"`jouet snapshots restore {aside}`"
            warnings.append(f"a restore was interrupted; {command} brings back what it set aside")
        if quote and handoff.session and handoff.session != unless_session:
            try:
                said = words.look_up(caller, handoff.session)
            except (Failed, gitstate.GitStateError, OSError) as error:
                warnings.append(f"what its session said can't be read: {error}")
        jobs, daemons = (
            gather.jobs_now(checkout, handoff),
            gather.daemons_now(checkout, handoff),
        )
        checks = gather.checks_now(checkout, handoff)
        drifted = drift.since(handoff, drift.Now(facts, repository, jobs, daemons))
        drifted = (*_not_restored(handoff, waiting), *drifted)
        return msgspec.structs.replace(
            chosen,
            handoff=handoff,
            see_also=(*chosen.see_also, *gather.jobs_since(checkout, handoff)),
            words=said,
            restored=restored,
            restored_commits=moved,
            drift=drifted,
            checks=gather.against_the_tree(checks, checkout, status, own_file),
            jobs=jobs,
            daemons=daemons,
            entire=asking_entire
            and asking_entire.result().report(handoff.written_at, agents.session_id(caller.env)),
            accurate=not drifted,
            warnings=(*warnings, *_unseen(checkout, handoff)),
        )


def _look(checkout: Checkout, own_file: str | None) -> tuple[gitstate.Status, Facts]:
    status = gitstate.read_status(checkout.repository)
    return status, redacted(gather.facts(checkout.repository, status, own_file))


def _not_restored(shown: Handoff, waiting: Handoff | None) -> Iterator[Drift]:
    if waiting and waiting.changes and waiting.id != shown.id:
        saved = f"handoff {waiting.id} saved {waiting.changes.amount} elsewhere"
        ways = "`jouet pickup --restore` brings that work here, and `jouet handoff` goes on without"
        yield Drift("not_restored", f"{saved}; {ways}")


def _unseen(checkout: Checkout, handoff: Handoff) -> Iterator[str]:
    if handoff.changes:
        try:
            checkout.snapshots().get(handoff.changes.snapshot)
        except (KeyError, gitstate.GitStateError):
            yield "its saved changes aren't here: expired, forgotten, or not synced by its writer"
    if handoff.processes and handoff.from_elsewhere:
        yield "the recorded processes are on another machine, so they were not checked"
    elif handoff.processes:
        from jouet.handoff.processes import still_runs

        if any(still_runs(process) is None for process in handoff.processes):
            yield "the recorded processes can't be seen from this sandbox, so they were not checked"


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
        return Pickup(path=unicode(file.absolute()), handoff=store.read(file))
    handoff, damaged = store.find(checkout, source or "")
    return Pickup(handoff=handoff, warnings=tuple(damaged))


def _choose(checkout: Checkout, here: Facts, stored: list[Handoff], damaged: list[str]) -> Pickup:
    """The worktree's own latest, or else the newest for its branch."""
    related = [handoff for handoff in stored if handoff.same_work(here)]
    path, own = store.latest_file(checkout), None
    if path.exists():
        try:
            own = store.read(path)
        except Precondition as error:
            if not related:
                raise
            damaged = [*damaged, error.message]
    if not (own or related):
        hint = "`jouet handoff --list` shows the others" if stored else "`jouet handoff` writes one"
        raise NoHandoff("; ".join(["this worktree has no handoff", *damaged]), hint=hint)
    fallback = f"This worktree has no handoff; this is the newest for {literal(here.title)}."
    handoff = own or related[0]
    return Pickup(
        path=unicode(path) if own else None,
        handoff=handoff,
        fallback=None if own else fallback,
        see_also=_pointers(handoff, related, here),
        warnings=tuple(damaged),
    )


def _pointers(chosen: Handoff, related: list[Handoff], here: Facts) -> tuple[str, ...]:
    """Return one line for each other handoff that is worth knowing of."""
    lines: dict[str, str] = {}
    for id, flag, why in _worth_knowing(chosen, related, here):
        if id not in lines:
            lines[id] = f"`jouet pickup --from {id}{flag}` {why}"
        else:
            lines[id] += f"; with `{flag.strip()}` it {why}" if flag else f" and {why}"
    return tuple(lines.values())


def _worth_knowing(
    chosen: Handoff, related: list[Handoff], here: Facts
) -> Iterator[tuple[str, str, str]]:
    """Yield a handoff's id, the flag to read it with, and what that gives."""
    newest = related[0] if related else chosen
    if newest.id != chosen.id and (
        newest.written_at > chosen.written_at or not chosen.same_work(here)
    ):
        yield newest.id, "", f"reads the newest for {literal(here.title)}"
    # A sync may bring a later note than the one that this worktree's hooks keep carrying.
    writer = max((h for h in related if h.note), key=lambda h: h.origin.written_at, default=chosen)
    noted = writer.origin.written_at
    if writer.note and (not chosen.note or noted > chosen.origin.written_at):
        yield writer.id, "", f"has a note from {noted:%Y-%m-%d}"
    saver = next((handoff for handoff in related if handoff.changes), chosen)
    has_that_work = (saver.uncommitted, saver.untracked) == (here.uncommitted, here.untracked)
    if saver.changes and saver.changes.commits and saver.head != here.head:
        has_that_work = False
    if _has_other_work(saver, chosen) and saver.changes and not has_that_work:
        saved = f"{saver.changes.amount} saved on {saver.written_at:%Y-%m-%d}"
        yield saver.id, " --restore", f"brings back {saved}"


def _has_other_work(handoff: Handoff, chosen: Handoff) -> bool:
    """Tell whether it saved work that the chosen one neither saved nor built on."""
    known = (chosen.changes.snapshot, *chosen.changes.builds_on) if chosen.changes else ()
    return handoff.changes is not None and handoff.changes.snapshot not in known


def _with_newer_work(
    chosen: Pickup, here: Facts, waiting: Handoff | None, stored: list[Handoff]
) -> Pickup:
    """A restore takes work that has come from elsewhere since this worktree's own handoff."""
    own = chosen.handoff
    newer = (one for one in stored if one.written_at > own.written_at and one.same_work(here))
    best = waiting or next((one for one in newer if _has_other_work(one, own)), own)
    if best.id == own.id:
        return chosen
    why = f"This is the newest handoff that saved work on {literal(here.title)}."
    return Pickup(handoff=best, fallback=why, warnings=chosen.warnings)


def _check_branch(handoff: Handoff, here: Facts) -> None:
    if handoff.changes and handoff.home_branch != here.home_branch:
        raise Precondition(
            f"handoff {handoff.id} saved its changes on {handoff.title}, and this is {here.title}",
            hint=f"add `--from {handoff.id}` to restore them here all the same",
        )


def _restore(
    checkout: Checkout, chosen: Pickup, here: Facts, new_branch: str | None, warnings: list[str]
) -> tuple[Restored, RestoredCommits | None]:
    from jouet.handoff import restoring, saving

    handoff = chosen.handoff
    if handoff.changes is None:
        hint = "; ".join(chosen.see_also) or "`jouet handoff --list` shows which did"
        raise NotFound(f"handoff {handoff.id} saved no changes", hint=hint)
    done = restoring.restore(checkout, handoff, new_branch, here.operation, warnings)
    warnings += restoring.missing_commits(checkout.repository, handoff)
    try:
        lineage.extend(checkout, handoff.changes.snapshot, handoff.changes.builds_on)
        saving.note_restore(checkout, handoff.changes)
    except (Failed, gitstate.GitStateError, OSError) as error:
        warnings.append(f"the machine that saved this work won't hear of the restore: {error}")
    return done


def handoffs(checkout: Checkout) -> tuple[list[list[Handoff]], list[str]]:
    """Each worktree's, newest first, and what is wrong with those that can't be read."""
    stored, damaged = store.newest_first(checkout)
    by_worktree: dict[str, list[Handoff]] = {}
    for handoff in stored:
        by_worktree.setdefault(handoff.worktree, []).append(handoff)
    return list(by_worktree.values()), damaged
