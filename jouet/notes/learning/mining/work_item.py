"""Build the prompt about one merged change, and record the reply."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

import gitstate
from gitstate import Repository
from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.records import Record
from jouet.base.text import count
from jouet.llm import replies
from jouet.llm.prompts import bounded, fill, quoted
from jouet.llm.queue import Item
from jouet.notes import index
from jouet.notes.code import Code
from jouet.notes.learning import items, proposals
from jouet.notes.learning.mining.change import Change, forget, kept, receipts_of
from jouet.notes.record import Note, Place
from jouet.notes.symbols import Definition
from jouet.store.checkout import Checkout

MAX_FILES = 12
MAX_PRESENT = 8
DIFF_CHARACTERS = 11_000
PRESENT_CHARACTERS = 6000
POINTER_CHARACTERS = 2500
# Git takes a file over this size for binary, and so never prints it.
DIFF = ("-c", "core.bigFileThreshold=1m", "--literal-pathspecs", "diff-tree", "-p", "--full-index")
BLOBS = re.compile(r"^index (\w+)\.\.(\w+)", re.M)
SUPPORTING = re.compile(r"(^|[/._])(tests?|specs?|docs?|fixtures?)[/._]|\.(md|rst|txt)$", re.I)


class Evidence(NamedTuple):
    paths: list[str]
    diff: str
    pointers: str
    """What a note can rest on today, and whether it is as the change left it."""
    present: str
    """The text of what has changed since."""


class _Touched(Place, frozen=True):
    changed_since: bool = False


def of(repository: Repository, code: Code, change: Change) -> Evidence:
    ranked = sorted(change.paths, key=lambda p: (not code.exists(p), bool(SUPPORTING.search(p))))
    paths = ranked[:MAX_FILES]
    base = change.base or repository.git("hash-object", "-t", "tree", "--stdin").decode().strip()
    diffs = []
    touched: list[_Touched] = []
    gone: list[_Touched] = []
    for path in paths:
        patch = repository.git(*DIFF, base, change.commits[0], "--", path).decode(errors="replace")
        header, at, hunks = patch.partition("\n@@")
        diffs.append(f"=== {path}{at}{hunks or ' (binary, very large, or the same text)'}")
        for one in _touched(repository, code, path, header) if hunks else ():
            (touched if code.hash(one.path, one.symbol) else gone).append(one)
    lines = [one.pointer + " (changed since)" * one.changed_since for one in touched]
    lines += [f"{one.pointer} (gone: don't name it)" for one in gone]
    changed = [one for one in touched if one.changed_since]
    texts = [f"=== {it.pointer}\n{code.text(it.path, it.symbol)}" for it in changed[:MAX_PRESENT]]
    return Evidence(
        paths,
        diff=_within(diffs, DIFF_CHARACTERS) + _left_out(ranked[MAX_FILES:], "more file"),
        pointers=bounded("\n".join(lines), POINTER_CHARACTERS),
        present=_within(texts, PRESENT_CHARACTERS) + _left_out(changed[MAX_PRESENT:], "other"),
    )


def _touched(repository: Repository, code: Code, path: str, header: str) -> Iterator[_Touched]:
    """The innermost definitions that the change wrote, or the file if there are none."""
    if not (blobs := BLOBS.search(header)):
        return
    before, after = (
        code.outline_of(path, repository.git("cat-file", "blob", id) if id.strip("0") else b"")
        for id in blobs.groups()
    )
    written = [
        definition
        for name, definition in after.definitions.items()
        if name not in before.definitions or before.definitions[name].hash != definition.hash
    ]
    innermost = _innermost(written)
    for definition in innermost:
        yield _Touched(path, definition.name, code.hash(path, definition.name) != definition.hash)
    if not any(code.hash(path, definition.name) for definition in innermost):
        yield _Touched(path, None, code.hash(path) != after.hash)


def _innermost(definitions: list[Definition]) -> list[Definition]:
    outer = {definition.name.rpartition(".")[0] for definition in definitions}
    return [definition for definition in definitions if definition.name not in outer]


def _within(texts: Sequence[str], budget: int) -> str:
    """Each text gets an equal share, and what a short one leaves goes to the longer ones."""
    shares = {}
    for done, at in enumerate(sorted(range(len(texts)), key=lambda i: len(texts[i]))):
        shares[at] = min(len(texts[at]), budget // (len(texts) - done))
        budget -= shares[at]
    return "\n".join(bounded(text, shares[at]) for at, text in enumerate(texts))


def _left_out(rest: Sequence[object], noun: str) -> str:
    return f"\n[{count(len(rest), noun)} left out]" if rest else ""


TEMPLATE = Path(__file__).with_name("prompt.md")
NOTES_CHARACTERS = 3500
SECTION_CHARACTERS = 14_000  # Each section comes cut to its own, smaller limit.


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    notes: tuple[proposals.Proposed, ...]


class _Shown(Record, frozen=True):
    files: dict[str, str | None]
    """The hash of each."""
    notes: dict[str, str]
    """The body of each, by id."""


class Mining(items.Kind):
    def prompt(self, caller: Caller, item: Item) -> str:
        checkout, change = _unmined(caller, item)
        code = Code(checkout.caller)
        try:
            found = of(checkout.repository, code, change)
        except gitstate.GitFailed as error:
            raise NotFound(f"its commits can't be read: {error}") from error
        related = index.using(
            checkout.caller, lambda notes: proposals.related(notes, found.paths, change.title)
        )
        notes = _that_fit(related)
        shown = _Shown({p: code.hash(p) for p in found.paths}, {n.id: n.body for n in notes})
        items.shown(caller, item, msgspec.json.encode(shown).decode())
        code.save()
        return text(change, found, notes)

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        checkout, change = _unmined(caller, item)
        proposed = replies.read(reply_text, Reply).notes
        shown = msgspec.json.decode(items.recalled(caller, item), type=_Shown)
        if proposed:
            _check_unchanged(checkout, shown, proposed)
        prepared = proposals.prepare(checkout, proposed, change.source, shown.notes)
        saved = proposals.save(checkout, prepared, f"Mine {change.source.ref}")
        receipts_of(checkout).leave(*change.commits)
        forget(caller, item.id)
        return f"{change.title}: {saved}"


def text(change: Change, found: Evidence, notes: Sequence[Note] = ()) -> str:
    sections = {
        "message": f"{change.title}\n\n{change.description}",
        "discussion": change.discussion,
        "diff": found.diff,
        "deps": found.pointers,
        "today": found.present,
        "notes": "\n\n".join(map(_entry, notes)),
    }
    fenced = {tag: quoted(tag, it or "(none)", SECTION_CHARACTERS) for tag, it in sections.items()}
    rules = proposals.RULES.read_text("utf-8")
    return fill(TEMPLATE, most=proposals.MOST_NOTES, rules=rules, **fenced)


def _unmined(caller: Caller, item: Item) -> tuple[Checkout, Change]:
    checkout = items.checkout_of(caller, item)
    change = kept(caller, item.id)
    if change.is_in(receipts_of(checkout)):
        forget(caller, item.id)
        raise NotFound(f"{change.source.ref} has been mined already")
    return checkout, change


def _that_fit(notes: Sequence[Note]) -> list[Note]:
    """A note is shown whole or not at all, since one that extends it replaces its text."""
    fitting, room = [], NOTES_CHARACTERS
    for note in notes:
        if (size := len(_entry(note))) <= room:
            fitting.append(note)
            room -= size
    return fitting


def _entry(note: Note) -> str:
    deps = ", ".join(dep.pointer for dep in note.deps)
    return f"id {note.id} ({note.kind}): {note.title}\n{note.body}\ndeps: {deps}"


def _check_unchanged(
    checkout: Checkout, shown: _Shown, proposed: Sequence[proposals.Proposed]
) -> None:
    code = Code(checkout.caller)
    extended = {one.extends for one in proposed} & shown.notes.keys()
    notes = index.every_note(checkout.caller) if extended else []
    rewritten = any(note.id in extended and note.body != shown.notes[note.id] for note in notes)
    if rewritten or any(code.hash(path) != hash for path, hash in shown.files.items()):
        raise NotFound("discarded, as what it is about has changed since the prompt")
