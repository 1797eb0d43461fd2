"""Have a model add phrases to find a note by, since requests rarely use its words."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.records import Record
from jouet.base.redact import holds_secret
from jouet.base.text import count
from jouet.llm import prompts, replies
from jouet.llm.queue import Item
from jouet.llm.runner import tokens_in
from jouet.notes import store
from jouet.notes.draft import refusal
from jouet.notes.learning import items, untold_counts
from jouet.notes.learning.maintenance.run_state import Done, Round, shown, wording
from jouet.notes.learning.proposals import check_pointers
from jouet.notes.project_files import Project
from jouet.notes.record import Note
from jouet.store.checkout import Checkout

PROMPT = Path(__file__).with_name("phrase.md")
NOTES_PER_ITEM = 8
MOST_PHRASINGS = 8
MOST_CHARACTERS = 200
SHOWN_CHARACTERS = 2500
REPLY_TOKENS_PER_NOTE = 120


class Phrased(Record, frozen=True, forbid_unknown_fields=True):
    id: str
    phrasings: tuple[str, ...]


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    notes: tuple[Phrased, ...]


def queue(round: Round) -> Done:
    waiting = {id for item in round.waiting("phrase") for id in item.subject["notes"]}
    lacking = [
        note
        for note in reversed(round.notes())
        if _lacks(note) and note.id not in waiting and wording(note) not in round.memory.asked
    ]
    queued = []
    for first in range(0, len(lacking), NOTES_PER_ITEM)[: round.room("phrase")]:
        notes = lacking[first : first + NOTES_PER_ITEM]
        texts = {note.id: wording(note) for note in notes}
        tokens = tokens_in(_prompt(notes)) + REPLY_TOKENS_PER_NOTE * len(notes)
        queued.append(round.ask("phrase", list(texts.values()), {"notes": texts}, tokens))
    return Done(items=tuple(queued))


class Phrasing(items.Kind):
    def prompt(self, caller: Caller, item: Item) -> str:
        stored = store.collection(items.checkout_of(caller, item)).read()
        if notes := _still_lacking(item, stored):
            return _prompt(notes)
        raise NotFound("its notes have changed, gone or been phrased")

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        checkout = items.checkout_of(caller, item)
        given = _checked(checkout, item, replies.read(reply_text, Reply))
        now = checkout.now()
        phrased: list[Note] = []

        def changes(stored: store.Notes) -> store.Changes:
            phrased[:] = [note for note in _still_lacking(item, stored) if given.get(note.id)]
            return {n.id: replace(n, phrasings=given[n.id], updated_at=now) for n in phrased}

        store.change(checkout, changes, "Add search phrasings")
        untold_counts.add(checkout.caller, "phrased for search", len(phrased))
        rest = len(item.subject["notes"]) - len(phrased)
        return f"phrased {count(len(phrased), 'note')}" + (f", passed over {rest}" if rest else "")


KIND = Phrasing()


def _lacks(note: Note) -> bool:
    return note.in_use and not note.phrasings


def _still_lacking(item: Item, stored: store.Notes) -> list[Note]:
    texts = item.subject["notes"]
    notes = (stored[id] for id in texts if id in stored)
    return [note for note in notes if _lacks(note) and wording(note) == texts[note.id]]


def _prompt(notes: Sequence[Note]) -> str:
    return prompts.fill(PROMPT, notes="\n\n".join(shown(n, SHOWN_CHARACTERS) for n in notes))


def _checked(checkout: Checkout, item: Item, reply: Reply) -> dict[str, tuple[str, ...]]:
    project = Project.of(checkout)
    given: dict[str, tuple[str, ...]] = {}
    for place, entry in enumerate(reply.notes):
        if entry.id not in item.subject["notes"] or entry.id in given:
            raise refusal(f"notes[{place}].id", "must name a note of the prompt, once")
        field = f"notes[{place}].phrasings"
        lines = tuple(dict.fromkeys(filter(None, (" ".join(p.split()) for p in entry.phrasings))))
        if len(lines) > MOST_PHRASINGS:
            raise refusal(field, f"has {len(lines)} entries, and the limit is {MOST_PHRASINGS}")
        for line in lines:
            if len(line) > MOST_CHARACTERS or not line.isprintable():
                raise refusal(field, f"each must be up to {MOST_CHARACTERS} printable characters")
            if holds_secret(line):
                raise refusal(field, "holds a secret")
            check_pointers(project, line, field=field)
        given[entry.id] = lines
    return given
