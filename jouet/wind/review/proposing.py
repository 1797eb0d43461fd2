"""Record a reviewer's proposals as wind notes, within the daily limits.

Nothing that it proposes is applied.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.locks import locked
from jouet.base.text import code, count, printable
from jouet.llm import replies
from jouet.llm.kinds import Deferred
from jouet.llm.queue import Item, Queue
from jouet.sessions import catalog
from jouet.wind import own_faults
from jouet.wind.note import Note, Proposal, key_of
from jouet.wind.notebook import DAY, PATIENCE_SECONDS, Notebook
from jouet.wind.review import prompting, queueing, reply, shown_to_reviewer, transcript_versions
from jouet.wind.review.reply import Proposed, Reply
from jouet.wind.review.shown_to_reviewer import Shown, Sitting
from jouet.wind.review.transcript_versions import Receipts, Version

PER_REVIEW = 3
PER_PROJECT_A_DAY = 3
A_DAY = 12


class Fate(Struct):
    title: str
    id: str | None = None
    reason: str | None = None


class Outcome(Struct):
    recorded: list[Fate] = []
    ideas: list[Fate] = []
    skipped: list[Fate] = []
    deferred: list[Fate] = []
    done: list[str] = []
    """The sessions that now have a receipt."""
    changed: list[str] = []
    """Those whose transcripts changed during the review, and so are due again."""
    unshown: list[str] = []
    """Those that no unanswered review showed, and so have no receipt."""


def record(caller: Caller, notes: Iterable[Note], sitting: Sitting, outcome: Outcome) -> list[Note]:
    """Returns the notes that a daily cap deferred."""
    notebook, deferred = Notebook(caller, daily_cap=None), list[Note]()
    now = datetime.fromtimestamp(caller.clock(), UTC)
    with locked(caller.places.state / "wind-reviews" / "proposing.flock", PATIENCE_SECONDS):
        for note in notes:
            _place(notebook, replace(note, created=now), sitting, outcome)
            if len(outcome.deferred) > len(deferred):
                deferred.append(note)
    return deferred


def _place(notebook: Notebook, note: Note, sitting: Sitting, outcome: Outcome) -> None:
    earlier = [each for each in notebook.all(everywhere=True) if each.kind == "proposal"]
    today = [each for each in earlier if abs(note.created - each.created) < DAY]
    title = note.noticed
    if twin := next((each for each in earlier if _alike(each, note)), None):
        outcome.skipped.append(Fate(title, reason=f"it repeats {notebook.id_of(twin)}"))
    elif len(outcome.recorded + outcome.ideas + outcome.deferred) >= PER_REVIEW:
        outcome.skipped.append(Fate(title, reason=f"a review makes {PER_REVIEW} at most"))
    elif (idea := note.proposal) and idea.kind == "jouet":
        shown = sitting.find(idea.session)
        text, project = f"{idea.why}\n\n{idea.draft}", shown.version.project if shown else None
        own_faults.record(notebook.caller, title=title, text=text, source="review", project=project)
        outcome.ideas.append(Fate(title))
    elif len(today) >= A_DAY:
        outcome.deferred.append(Fate(title, reason=f"the daily limit is {A_DAY} in all"))
    elif sum(each.repository == note.repository for each in today) >= PER_PROJECT_A_DAY:
        whose = "for a project" if note.repository else "that are user-wide"
        reason = f"the daily limit is {PER_PROJECT_A_DAY} {whose}"
        outcome.deferred.append(Fate(title, reason=reason))
    elif notebook.add([note]):
        outcome.recorded.append(Fate(title, notebook.id_of(note)))
    else:
        outcome.skipped.append(Fate(title, reason=f"it repeats {notebook.id_of(note)}"))


def _alike(earlier: Note, note: Note) -> bool:
    if note.proposal and note.proposal.target:
        return bool(earlier.proposal and earlier.proposal.target == note.proposal.target)
    return (earlier.key, earlier.repository) == (note.key, note.repository)


def close(caller: Caller, sitting: Sitting, outcome: Outcome) -> None:
    receipts, notebook = Receipts(caller), Notebook(caller, daily_cap=None)
    for shown in sitting.sessions:
        if shown.version.is_current(caller):
            receipts.leave(shown.version)
            outcome.done.append(shown.version.session)
        else:
            outcome.changed.append(shown.version.session)
    for note in notebook.all(everywhere=True):
        if note.review in outcome.done + outcome.changed and note.state in ("pending", "lapsed"):
            notebook.decide(notebook.id_of(note), "adopted")


MOST_READ = 20


def propose(
    caller: Caller, text: str, *, project: Path | None = None, lease: str | None = None
) -> Outcome:
    claimed = queueing.subject_of(queueing.lease(caller, lease).item) if lease else None
    answer = replies.read(text, Reply)
    leased = shown_to_reviewer.kept(caller, lease) if lease else None
    subject = claimed or _subject(caller, answer)
    waiting = [leased] if leased else shown_to_reviewer.unanswered(caller, subject.session)
    # A reply doesn't say which review it answers, so it may cite any, and closes the oldest.
    grounds = shown_to_reviewer.merged(waiting or [prompting.compose(caller, [subject]).sitting])
    answered = waiting[0] if waiting else Sitting(())
    sessions = {subject.session, *(shown.version.session for shown in answered.sessions)}
    own = {claimed.session} if claimed else set()
    if held := (sessions - own) & queueing.claimed(caller):
        hint = "send the reply with its --lease, or wait for that reviewer"
        raise Precondition(f"session {min(held)} is claimed", hint=hint)

    outcome = Outcome(unshown=[] if waiting else [subject.session])
    notes = list(_checked(caller, answer, grounds, subject.session, project))
    if not record(caller, notes, grounds, outcome):
        close(caller, answered, outcome)
        shown_to_reviewer.answered(caller, answered, lease if leased else None)
    elif leased:
        shown_to_reviewer.keep(
            caller, leased
        )  # The lease ends here, and the reply will come again.
    closed = {*outcome.done, *outcome.changed}
    if lease:
        Queue(caller).finish(lease) if closed else Queue(caller).release(lease)
    for session in closed - own:
        queueing.forget(caller, session)
    return outcome


def for_item(caller: Caller, item: Item, text: str) -> str:
    if not (sitting := shown_to_reviewer.kept(caller, item.id)):
        raise Precondition(f"the prompt of review {item.id} is no longer kept")
    answer, outcome = replies.read(text, Reply), Outcome()
    session = sitting.sessions[0].version.session
    notes = list(_checked(caller, answer, sitting, session, None, homeless=outcome.skipped))
    return _settle(caller, item, sitting, notes, outcome)


def resume(caller: Caller, item: Item) -> str | None:
    sitting = shown_to_reviewer.kept(caller, item.id)
    if not (sitting and sitting.deferred):
        return None
    return _settle(caller, item, sitting, list(sitting.deferred), Outcome())


def _settle(
    caller: Caller, item: Item, sitting: Sitting, notes: list[Note], outcome: Outcome
) -> str:
    deferred = record(caller, notes, sitting, outcome)
    ids = ", ".join(fate.id or "an idea" for fate in outcome.recorded + outcome.ideas)
    skipped = (f"skipped {code(fate.title)}, since {fate.reason}" for fate in outcome.skipped)
    summary = printable("; ".join((f"recorded {ids or 'no proposal'}", *skipped)))
    if deferred:
        shown_to_reviewer.keep(caller, replace(sitting, deferred=tuple(deferred)), item.id)
        raise Deferred(f"{summary}; a daily cap defers {count(len(deferred), 'proposal')}")
    close(caller, sitting, outcome)
    shown_to_reviewer.answered(caller, sitting, item.id)
    return summary


def _subject(caller: Caller, answer: Reply) -> Version:
    if not answer.session:
        raise reply.refusal("session", "is missing")
    for sitting in shown_to_reviewer.unanswered(caller, answer.session):
        if shown := sitting.find(answer.session):
            return shown.version
    try:
        return transcript_versions.of(catalog.choose(caller, answer.session)[0].path)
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
    own = transcript_versions.repository_at(shown.version.project)
    given = transcript_versions.repository_at(caller.cwd / project) if project else None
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
