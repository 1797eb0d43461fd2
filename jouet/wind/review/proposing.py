"""Recording a reviewer's reply as notes. Nothing that it proposes is applied."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from jouet.caller import Caller
from jouet.errors import NotFound, Precondition, Usage
from jouet.locks import locked
from jouet.sessions import catalog
from jouet.text import count
from jouet.wind import ideas
from jouet.wind.note import Note, Proposal, key_of
from jouet.wind.notebook import DAY, PATIENCE_SECONDS, Notebook
from jouet.wind.review import prompting, queueing, reply, sittings, versions
from jouet.wind.review.receipts import Receipts
from jouet.wind.review.reply import Proposed, Reply
from jouet.wind.review.sittings import Shown, Sitting
from jouet.work import replies
from jouet.work.queue import Item, Queue

PER_REVIEW = 3
PER_PROJECT_A_DAY = 3
A_DAY = 12
MOST_READ = 20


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


def propose(
    caller: Caller, text: str, *, project: Path | None = None, lease: str | None = None
) -> Outcome:
    item = queueing.lease(caller, lease).item if lease else None
    answer = replies.read(text, Reply)
    sitting = _of_item(caller, item, lease) if item and lease else _of_reply(caller, answer)
    outcome = _record(caller, answer, sitting, project)
    if lease:
        Queue(caller).release(lease) if outcome.deferred else Queue(caller).finish(lease)
    elif not outcome.deferred:
        for shown in sitting.sessions:
            queueing.forget(caller, shown.version.session)
    return outcome


def for_item(caller: Caller, item: Item, text: str) -> str:
    outcome = _record(caller, replies.read(text, Reply), _of_item(caller, item, item.id), None)
    ids = ", ".join(fate.id or "an idea" for fate in outcome.recorded + outcome.ideas)
    summary = f"recorded {ids or 'no proposal'}"
    if outcome.deferred:
        raise Precondition(f"{summary}; a daily cap defers {count(len(outcome.deferred), 'other')}")
    return summary


def _of_item(caller: Caller, item: Item, name: str) -> Sitting:
    kept = sittings.kept(caller, name)
    return kept or prompting.compose(caller, [queueing.subject_of(item)]).sitting


def _of_reply(caller: Caller, answer: Reply) -> Sitting:
    if not answer.session:
        raise reply.refusal("session", "is missing")
    if sitting := sittings.kept(caller, answer.session):
        return sitting
    try:
        found = versions.of(catalog.choose(caller, answer.session)[0].path)
    except (NotFound, Usage, Precondition, ValueError):
        raise reply.refusal("session", "is not the id of one session on this machine") from None
    return sittings.kept(caller, found.session) or prompting.compose(caller, [found]).sitting


def _record(caller: Caller, answer: Reply, sitting: Sitting, project: Path | None) -> Outcome:
    checked = list(_checked(caller, answer, sitting, project))
    outcome, notebook = Outcome(), Notebook(caller, daily_cap=None)
    with locked(caller.places.state / "wind-reviews" / "proposing.flock", PATIENCE_SECONDS):
        for proposed, note in checked:
            _place(notebook, proposed, note, outcome)
    if not outcome.deferred:
        _close(notebook, sitting, outcome)
    return outcome


def _checked(
    caller: Caller, answer: Reply, sitting: Sitting, project: Path | None
) -> Iterator[tuple[Proposed, Note]]:
    if len(answer.proposals) > MOST_READ:
        raise reply.refusal("proposals", f"has {len(answer.proposals)}; give {PER_REVIEW} at most")
    main = sitting.find(answer.session) if answer.session else sitting.sessions[0]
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
        repository = _repository(caller, shown, project, at) if in_a_project else None
        yield proposed, _note(caller, proposed, shown.version.session, repository)


def _repository(caller: Caller, shown: Shown, project: Path | None, at: str) -> str:
    own = versions.repository_at(shown.version.project)
    given = versions.repository_at(caller.cwd / project) if project else None
    if own and given and own != given:
        hint = "review each project's sessions by themselves"
        raise Precondition(f"session {shown.version.session} ran in {own}, not {given}", hint=hint)
    if repository := own or given:
        return repository
    raise reply.refusal(f"{at}.scope", "needs a git worktree: name one with --project")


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


def _place(notebook: Notebook, proposed: Proposed, note: Note, outcome: Outcome) -> None:
    earlier = [each for each in notebook.all(everywhere=True) if each.kind == "proposal"]
    today = [each for each in earlier if abs(note.created - each.created) < DAY]
    title = note.noticed
    if twin := next((each for each in earlier if _alike(each, note)), None):
        outcome.skipped.append(Fate(title, reason=f"it repeats {notebook.id_of(twin)}"))
    elif len(outcome.recorded + outcome.ideas + outcome.deferred) >= PER_REVIEW:
        outcome.skipped.append(Fate(title, reason=f"a review makes {PER_REVIEW} at most"))
    elif proposed.kind == "jouet":
        text = f"{proposed.why}\n\n{proposed.draft}"
        ideas.record(notebook.caller, title=title, text=text, source="review")
        outcome.ideas.append(Fate(title))
    elif len(today) >= A_DAY:
        outcome.deferred.append(Fate(title, reason=f"a day has room for {A_DAY} in all"))
    elif sum(each.repository == note.repository for each in today) >= PER_PROJECT_A_DAY:
        whose = "for a project" if note.repository else "that are user-wide"
        reason = f"a day has room for {PER_PROJECT_A_DAY} {whose}"
        outcome.deferred.append(Fate(title, reason=reason))
    elif notebook.add([note]):
        outcome.recorded.append(Fate(title, notebook.id_of(note)))
    else:
        outcome.skipped.append(Fate(title, reason=f"it repeats {notebook.id_of(note)}"))


def _alike(earlier: Note, note: Note) -> bool:
    if note.proposal and note.proposal.target:
        return bool(earlier.proposal and earlier.proposal.target == note.proposal.target)
    return (earlier.key, earlier.repository) == (note.key, note.repository)


def _close(notebook: Notebook, sitting: Sitting, outcome: Outcome) -> None:
    receipts = Receipts(notebook.caller)
    for shown in sitting.sessions:
        if shown.version.is_current():
            receipts.leave(shown.version)
            outcome.done.append(shown.version.session)
        else:
            outcome.changed.append(shown.version.session)
    for note in notebook.all(everywhere=True):
        if note.review in outcome.done + outcome.changed and note.state in ("pending", "lapsed"):
            notebook.decide(notebook.id_of(note), "adopted")
