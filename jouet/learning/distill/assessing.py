"""What a session's verdict does to a note that it was served."""

from __future__ import annotations

from msgspec.structs import replace

from jouet.learning.citing import check_pointers
from jouet.learning.verify.churn import CONTRADICTED
from jouet.notes import confidence, draft, freshness, intake
from jouet.notes.draft import Draft, refusal
from jouet.notes.project import Project
from jouet.notes.record import Note, Retirement, Revision
from jouet.notes.usage import Assessment
from jouet.records import Record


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
        return replace(
            note, confidence=confidence.raised(note.confidence), unused=0, updated_at=now
        )
    if note.kind == "behavior":  # It is required, however seldom it comes up.
        return note
    trust = confidence.decayed(note.confidence, note.unused + 1)
    return replace(note, confidence=trust, unused=note.unused + 1, updated_at=now)


def _contradicted(project: Project, note: Note, assessed: Assessed, why: str) -> Note:
    now = project.checkout.now()
    said = draft.tidied(Draft(note.kind, assessed.title or note.title, assessed.correction or ""))
    if not said.body:
        raise refusal("correction", "is missing, and `contradicted` needs one")
    draft.check(said)
    if note.kind == "skill":
        from jouet.learning.skills import marking

        return marking.broken(note, project.code, now, f"{why}: {said.body}")
    if note.kind == "behavior":  # Either it or the code is wrong, and a person decides which.
        objection = Revision(now, f"{why}: {said.body}")
        return replace(note, history=(*note.history, objection), updated_at=now)
    check_pointers(project, said.body)
    if freshness.judge(project.code, note).changed:  # It stays stale until it is verified.
        new = replace(note, title=said.title, body=said.body, updated_at=now)
        new = intake.without_outdated(note, new)
        new = replace(new, history=(*note.history, intake.revision(note, new, why)))
    else:
        new = intake.rewritten(
            project.checkout, project.code, note, why=why, title=said.title, body=said.body
        )
    trust = confidence.lowered(note.confidence)
    retired = Retirement(now, why, everywhere=True) if confidence.retires(trust) else new.retired
    return replace(new, confidence=trust, retired=retired)
