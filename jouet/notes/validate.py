"""Check a draft and tie it to today's code, to make a note that is fit to store.

Nothing is stored.
"""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from jouet.notes import dependencies, freshness, store
from jouet.notes.code import Code
from jouet.notes.draft import Draft, Pointer, check, kind_named, refusal, tidied
from jouet.notes.project_files import Project, Unfit, check_spelling
from jouet.notes.record import Note, Revision, Source
from jouet.store.checkout import Checkout


def prepare(project: Project, draft: Draft, source: Source, *, is_decision: bool = False) -> Note:
    """`source` holds unless the draft names its own. A refusal starts with the field."""
    own = Source(draft.source) if isinstance(draft.source, str) else draft.source
    draft = tidied(draft)
    check(draft)
    now = project.checkout.now()
    return Note(
        id=draft.id or store.new_id(),
        kind=kind_named(draft.kind),
        title=draft.title,
        body=draft.body,
        answers=draft.answers,
        deps=dependencies.anchor(project, draft.deps, draft.body, optional=is_decision),
        source=own or source,
        confidence=draft.confidence,
        created_at=now,
        updated_at=now,
        verified_at=now,
        verified_commit=project.head,
    )


def check_exported(project: Project, note: Note) -> None:
    """An exported note keeps its hashes, so its code may have changed or be on another branch."""
    check(note)
    if not note.deps and note.kind != "rule":
        raise refusal("deps", "the note names no code that jouet can find")
    for place, dep in enumerate(note.deps):
        try:
            check_spelling(dep.path)
            project.refuse_output(project.inside(dep.path))
        except Unfit as problem:
            raise refusal(f"deps[{place}]", str(problem)) from None
        if not dep.hashes:
            hint = "leave out `created_at` and the other stored fields to add it as a new note"
            raise refusal(f"deps[{place}].hashes", "is missing", hint)


def rewritten(
    checkout: Checkout,
    code: Code,
    note: Note,
    *,
    why: str,
    title: str | None = None,
    body: str | None = None,
    kind: str | None = None,
    answers: Sequence[str] | None = None,
    deps: Sequence[Pointer | str] | None = None,
    confidence: float | None = None,
) -> Note:
    """`note` with the given fields replaced, true of today's code and of no earlier version.

    Without `deps` it keeps those that still resolve, and its history names the others.
    Objections go, as they were to another text or other deps.
    """
    project = Project(checkout, code)
    if deps is None:
        deps, gone = _surviving(project, note)
        why += f"; dropped {', '.join(gone)}, no longer found" if gone else ""
    draft = Draft(
        kind=note.kind if kind is None else kind,
        title=note.title if title is None else title,
        body=note.body if body is None else body,
        answers=note.answers if answers is None else tuple(answers),
        deps=tuple(deps),
        confidence=note.confidence if confidence is None else confidence,
        id=note.id,
    )
    is_decision = not note.deps and kind_named(draft.kind) == "rule"
    new = prepare(project, draft, note.source, is_decision=is_decision)
    new = replace(
        new,
        created_at=note.created_at,
        links=note.links,
        history=(*note.history, revision(note, new, why)),
        archived=note.archived,
        retired=note.retired if note.retired and note.retired.everywhere else None,
        phrasings=note.phrasings,
        unused=note.unused,
        fixed=note.fixed,
        proposed=note.proposed,
        loaded_by=note.loaded_by,
    )
    return without_outdated(note, new)


def without_outdated(old: Note, new: Note) -> Note:
    """`new` without the fields that belonged to the text or the kind that it replaces."""
    if (old.title, old.body) != (new.title, new.body):
        new = replace(new, phrasings=())
    if old.body != new.body:
        new = replace(new, loaded_by=())
    if old.kind != new.kind:
        new = replace(new, fixed=False, proposed=False, objections=())
    return new


def revision(old: Note, new: Note, why: str) -> Revision:
    """The entry of history that keeps the text that `new` replaces."""
    return Revision(
        new.updated_at,
        why,
        title=old.title if old.title != new.title else None,
        body=old.body if old.body != new.body else None,
    )


def _surviving(project: Project, note: Note) -> tuple[list[Pointer], list[str]]:
    verdict = freshness.judge(project.code, note)
    kept, gone = [], []
    for dep in note.deps:
        pointer = Pointer(verdict.path_of(dep), dep.symbol)
        outline = project.code.outline(pointer.path)
        if outline and (not dep.symbol or outline.find(dep.symbol)):
            kept.append(pointer)
        else:
            gone.append(dep.pointer)
    return kept, gone
