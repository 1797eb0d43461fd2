"""Find notes that may say the same thing, have a model judge them, and merge those that do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.records import Record
from jouet.base.settings import NOTES_SEMANTIC
from jouet.llm import prompts, replies
from jouet.llm.queue import Item
from jouet.llm.runner import tokens_in
from jouet.notes import freshness, index, semantic, store, validate
from jouet.notes.code import Code
from jouet.notes.draft import MAX_ANSWERS, MAX_DEPS
from jouet.notes.index import Index
from jouet.notes.learning import items, untold_counts
from jouet.notes.learning.items import Receipts
from jouet.notes.learning.maintenance.run_state import (
    Done,
    Named,
    Round,
    by_a_person,
    is_plain,
    shown,
    wording,
)
from jouet.notes.learning.proposals import check_pointers
from jouet.notes.project_files import Project
from jouet.notes.record import Archival, Dep, Note, Revision
from jouet.notes.semantic.client import Unavailable
from jouet.search.terms import terms
from jouet.store.checkout import Checkout

NEAR_COSINE = 0.75
NEAR_OVERLAP = 0.3
"""The words that two notes share, as a part of those that either has."""
COMMON_NOTES = 24
"""A word in more notes on one file than this suggests no pair, which keeps the cost linear."""


def pairs(index: Index) -> Iterator[tuple[Note, Note]]:
    """Those that share a file, the most alike first."""
    notes = {note.id: note for note in index.notes() if note.in_use and is_plain(note)}
    for one, other in _near(index, notes) if len(notes) > 1 else ():
        if one in notes and other in notes and _paths(notes[one]) & _paths(notes[other]):
            yield notes[one], notes[other]


def _near(index: Index, notes: Mapping[str, Note]) -> list[tuple[str, str]]:
    if index.caller.settings[NOTES_SEMANTIC]:
        with suppress(Unavailable):
            return [(p.first, p.second) for p in semantic.pairs(index.caller, index, NEAR_COSINE)]
    return by_words(notes)


def by_words(notes: Mapping[str, Note]) -> list[tuple[str, str]]:
    words = {
        id: set(terms("\n".join([note.title, *note.answers, note.body])).words)
        for id, note in notes.items()
    }
    earlier: dict[tuple[str, str], list[str]] = defaultdict(list)
    found = []
    for id, note in notes.items():
        groups = [earlier[path, word] for path in _paths(note) for word in words[id]]
        for other in {other for group in groups if len(group) <= COMMON_NOTES for other in group}:
            shared = len(words[id] & words[other])
            overlap = shared / (len(words[id]) + len(words[other]) - shared)
            if overlap >= NEAR_OVERLAP:
                found.append((-overlap, other, id))
        for group in groups:
            group.append(id)
    return [(one, other) for _, one, other in sorted(found)]


def _paths(note: Note) -> set[str]:
    return {dep.path for dep in note.deps}


# Folding a duplicate into the note that survives it. Nothing is stored.


class Pair(NamedTuple):
    survivor: Note
    duplicate: Note

    @classmethod
    def of(cls, *notes: Note) -> Pair:
        """A person's note survives, or else the older."""
        return cls(
            *sorted(notes, key=lambda note: (not by_a_person(note), note.created_at, note.id))
        )

    @property
    def deps(self) -> tuple[Dep, ...]:
        own = {dep.pointer for dep in self.survivor.deps}
        return (*self.survivor.deps, *(d for d in self.duplicate.deps if d.pointer not in own))

    @property
    def parted(self) -> bool:
        """Whether they were merged once, and someone took that back."""
        return any(
            entry.why.endswith(_duplicate_of(other))
            for note, other in (self, self[::-1])
            for entry in note.history
        )


def fold(checkout: Checkout, code: Code, pair: Pair, why: str, title: str, body: str) -> Pair:
    """The survivor with this text and what both answer and rest on, and the other archived."""
    survivor, duplicate = pair
    now = checkout.now()
    merged = replace(
        survivor,
        answers=tuple(dict.fromkeys(survivor.answers + duplicate.answers))[:MAX_ANSWERS],
        deps=pair.deps,
        links=tuple(link for link in survivor.links if link != duplicate.id),
        updated_at=now,
    )
    if (title, body) == (survivor.title, survivor.body):
        merged = replace(merged, history=(*merged.history, Revision(now, why)))
    else:
        merged = validate.rewritten(checkout, code, merged, why=why, title=title, body=body)
    archival = Archival(now, _duplicate_of(survivor))
    return Pair(merged, replace(duplicate, archived=archival, updated_at=now))


def _duplicate_of(note: Note) -> str:
    return f"a duplicate of {note.id}"


PROMPT = Path(__file__).with_name("dedupe.md")
VERDICT_ONLY = PROMPT.with_name("dedupe-verdict.md")
WITH_TEXT = PROMPT.with_name("dedupe-text.md")
NOTE_CHARACTERS = 16_000
CODE_CHARACTERS = 16_000
MOST_NAMED = 5
REPLY_TOKENS = 400


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    verdict: Literal["same", "conflict", "distinct"]
    title: str | None = None
    body: str | None = None


def queue(round: Round) -> Done:
    caller = round.checkout.caller
    near = index.using(caller, lambda mirror: list(pairs(mirror)))
    distinct, code = _distinct(round.checkout), Code(caller)
    taken = {id for item in round.waiting("dedupe") for id in item.subject["notes"]}
    room = round.room("dedupe")
    queued: list[Item] = []
    alike: list[tuple[Named, Named]] = []
    for pair in (Pair.of(*notes) for notes in near):
        texts, ids = wording(*pair), [note.id for note in pair]
        if by_a_person(pair.duplicate):
            alike.append((Named.of(pair.survivor), Named.of(pair.duplicate)))
        elif len(queued) < room and taken.isdisjoint(ids):
            settled = texts in round.memory.asked or texts in distinct
            if not settled and _can_merge(code, pair):
                tokens = tokens_in(_prompt(code, pair)) + REPLY_TOKENS
                queued.append(round.ask("dedupe", [texts], {"notes": ids}, tokens))
                taken.update(ids)  # A merge would outdate any other question about them.
    del alike[MOST_NAMED:]
    lines = {f"{a.id} {b.id}": f"pair alike, for you to merge ({a.id}, {b.id})" for a, b in alike}
    round.say_once("alike", lines)
    return Done(items=tuple(queued), alike=tuple(alike))


class Dedupe(items.Kind):
    def prompt(self, caller: Caller, item: Item) -> str:
        checkout = items.checkout_of(caller, item)
        code = Code(checkout.caller)
        pair = _pair(item, code, store.collection(checkout).read())
        items.shown(caller, item, _fingerprint(code, pair))
        return _prompt(code, pair)

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        checkout = items.checkout_of(caller, item)
        code = Code(checkout.caller)
        reply = replies.read(reply_text, Reply)

        def as_shown(stored: store.Notes) -> Pair:
            pair = _pair(item, code, stored)
            items.check_unchanged(caller, item, _fingerprint(code, pair))
            return pair

        survivor, duplicate = pair = as_shown(store.collection(checkout).read())
        if reply.verdict == "distinct":
            _distinct(checkout).leave(wording(*pair))
            return f"{survivor.id} and {duplicate.id} are distinct"
        title, body = survivor.title, survivor.body
        if not by_a_person(survivor):
            title, body = reply.title or "", reply.body or ""
            inherited = f"{survivor.body}\n{duplicate.body}"
            check_pointers(Project(checkout, code), f"{title}\n{body}", excused=inherited)
        how = "said the same" if reply.verdict == "same" else "contradicted it"
        why = f"merged with {duplicate.id}, which {how}"

        def changes(stored: store.Notes) -> store.Changes:
            return {n.id: n for n in fold(checkout, code, as_shown(stored), why, title, body)}

        store.change(checkout, changes, f"Merge note {duplicate.id} into {survivor.id}")
        disputed = reply.verdict == "conflict" and by_a_person(survivor)
        word = f"of yours kept, though contradicted ({Named.of(survivor)})"
        untold_counts.add(checkout.caller, word if disputed else "merged")
        return f"{survivor.id} {why}"


KIND = Dedupe()


def _distinct(checkout: Checkout) -> Receipts:
    return Receipts(checkout, "distinct", shared=True)


def _can_merge(code: Code, pair: Pair) -> bool:
    """A merged text counts as verified, so a stale note must be verified first."""
    return (
        not by_a_person(pair.duplicate)
        and not pair.parted
        and len(pair.deps) <= MAX_DEPS
        and all(note.in_use and is_plain(note) for note in pair)
        and all(freshness.judge(code, note).status == "fresh" for note in pair)
    )


def _pair(item: Item, code: Code, stored: store.Notes) -> Pair:
    ids = item.subject["notes"]
    if all(id in stored for id in ids):
        pair = Pair.of(*(stored[id] for id in ids))
        if _can_merge(code, pair):
            return pair
    raise NotFound("discarded, as one of its notes has changed, gone or become stale")


def _places(code: Code, pair: Pair) -> list[tuple[str, str | None]]:
    """Where what they rest on is now."""
    moved = {m.dep: m.path for note in pair for m in freshness.judge(code, note).moved}
    return list(dict.fromkeys((moved.get(dep, dep.path), dep.symbol) for dep in pair.deps))


def _fingerprint(code: Code, pair: Pair) -> str:
    hashes = [code.hash(*place) for place in _places(code, pair)]
    return f"{wording(*pair)} {pair.survivor.id} {by_a_person(pair.survivor)} {hashes}"


def _prompt(code: Code, pair: Pair) -> str:
    places = _places(code, pair)
    texts = (f"{':'.join(filter(None, place))}\n{code.text(*place)}" for place in places)
    return prompts.fill(
        PROMPT,
        request=prompts.fill(VERDICT_ONLY if by_a_person(pair.survivor) else WITH_TEXT),
        notes="\n\n".join(shown(note, NOTE_CHARACTERS) for note in pair),
        code="\n\n".join(prompts.quoted("code", t, CODE_CHARACTERS // len(places)) for t in texts),
    )
