"""Accepting the code as it is now for a note whose text still holds."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from jouet.checkout import Checkout
from jouet.errors import NotFound, Precondition
from jouet.notes import commits, store
from jouet.notes.code import Code
from jouet.notes.freshness import Change, Move, judge, version
from jouet.notes.moves.following import MOVED_FROM
from jouet.notes.record import Dep, Note, Revision
from jouet.text import count

MAX_VERSIONS = 64
"""Of each dep, the most recently verified versions that stay accepted."""
STILL_THERE = ("changed", "unparsed")


def confirm(checkout: Checkout, ids: Sequence[str]) -> list[Note]:
    """Confirm all of the notes, or none."""
    code = Code(checkout.caller)
    chosen = list(dict.fromkeys(store.get(checkout, id).id for id in ids))
    notes: dict[str, Note] = {}

    def change(records: Mapping[str, Note]) -> dict[str, Note | None]:
        for id in chosen:
            if id not in records:
                raise NotFound(f"note {id} has just been removed")
            notes[id] = confirmed(checkout, code, records[id])
        return dict(notes)

    store.change(checkout, change, f"Confirm {count(len(chosen), 'note')}")
    code.save()
    return list(notes.values())


def confirmed(checkout: Checkout, code: Code, note: Note) -> Note:
    """`note` as verified here and now. Nothing is stored."""
    verdict = judge(code, note)
    if broken := [
        change.pointer for change in verdict.changed if is_half_edited(checkout, code, change)
    ]:
        raise Precondition(
            f"note {note.id} rests on code that doesn't parse: {', '.join(broken)}",
            hint="fix the syntax error in or beside it, or commit it if it is valid, and try again",
        )
    if gone := [str(change) for change in verdict.changed if change.how not in STILL_THERE]:
        raise Precondition(
            f"note {note.id} rests on code that is gone: {', '.join(gone)}",
            hint=f"`jouet notes edit {note.id}` points it elsewhere; "
            f"`jouet notes archive {note.id}` puts it away",
        )
    now = checkout.now()
    body, history = note.body, list(note.history)
    for move in verdict.moved:
        why = f"{MOVED_FROM}{move.dep.pointer} to {move.path}"
        before, body = body, _repointed(body, move)
        history.append(Revision(now, why, body=before if before != body else None))
    if note.retired:
        history.append(Revision(now, f"confirmed, after being retired: {note.retired.why}"))
    objections = note.objections
    if overruled := verdict.objection:
        history.append(Revision(now, f"confirmed, after being {verdict.status}: {overruled.why}"))
        # Other versions of the code still break a behavior, but a skill's card is cleared whole.
        others = (each for each in objections if each.code != overruled.code)
        objections = () if note.kind == "skill" else tuple(others)
    deps: dict[tuple[str, str | None], Dep] = {}
    for dep in note.deps:
        accepted = _accepting(code, replace(dep, path=verdict.path_of(dep)))
        deps.setdefault((accepted.path, accepted.symbol), accepted)
    return replace(
        note,
        body=body,
        deps=tuple(deps.values()),
        history=tuple(history),
        retired=None,
        objections=objections,
        updated_at=now,
        verified_at=now,
        verified_commit=commits.head(checkout.repository),
    )


def is_half_edited(checkout: Checkout, code: Code, change: Change) -> bool:
    """Whether uncommitted edits broke it. Otherwise it is more likely beyond the grammar."""
    if change.how != "unparsed" or not change.symbol:
        return False
    committed = commits.file_at(checkout.repository, "HEAD", change.path) or b""
    before = code.outline_of(change.path, committed).definitions.get(change.symbol)
    return before is not None and before.believed


def _accepting(code: Code, dep: Dep) -> Dep:
    today = version(code.outline(dep.path), dep.symbol)
    hashes = (*(earlier for earlier in dep.hashes if earlier != today), today)
    return replace(dep, hashes=hashes[-MAX_VERSIONS:])


def _repointed(body: str, move: Move) -> str:
    """The body with its pointers to what moved leading to where it is now."""
    symbol = f"(?=:{re.escape(move.dep.symbol)}(?!\\w))" if move.dep.symbol else r"(?![\w/:-])"
    return re.sub(rf"(?<![\w/.-]){re.escape(move.dep.path)}{symbol}", lambda _: move.path, body)
