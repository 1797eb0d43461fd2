"""Serve the queue's `distill` items: give the prompt, and act on the reply."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import msgspec
from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.records import Record
from jouet.llm import replies
from jouet.llm.queue import Item
from jouet.notes import draft, feedback, freshness, store, usage, validate
from jouet.notes.code import Code
from jouet.notes.draft import Draft, refusal
from jouet.notes.learning import items, proposals, untold_counts
from jouet.notes.learning.distill import prompt
from jouet.notes.learning.distill.prompt import Shown
from jouet.notes.learning.distill.undistilled import Stretch
from jouet.notes.learning.items import Receipts
from jouet.notes.learning.proposals import Prepared, Proposed, Saved, check_pointers
from jouet.notes.learning.verify.verdicts import CONTRADICTED
from jouet.notes.project_files import Project
from jouet.notes.record import Note, Retirement, Revision, Source
from jouet.notes.usage import Assessment
from jouet.sessions.reading import identify
from jouet.store.checkout import Checkout


class Assessed(Record, frozen=True, forbid_unknown_fields=True):
    id: str
    verdict: Assessment
    correction: str | None = None
    title: str | None = None


def applied(project: Project, note: Note, assessed: Assessed, session: str) -> Note:
    now = project.checkout.now()
    if assessed.verdict == "contradicted":
        return _contradicted(project, note, assessed, CONTRADICTED + session)
    if assessed.verdict == "confirmed":
        return replace(note, confidence=feedback.raised(note.confidence), unused=0, updated_at=now)
    if note.kind == "behavior":  # It is required, however seldom it comes up.
        return note
    trust = feedback.decayed(note.confidence, note.unused + 1)
    return replace(note, confidence=trust, unused=note.unused + 1, updated_at=now)


def _contradicted(project: Project, note: Note, assessed: Assessed, why: str) -> Note:
    now = project.checkout.now()
    said = draft.tidied(Draft(note.kind, assessed.title or note.title, assessed.correction or ""))
    if not said.body:
        raise refusal("correction", "is missing, and `contradicted` needs one")
    draft.check(said)
    if note.kind == "skill":
        from jouet.notes.learning.skills import auditing

        return auditing.broken(note, project.code, now, f"{why}: {said.body}")
    if note.kind == "behavior":  # Either it or the code is wrong, and a person decides which.
        objection = Revision(now, f"{why}: {said.body}")
        return replace(note, history=(*note.history, objection), updated_at=now)
    check_pointers(project, said.body)
    if freshness.judge(project.code, note).changed:  # It stays stale until it is verified.
        new = replace(note, title=said.title, body=said.body, updated_at=now)
        new = validate.without_outdated(note, new)
        new = replace(new, history=(*note.history, validate.revision(note, new, why)))
    else:
        new = validate.rewritten(
            project.checkout, project.code, note, why=why, title=said.title, body=said.body
        )
    trust = feedback.lowered(note.confidence)
    retired = Retirement(now, why, everywhere=True) if feedback.retires(trust) else new.retired
    return replace(new, confidence=trust, retired=retired)


NAME = "distill"
RECENT_CHANGES = 200


class Subject(Record, frozen=True):
    transcript: str
    session: str
    key: str
    """Of its receipt."""
    through: int
    size: int

    @classmethod
    def of(cls, item: Item) -> Subject:
        return msgspec.convert(item.subject, cls)


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    notes: tuple[Proposed, ...]
    assessments: tuple[Assessed, ...] = ()


def distilled_through(receipts: Receipts, key: str) -> int:
    """The transcript's last line that any clone has learned from."""
    through = receipts.get(key).get("through")
    return through if isinstance(through, int) else 0


class Distill:
    def ran_by(self, item: Item) -> str:
        return identify(Path(Subject.of(item).transcript))[1].harness

    def resume(self, caller: Caller, item: Item) -> str | None:
        subject, receipts = Subject.of(item), Receipts(items.checkout_of(caller, item), NAME)
        done = distilled_through(receipts, subject.key) >= subject.through
        return "it was distilled already" if done else None

    def prompt(self, caller: Caller, item: Item) -> str:
        checkout, subject = items.checkout_of(caller, item), Subject.of(item)
        after = distilled_through(Receipts(checkout, NAME), subject.key)
        stretch = Stretch.read(caller, Path(subject.transcript), after, subject.through)
        made = prompt.brief(checkout.caller, stretch)
        items.shown(caller, item, msgspec.json.encode(made.shown).decode())
        return made.prompt

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        if done := self.resume(caller, item):
            return done
        checkout, subject = items.checkout_of(caller, item), Subject.of(item)
        shown = msgspec.json.decode(items.recalled(caller, item), type=Shown)
        reply = replies.read(reply_text, Reply)
        message = f"Learn from {item.id}, a session, through line {subject.through}"
        saved = Saved() if _is_stored(checkout, message) else None
        saved = saved or _store(checkout, subject, shown, reply, message)
        Receipts(checkout, NAME).leave(subject.key, through=subject.through)
        verdicts = [each for each in reply.assessments if each.id in shown.served]
        for each in verdicts:
            usage.assessed(checkout.caller, subject.session, each.id, each.verdict)
        counts = Counter(each.verdict for each in verdicts)
        untold_counts.add(checkout.caller, "contradicted", counts["contradicted"])
        return "; ".join([str(saved), *(f"{n} {verdict}" for verdict, n in counts.items())])


KIND = Distill()


def _is_stored(checkout: Checkout, message: str) -> bool:
    """Whether a worker stored its reply and died before it left the receipt."""
    ref = store.collection(checkout).ref
    log = checkout.repository.attempt("log", f"-{RECENT_CHANGES}", "--format=%s", ref, "--")
    return message.encode() in log.stdout.splitlines()


def _store(checkout: Checkout, subject: Subject, shown: Shown, reply: Reply, message: str) -> Saved:
    _check_assessed(reply, shown)
    source = Source("agent", subject.session)
    prepared = proposals.prepare(checkout, reply.notes, source, shown.extendable)
    project = Project.of(checkout)
    _check_code(project.code, prepared, shown)
    rewritten = {each.extends for each in prepared if each.extends}
    rewritten |= {each.id for each in reply.assessments if each.verdict == "contradicted"}

    def assessed(notes: store.Notes) -> dict[str, Note]:
        def is_as_shown(id: str) -> bool:
            return id in notes and prompt.digest(notes[id]) == shown.notes[id]

        if not all(map(is_as_shown, rewritten)):
            raise NotFound("discarded, as a note that it rewrites has changed since the prompt")
        changed = {}
        for place, each in enumerate(reply.assessments):
            if is_as_shown(each.id):
                with proposals.within(f"assessments[{place}]"):
                    note = applied(project, notes[each.id], each, subject.session)
                changed[each.id] = note
        return changed

    return proposals.save(checkout, prepared, message, assessed)


def _check_assessed(reply: Reply, shown: Shown) -> None:
    waiting = set(shown.served)
    for place, each in enumerate(reply.assessments):
        if each.id not in waiting:
            problem = "is assessed twice" if each.id in shown.served else "is not in <served>"
            raise refusal(f"assessments[{place}].id", problem)
        waiting.remove(each.id)


def _check_code(code: Code, prepared: list[Prepared], shown: Shown) -> None:
    for path in {dep.path for each in prepared for dep in each.note.deps} & shown.files.keys():
        if code.hash(path) != shown.files[path]:
            raise NotFound(f"discarded, as {path} has changed since the prompt")
