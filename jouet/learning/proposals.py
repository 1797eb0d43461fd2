"""Notes that a model proposes: what it is shown first, and how they are checked and stored."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from jouet.checkout import Checkout
from jouet.errors import NotFound, Precondition
from jouet.learning import folding, tally
from jouet.learning.citing import check_pointers
from jouet.notes import anchors, index, intake, links, search, store
from jouet.notes.draft import MAX_DEPS, Draft, Pointer, refusal
from jouet.notes.project import Project, Unfit
from jouet.notes.record import Dep, Note, Source
from jouet.records import Record

RULES = Path(__file__).with_name("good_notes.md")
MOST_NOTES = 3
MOST_ON_FILES = 6
MOST_ON_TOPIC = 4
ID_DIGITS = 10

Learned = Literal["map", "howto", "rule"]
KINDS = get_args(Learned)


class Proposed(Record, frozen=True, forbid_unknown_fields=True):
    kind: Learned
    title: str
    body: str
    answers: tuple[str, ...] = ()
    deps: tuple[Pointer | str, ...] = ()
    extends: str | None = None


class Prepared(NamedTuple):
    note: Note
    extends: str | None


class Saved(Record, frozen=True):
    """The ids of the notes."""

    added: tuple[str, ...] = ()
    merged: tuple[str, ...] = ()
    """Those that were extended, or took in a near-duplicate."""

    def __str__(self) -> str:
        done = (("added", self.added), ("merged into", self.merged))
        return "; ".join(f"{how} {', '.join(ids)}" for how, ids in done if ids) or "no new note"


def related(notes: index.Index, paths: Iterable[str], topic: str) -> list[Note]:
    """The notes that rest on `paths`, in their order, and then those on the topic."""
    resting = {n.id: n for path in paths for n in notes.resting_on(path) if _is_current(n)}
    found = dict(list(resting.items())[:MOST_ON_FILES])
    matches = search.wide(notes, topic, limit=MOST_ON_FILES + MOST_ON_TOPIC)
    others = [note for note, _ in matches if note.id not in found and _is_current(note)]
    return [*found.values(), *others[:MOST_ON_TOPIC]]


def prepare(
    checkout: Checkout,
    proposed: Sequence[Proposed],
    source: Source,
    offered_ids: Collection[str],
    *,
    field: str = "notes",
) -> list[Prepared]:
    """Check every note and store none. A refusal names its place in the reply's `field`."""
    if len(proposed) > MOST_NOTES:
        raise refusal(field, f"has {len(proposed)} entries, and the limit is {MOST_NOTES}")
    project = Project.of(checkout)
    prepared: list[Prepared] = []
    for place, each in enumerate(proposed):
        with within(f"{field}[{place}]"):
            if each.extends and each.extends in (earlier.extends for earlier in prepared):
                raise refusal("extends", "an earlier note extends the same one")
            prepared.append(_prepared(project, each, source, offered_ids))
    project.code.save()
    return prepared


def save(
    checkout: Checkout,
    prepared: Sequence[Prepared],
    message: str,
    also: Callable[[store.Notes], dict[str, Note]] = lambda _: {},
) -> Saved:
    """Store them, after the changes of `also`, in one transaction, and add them to the tally.

    Saving the same notes again changes nothing.
    """
    known = index.every_note(checkout.caller) if prepared else []
    saved = Saved()

    def change(stored: store.Notes) -> store.Changes:
        nonlocal saved
        changed = also(stored)
        notes = {note.id: note for note in known if note.id in stored} | changed
        written: dict[str, Note] = {}
        for note, extends in prepared:
            if note.id in stored:
                continue
            into = extends or folding.twin(note, filter(_is_current, notes.values()))
            old = into and (written.get(into) or changed.get(into) or stored.get(into))
            new = folding.folded(old, note, extending=bool(extends)) if old else note
            if new != old:
                notes[new.id] = written[new.id] = new
        added = tuple(id for id in written if id not in stored)
        saved = Saved(added, tuple(id for id in written if id in stored))
        changed |= written
        neighbours = links.Neighbours(notes.values())
        for id in {*written, *(id for note in written.values() for id in neighbours.of(note))}:
            note = changed.get(id) or stored[id]
            changed[id] = replace(note, links=neighbours.of(note))
        return changed

    store.change(checkout, change, message)
    tally.add(checkout.caller, "added", len(saved.added))
    tally.add(checkout.caller, "extended", len(saved.merged))
    return saved


@contextmanager
def within(field: str) -> Iterator[None]:
    """Say in which entry of a reply a refusal arose."""
    try:
        yield
    except Precondition as error:
        raise Precondition(f"{field}.{error.message}", hint=error.hint) from None


def _is_current(note: Note) -> bool:
    return note.in_use and not note.retired


def _prepared(
    project: Project, proposed: Proposed, source: Source, offered_ids: Collection[str]
) -> Prepared:
    draft = Draft(proposed.kind, proposed.title, proposed.body, proposed.answers, proposed.deps)
    note = intake.prepare(project, draft, source)
    check_pointers(project, note.body)
    note = replace(note, id=sha256(msgspec.json.encode(proposed)).hexdigest()[:ID_DIGITS])
    if not proposed.extends:
        return Prepared(note, None)
    if proposed.extends not in offered_ids:
        raise refusal("extends", "must be null or the id of a note that the prompt showed")
    try:
        old = store.get(project.checkout, proposed.extends)
    except NotFound:
        return Prepared(note, None)
    if old.kind not in KINDS:
        raise refusal("extends", f"a {old.kind} can't be extended")
    deps = {dep.pointer: dep for dep in (*note.deps, *_surviving(project, old))}
    return Prepared(replace(note, deps=tuple(deps.values())[:MAX_DEPS]), old.id)


def _surviving(project: Project, note: Note) -> Iterator[Dep]:
    for dep in note.deps:
        with suppress(Unfit):
            yield anchors.resolve(project, Pointer(dep.path, dep.symbol))
