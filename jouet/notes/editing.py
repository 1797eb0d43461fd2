"""Change a stored note, or confirm that it still holds for the code as it is now."""

from __future__ import annotations

import hashlib
import re
import shlex
import subprocess
import tempfile
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from jouet.base import files
from jouet.base.errors import Failed, NotFound, Precondition
from jouet.base.text import count
from jouet.notes import adding, dependencies, freshness, links, project_files, store, validate
from jouet.notes.code import Code, version
from jouet.notes.draft import Draft, Pointer, check, check_typed_kind, convert, refusal, tidied
from jouet.notes.freshness import Change, Move, judge
from jouet.notes.moved_code import MOVED_FROM
from jouet.notes.project_files import Project
from jouet.notes.record import Dep, Note, Revision
from jouet.store.checkout import Checkout

FIELDS = ("kind", "title", "body", "answers", "deps", "confidence")


class Edited(NamedTuple):
    note: Note
    fields: list[str]
    """Those that changed."""
    dropped: list[str]
    """What the note rested on before, and no longer does."""


def edit(checkout: Checkout, opened: Note, typed: Mapping[str, Any]) -> Edited:
    """Apply the fields of `typed` that differ from `opened`, whatever was stored meanwhile."""
    if fixed := sorted(typed.keys() - set(FIELDS)):
        raise refusal(fixed[0], f"can't be edited; {', '.join(FIELDS)} can")
    before = Draft.of(opened)
    after = tidied(convert(msgspec.to_builtins(before) | dict(typed), Draft))
    after = replace(after, deps=tuple(map(Pointer.of, after.deps)))
    changes = {f: getattr(after, f) for f in FIELDS if getattr(after, f) != getattr(before, f)}
    if not changes:
        return Edited(opened, [], [])
    if "kind" in changes:
        check_typed_kind(after.kind)
    code = Code(checkout.caller)
    note = store.change_one(
        checkout,
        opened.id,
        lambda note: _changed(checkout, code, note, changes),
        f"Edit note {opened.id}",
    )
    code.save()
    kept = {dep.pointer for dep in note.deps}
    return Edited(note, list(changes), [d.pointer for d in opened.deps if d.pointer not in kept])


def _changed(checkout: Checkout, code: Code, note: Note, changes: dict[str, Any]) -> Note:
    why = f"edited its {', '.join(changes)}"
    if "body" in changes or "deps" in changes:
        new = validate.rewritten(checkout, code, note, why=why, **changes)
        dependencies.refuse_mistyped(Project(checkout, code), new, excused=note.body)
        return links.linked(checkout.caller, new)
    # A new label is no sign that anyone checked the claim, so a stale note stays stale.
    new = validate.without_outdated(note, replace(note, **changes, updated_at=checkout.now()))
    check(new)
    return replace(new, history=(*note.history, validate.revision(note, new, why)))


DIVIDER = "\n---\n"


def page(note: Note) -> str:
    import tomlkit

    header = tomlkit.document()
    header.update(kind=note.kind, title=note.title, confidence=note.confidence)
    for field, items in (("answers", note.answers), ("deps", [dep.pointer for dep in note.deps])):
        array = tomlkit.array()
        array.extend(items)
        header[field] = array.multiline(True)
    return f"{header.as_string().rstrip()}{DIVIDER}{note.body}\n"


def fields(text: str) -> dict[str, Any]:
    """What a page says, or a JSON object with some of a note's fields, or an exported note."""
    if text.lstrip().startswith("{"):
        (_, value), *others = adding.values(text)
        if others:
            raise Precondition("an edit takes one note, and the file has several")
        if "created_at" in value and isinstance(note := adding.note_in(value), Note):
            draft = Draft.of(note)
            return {field: msgspec.to_builtins(getattr(draft, field)) for field in FIELDS}
        return dict(value)
    header, divider, body = text.partition(DIVIDER)
    if not divider:
        raise Precondition("the note is neither JSON nor a page with `---` above its body")
    try:
        return tomllib.loads(header) | {"body": body}
    except (ValueError, RecursionError) as error:
        raise Precondition(f"the lines above `---` are not valid TOML: {error}") from None


def edit_by_hand(checkout: Checkout, note: Note) -> Edited:
    """Open the user's editor. The page is deleted only once what it says is stored."""
    caller = checkout.caller
    folder = caller.places.state / "edits"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(
        dir=folder, prefix=f"{note.id}-", suffix=".md", delete=False
    ) as file:
        file.write(page(note).encode())
    path = Path(file.name)
    editor = caller.env.get("VISUAL") or caller.env.get("EDITOR") or "vi"
    try:
        # As for git, the variable is a shell command, which may have arguments of its own.
        done = subprocess.run(["sh", "-c", f'{editor} "$1"', "sh", path], env=caller.env)
        if done.returncode:
            raise Failed(f"the editor exited with {done.returncode}, so nothing was changed")
        edited = edit(checkout, note, fields(files.read_text(path)))
    except Failed as error:
        again = f"`jouet notes edit {note.id} --file {shlex.quote(str(path))}`"
        hint = f"your text is kept: correct it, then run {again}"
        raise type(error)(error.message, hint=hint) from None
    path.unlink()
    return edited


MAX_VERSIONS = 64
"""Of each dep, the most recently verified versions that stay accepted."""
STILL_THERE = ("changed", "unparsed")


class ChangedSinceShown(Precondition):
    def __init__(self) -> None:
        super().__init__("the note or its code has changed since it was shown", hint="look again")


def as_shown(code: Code, note: Note) -> str:
    """Name what someone sees who reads this note beside today's code."""
    seen = (note.title, note.body, freshness.fingerprint(code, note))
    return hashlib.sha256(ascii(seen).encode()).hexdigest()[:16]


def confirm(checkout: Checkout, ids: Sequence[str], seen: str | None = None) -> list[Note]:
    """Confirm all of the notes, or none. `seen` is what `as_shown` gave when it was shown."""
    code = Code(checkout.caller)
    chosen = list(dict.fromkeys(store.get(checkout, id).id for id in ids))
    notes: dict[str, Note] = {}

    def change(records: Mapping[str, Note]) -> dict[str, Note | None]:
        for id in chosen:
            if id not in records:
                raise NotFound(f"note {id} has just been removed")
            if seen not in (None, as_shown(code, records[id])):
                raise ChangedSinceShown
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
        verified_commit=project_files.head(checkout.repository),
    )


def is_half_edited(checkout: Checkout, code: Code, change: Change) -> bool:
    """Whether uncommitted edits broke it. Otherwise it is more likely beyond the grammar."""
    if change.how != "unparsed" or not change.symbol:
        return False
    committed = project_files.file_at(checkout.repository, "HEAD", change.path) or b""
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
