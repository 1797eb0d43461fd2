"""Recording a reviewer's reply as notes. Nothing that it proposes is applied."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from jouet.caller import Caller
from jouet.errors import NotFound, Precondition, Usage
from jouet.sessions import catalog
from jouet.text import code, count, printable
from jouet.wind.note import Note, Proposal, key_of
from jouet.wind.review import prompting, queueing, recording, reply, sittings, versions
from jouet.wind.review.recording import PER_REVIEW, Fate, Outcome
from jouet.wind.review.reply import Proposed, Reply
from jouet.wind.review.sittings import Shown, Sitting
from jouet.wind.review.versions import Version
from jouet.work import replies
from jouet.work.kinds import Deferred
from jouet.work.queue import Item, Queue

MOST_READ = 20


def propose(
    caller: Caller, text: str, *, project: Path | None = None, lease: str | None = None
) -> Outcome:
    claimed = queueing.subject_of(queueing.lease(caller, lease).item) if lease else None
    answer = replies.read(text, Reply)
    leased = sittings.kept(caller, lease) if lease else None
    subject = claimed or _subject(caller, answer)
    waiting = [leased] if leased else sittings.unanswered(caller, subject.session)
    # A reply doesn't say which review it answers, so it may cite any, and closes the oldest.
    grounds = sittings.merged(waiting or [prompting.compose(caller, [subject]).sitting])
    answered = waiting[0] if waiting else Sitting(())
    sessions = {subject.session, *(shown.version.session for shown in answered.sessions)}
    own = {claimed.session} if claimed else set()
    if held := (sessions - own) & queueing.claimed(caller):
        hint = "send the reply with its --lease, or wait for that reviewer"
        raise Precondition(f"session {min(held)} is claimed", hint=hint)

    outcome = Outcome(unshown=[] if waiting else [subject.session])
    notes = list(_checked(caller, answer, grounds, subject.session, project))
    if not recording.record(caller, notes, grounds, outcome):
        recording.close(caller, answered, outcome)
        sittings.answered(caller, answered, lease if leased else None)
    elif leased:
        sittings.keep(caller, leased)  # The lease ends here, and the reply will come again.
    closed = {*outcome.done, *outcome.changed}
    if lease:
        Queue(caller).finish(lease) if closed else Queue(caller).release(lease)
    for session in closed - own:
        queueing.forget(caller, session)
    return outcome


def for_item(caller: Caller, item: Item, text: str) -> str:
    if not (sitting := sittings.kept(caller, item.id)):
        raise Precondition(f"the prompt of review {item.id} is no longer kept")
    answer, outcome = replies.read(text, Reply), Outcome()
    session = sitting.sessions[0].version.session
    notes = list(_checked(caller, answer, sitting, session, None, homeless=outcome.skipped))
    return _settle(caller, item, sitting, notes, outcome)


def resume(caller: Caller, item: Item) -> str | None:
    sitting = sittings.kept(caller, item.id)
    if not (sitting and sitting.deferred):
        return None
    return _settle(caller, item, sitting, list(sitting.deferred), Outcome())


def _settle(
    caller: Caller, item: Item, sitting: Sitting, notes: list[Note], outcome: Outcome
) -> str:
    deferred = recording.record(caller, notes, sitting, outcome)
    ids = ", ".join(fate.id or "an idea" for fate in outcome.recorded + outcome.ideas)
    skipped = (f"skipped {code(fate.title)}, since {fate.reason}" for fate in outcome.skipped)
    summary = printable("; ".join((f"recorded {ids or 'no proposal'}", *skipped)))
    if deferred:
        sittings.keep(caller, replace(sitting, deferred=tuple(deferred)), item.id)
        raise Deferred(f"{summary}; a daily cap defers {count(len(deferred), 'proposal')}")
    recording.close(caller, sitting, outcome)
    sittings.answered(caller, sitting, item.id)
    return summary


def _subject(caller: Caller, answer: Reply) -> Version:
    if not answer.session:
        raise reply.refusal("session", "is missing")
    for sitting in sittings.unanswered(caller, answer.session):
        if shown := sitting.find(answer.session):
            return shown.version
    try:
        return versions.of(catalog.choose(caller, answer.session)[0].path)
    except (NotFound, Usage, Precondition, ValueError):
        raise reply.refusal("session", "is not the id of one session on this machine") from None


def _checked(
    caller: Caller,
    answer: Reply,
    sitting: Sitting,
    session: str,
    project: Path | None,
    *,
    homeless: list[Fate] | None = None,
) -> Iterator[Note]:
    """A proposal that needs a project and has none is refused, unless `homeless` can take it."""
    if len(answer.proposals) > MOST_READ:
        raise reply.refusal("proposals", f"has {len(answer.proposals)}; give {PER_REVIEW} at most")
    main = sitting.find(answer.session or session)
    if main is None:
        raise reply.refusal("session", "is not a session of this review")
    for index, proposed in enumerate(answer.proposals):
        if proposed.kind == "nothing":
            continue
        at = f"proposals[{index}]"
        shown = sitting.find(proposed.session) if proposed.session else main
        if shown is None:
            raise reply.refusal(f"{at}.session", "is not a session of this review")
        reply.check(proposed, reply.Grounds(caller, shown.lines, sitting.memories), at)
        in_a_project = reply.scope_of(proposed) in reply.IN_A_PROJECT
        repository = _repository(caller, shown, project) if in_a_project else None
        note = _note(caller, proposed, shown.version.session, repository)
        if repository or not in_a_project:
            yield note
        elif homeless is None:
            raise reply.refusal(f"{at}.scope", "needs a git worktree: name one with --project")
        else:
            homeless.append(Fate(note.noticed, reason="its session has no git worktree"))


def _repository(caller: Caller, shown: Shown, project: Path | None) -> str | None:
    own = versions.repository_at(shown.version.project)
    given = versions.repository_at(caller.cwd / project) if project else None
    if own and given and own != given:
        hint = "review each project's sessions by themselves"
        raise Precondition(f"session {shown.version.session} ran in {own}, not {given}", hint=hint)
    return own or given


def _note(caller: Caller, proposed: Proposed, session: str, repository: str | None) -> Note:
    title = " ".join((proposed.title or "").split())
    target = proposed.target if proposed.kind in reply.ABOUT_A_MEMORY else None
    return Note(
        key=key_of("proposal", proposed.kind, title.casefold(), target or ""),
        kind="proposal",
        noticed=title,
        created=datetime.fromtimestamp(caller.clock(), UTC),
        repository=repository,
        proposal=Proposal(
            kind=proposed.kind,
            scope=reply.scope_of(proposed),
            why=(proposed.why or "").strip(),
            draft=(proposed.draft or "").strip(),
            session=session,
            evidence=tuple(proposed.evidence),
            target=target,
        ),
    )
