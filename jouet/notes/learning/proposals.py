"""Check the notes that a model proposes, and store them or fold them into existing ones."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from jouet.base.errors import NotFound, Precondition
from jouet.base.records import Record
from jouet.notes import dependencies, index, links, search, store, validate
from jouet.notes.draft import MAX_ANSWERS, MAX_DEPS, Draft, Pointer, refusal
from jouet.notes.learning import untold_counts
from jouet.notes.project_files import Project, Unfit
from jouet.notes.record import Dep, Note, Revision, Source
from jouet.notes.symbols import language_of
from jouet.search.terms import terms
from jouet.store.checkout import Checkout


def check_pointers(project: Project, text: str, *, field: str = "body", excused: str = "") -> None:
    """Refuse a `path:Symbol` that leads nowhere, unless the text `excused` has it too."""
    allowed = set(dependencies.located(excused))
    for path, symbol in dependencies.located(text):
        if (path, symbol) in allowed:
            continue
        try:
            if language_of(path):
                outline = project.code.outline(project.file(path))
                found = bool(outline and outline.find(symbol))
            else:
                found = f"{path}:" not in text or not _lacks_word(project, path, symbol)
        except Unfit as problem:
            raise refusal(field, str(problem)) from None
        if not found:
            raise refusal(field, f"{path} doesn't define {symbol}")


def _lacks_word(project: Project, path: str, symbol: str) -> bool:
    """Much that is spelled like a pointer names no file, such as `npm run test:unit`."""
    with suppress(Unfit):
        text = project.code.text(project.file(path))
        return text is not None and re.split(r"::|[.#]", symbol)[-1] not in text
    return False


NEAR_DUPLICATE = 0.5
"""The share of the words in their titles and answers that two notes have in common."""


def twin(note: Note, others: Iterable[Note]) -> str | None:
    """The id of its nearest near-duplicate."""
    own = _words(note)
    alike = (
        (_jaccard(own, _words(other)), other.id) for other in others if other.kind == note.kind
    )
    share, id = max(alike, default=(0, None))
    return id if share >= NEAR_DUPLICATE else None


def folded(old: Note, new: Note, *, extending: bool) -> Note:
    """`old`, with its id, source and standing, and the text of `new`."""
    why = f"{'extended' if extending else 'merged with a near-duplicate'} from {_origin(new)}"
    if any(entry.why == why and entry.body == new.body for entry in old.history):
        return old
    answers = tuple(dict.fromkeys((*old.answers, *new.answers)))[:MAX_ANSWERS]
    if old.source.type == "human" and not extending and old.body != new.body:
        # The model didn't write this to replace a person's words, so its own go into the history.
        aside = Revision(new.updated_at, why, new.title, new.body)
        return replace(old, answers=answers, updated_at=aside.at, history=(*old.history, aside))
    if (old.title, old.body, old.answers) == (new.title, new.body, answers) and _covers(old, new):
        return old
    merged = replace(
        old,
        title=new.title,
        body=new.body,
        answers=answers,
        deps=new.deps,
        updated_at=new.updated_at,
        verified_at=new.verified_at,
        verified_commit=new.verified_commit,
        history=(*old.history, validate.revision(old, new, why)),
    )
    return validate.without_outdated(old, merged)


def _covers(old: Note, new: Note) -> bool:
    verified = {(dep.pointer, hash) for dep in old.deps for hash in dep.hashes}
    return all((dep.pointer, dep.hashes[-1]) in verified for dep in new.deps)


def _origin(note: Note) -> str:
    where = "session" if note.source.type == "agent" else note.source.type
    return f"{where} {note.source.ref or ''}".strip()


def _words(note: Note) -> set[str]:
    return set(terms("\n".join((note.title, *note.answers))).words)


def _jaccard(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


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
            into = extends or twin(note, filter(_is_current, notes.values()))
            old = into and (written.get(into) or changed.get(into) or stored.get(into))
            new = folded(old, note, extending=bool(extends)) if old else note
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
    untold_counts.add(checkout.caller, "added", len(saved.added))
    untold_counts.add(checkout.caller, "extended", len(saved.merged))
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
    note = validate.prepare(project, draft, source)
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
            yield dependencies.resolve(project, Pointer(dep.path, dep.symbol))
