"""Turn a model's verdict on a behavior into its new version.

Nothing here is stored, and none retires it.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from jouet.base.records import Record
from jouet.base.redact import holds_secret
from jouet.notes import editing, freshness, project_files, validate
from jouet.notes.code import Code, holds
from jouet.notes.draft import Pointer, refusal
from jouet.notes.learning.proposals import check_pointers
from jouet.notes.project_files import Project
from jouet.notes.record import Note, Objection, Revision
from jouet.store.checkout import Checkout


def is_merged(checkout: Checkout, paths: Collection[str], since: str | None) -> bool:
    """Whether these files are as a commit on the default branch has them.

    Code that is no newer than the commit `since` is not a change that anyone merged: it is what
    an old checkout holds, or the default branch while it waits for a feature.
    """
    tip = project_files.default_branch(checkout.repository)
    if not (tip and _reaches(checkout, tip)):
        return False
    if (
        since
        and (known := project_files.named(checkout.repository, since))
        and _reaches(checkout, known)
    ):
        return False
    quietly = ("--no-optional-locks", "--literal-pathspecs")
    status = ("status", "--porcelain", "--untracked-files=all", "--ignored")
    return not checkout.repository.git(*quietly, *status, "--", *paths)


def _reaches(checkout: Checkout, commit: str) -> bool:
    done = checkout.repository.attempt("merge-base", "--is-ancestor", "HEAD", commit)
    return done.returncode == 0


MAX_REASON_CHARACTERS = 600
OBJECTIONS_KEPT = 16

Outcome = Literal["upheld", "moved", "violated", "revised"]


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    verdict: Literal["holds", "moved", "broken"]
    reason: str
    deps: tuple[Pointer | str, ...] | None = None
    title: str | None = None
    body: str | None = None


class Case(NamedTuple):
    """A behavior as it stands in one worktree."""

    project: Project
    note: Note
    verdict: freshness.Verdict
    revisable: bool
    """Its code is merged, and some of it is left for a new text to rest on."""

    @classmethod
    def of(cls, checkout: Checkout, code: Code, note: Note) -> Case:
        verdict = freshness.judge(code, note)
        paths = [verdict.path_of(dep) for dep in note.deps]
        revisable = any(map(code.exists, paths)) and is_merged(
            checkout, paths, note.verified_commit
        )
        return cls(Project(checkout, code), note, verdict, revisable)


def settled(case: Case, reply: Reply) -> tuple[Note, Outcome]:
    reason = " ".join(reply.reason.split())
    if not 0 < len(reason) <= MAX_REASON_CHARACTERS:
        raise refusal("reason", f"must have 1 to {MAX_REASON_CHARACTERS} characters")
    if holds_secret(reason):
        raise refusal("reason", "holds a secret")
    if reply.verdict == "broken" and case.revisable:
        return _revised(case, reply, reason), "revised"
    for field, old in (("title", case.note.title), ("body", case.note.body)):
        if getattr(reply, field) not in (None, "", old):
            raise refusal(field, "can change only when merged code has broken the behavior")
    if reply.verdict == "broken":
        return _violated(case, reason), "violated"
    if reply.verdict == "moved":
        return _moved(case, reply.deps or (), reason), "moved"
    return _upheld(case), "upheld"


def _upheld(case: Case) -> Note:
    if gone := [str(change) for change in case.verdict.changed if change.how != "changed"]:
        hint = "answer moved, with the deps that uphold it now, or broken"
        raise refusal("verdict", f"it can't hold in code that is gone: {', '.join(gone)}", hint)
    return editing.confirmed(case.project.checkout, case.project.code, case.note)


def _moved(case: Case, deps: Sequence[Pointer | str], reason: str) -> Note:
    if not deps:
        raise refusal("deps", "must name where the behavior is upheld now")
    project, note = case.project, case.note
    why = f"no longer rests on just {', '.join(dep.pointer for dep in note.deps)}: {reason}"
    moved = validate.rewritten(project.checkout, project.code, note, why=why, deps=deps)
    if {dep.pointer for dep in moved.deps} == {dep.pointer for dep in note.deps}:
        return _upheld(case)  # This keeps the versions that other branches have.
    return moved


def _violated(case: Case, reason: str) -> Note:
    project, note = case.project, case.note
    now, judged = project.checkout.now(), freshness.fingerprint(project.code, note)
    others = (each for each in note.objections if each.code != judged)
    return replace(
        note,
        objections=(*others, Objection(now, reason, judged, project.head))[-OBJECTIONS_KEPT:],
        history=(*note.history, Revision(now, f"violated: {reason}")),
        updated_at=now,
    )


def _revised(case: Case, reply: Reply, reason: str) -> Note:
    project, note = case.project, case.note
    if (reply.body or note.body).strip() == note.body:
        raise refusal("body", "must say what the merged code does now")
    revised = validate.rewritten(
        project.checkout,
        project.code,
        note,
        why=f"revised to match the code merged by {(project.head or '')[:12]}: {reason}",
        title=reply.title or None,
        body=reply.body,
        deps=reply.deps or _remaining(case),
    )
    check_pointers(project, revised.body)
    if not is_merged(project.checkout, [dep.path for dep in revised.deps], None):
        raise refusal("deps", "the new text must rest only on committed files")
    return revised


def _remaining(case: Case) -> list[Pointer]:
    """Each dep, or its whole file if the definition is gone."""
    code = case.project.code
    return [
        Pointer(path, dep.symbol if holds(code, dep, path) else None)
        for dep in case.note.deps
        if code.exists(path := case.verdict.path_of(dep))
    ]
