"""Hold what the steps of one round of maintenance share, and remember the last round."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from jouet.base import files
from jouet.base.places import Worktree
from jouet.base.records import Record
from jouet.base.settings import WORK_RUNNER
from jouet.base.text import shorten
from jouet.llm import prompts
from jouet.llm.queue import Item, Queue
from jouet.notes import index
from jouet.notes.learning import items, untold_counts
from jouet.notes.record import Note
from jouet.store.checkout import Checkout

EDITED = "edited its "
"""How the entry of history for `jouet notes edit` begins."""


def is_plain(note: Note) -> bool:
    """Behaviors, skill cards and what an agent loads matter unasked, and are never merged."""
    return note.kind not in ("behavior", "skill") and not note.loaded_by


def by_a_person(note: Note) -> bool:
    """An edit doesn't say who made it, so every edit is taken for a person's."""
    return note.source.type == "human" or any(e.why.startswith(EDITED) for e in note.history)


def wording(*notes: Note) -> str:
    """A fingerprint of these notes' texts, in any order."""
    texts = sorted((note.id, note.title, note.body) for note in notes)
    return sha256(msgspec.json.encode(texts)).hexdigest()[:16]


def shown(note: Note, most_characters: int) -> str:
    lines = [
        f"id: {note.id}",
        f"title: {note.title}",
        *(f"answers: {answer}" for answer in note.answers),
        f"rests on: {', '.join(dep.pointer for dep in note.deps)}",
        "",
        note.body,
    ]
    return prompts.quoted("note", "\n".join(lines), most_characters)


DAY = 86_400
MOST_WAITING = 3
MOST_WAITING_WITHOUT_RUNNER = 1
ASK_AGAIN_SECONDS = 7 * DAY  # What a model can't answer must not be paid for in every round.
TITLE_CHARACTERS = 60


class Named(Record, frozen=True):
    id: str
    title: str

    @classmethod
    def of(cls, note: Note) -> Named:
        return cls(note.id, note.title)

    def __str__(self) -> str:
        return f"{self.id} {shorten(self.title, TITLE_CHARACTERS)}"


class Done(Record, frozen=True):
    """What a step did, or in a dry run would do."""

    items: tuple[Item, ...] = ()
    archived: tuple[Named, ...] = ()
    renewed: tuple[Named, ...] = ()
    churning: tuple[Named, ...] = ()
    alike: tuple[tuple[Named, Named], ...] = ()
    """Pairs that people wrote, which only a person may merge."""
    passed_over: str | None = None
    fault: str | None = None


class Memory(msgspec.Struct):
    held: dict[str, float] = {}
    """Since when this clone has had each note in use."""
    asked: dict[str, float] = {}
    said: dict[str, list[str]] = {}
    """For each topic, what the user has been told of."""


@dataclass(frozen=True, slots=True)
class Round:
    checkout: Checkout
    dry_run: bool
    memory: Memory

    @classmethod
    def begin(cls, checkout: Checkout, dry_run: bool) -> Round:
        try:
            memory = msgspec.json.decode(place(checkout).read_bytes(), type=Memory)
        except (OSError, ValueError, msgspec.DecodeError):
            memory = Memory()  # Forgetting only puts archiving off.
        since = checkout.caller.clock() - ASK_AGAIN_SECONDS
        memory.asked = {key: at for key, at in memory.asked.items() if at > since}
        return cls(checkout, dry_run, memory)

    def end(self) -> None:
        files.replace(place(self.checkout), msgspec.json.encode(self.memory))

    def notes(self) -> list[Note]:
        """Oldest first."""
        return index.every_note(self.checkout.caller)

    def waiting(self, kind: str) -> list[Item]:
        """This repository's items, from any of its worktrees, claimed or not."""
        queued = (entry.item for entry in Queue(self.checkout.caller).entries())
        ours = _git_dir(self.checkout.root)
        return [i for i in queued if i.kind == kind and i.project and _git_dir(i.project) == ours]

    def room(self, kind: str) -> int:
        """How many more items may wait. Without the runner, nobody may ever come for them."""
        served = self.checkout.caller.settings[WORK_RUNNER]
        most = MOST_WAITING if served else MOST_WAITING_WITHOUT_RUNNER
        return max(most - len(self.waiting(kind)), 0)

    def ask(self, kind: str, about: list[str], subject: Mapping[str, Any], tokens: int) -> Item:
        """Queue an item, and remember that each fingerprint in `about` has been asked about."""
        key = " ".join([str(self.checkout.root), *about])
        item = items.queue(self.checkout, kind, key, subject, tokens, dry_run=self.dry_run)
        self.remember(about)
        return item

    def remember(self, about: list[str]) -> None:
        if not self.dry_run:
            self.memory.asked |= dict.fromkeys(about, self.checkout.caller.clock())

    def say_once(self, topic: str, lines: Mapping[str, str]) -> None:
        """Tally the lines whose keys the last round didn't have."""
        if not self.dry_run:
            for key in sorted(lines.keys() - self.memory.said.get(topic, ())):
                untold_counts.add(self.checkout.caller, lines[key])
            self.memory.said[topic] = list(lines)


def place(checkout: Checkout) -> Path:
    assert checkout.caller.worktree
    return checkout.caller.worktree.common_dir / "jouet/notes-maintenance.json"


def _git_dir(root: str | Path) -> Path | None:
    worktree = Worktree.around(Path(root))
    return worktree.common_dir.resolve() if worktree else None
