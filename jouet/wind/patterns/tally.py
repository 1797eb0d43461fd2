"""Save what the patterns have counted together with how far they have read the ledger."""

from __future__ import annotations

import json
import time
from pathlib import Path

import msgspec
from msgspec import Struct, field

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.places import Places
from jouet.ledger import Entry
from jouet.ledger.read_position import Cursor
from jouet.wind.note import Note
from jouet.wind.patterns.failures import Failures
from jouet.wind.patterns.rule_drafts import Drafter
from jouet.wind.patterns.sequences import Sequences
from jouet.wind.patterns.sleeps import Sleeps

VERSION = 3
"""Raise it when a pattern counts differently, and the ledger is read again from its start."""


class Tally(Struct):
    version: int
    cursor: Cursor = field(default_factory=Cursor)
    failures: Failures = field(default_factory=Failures)
    sleeps: Sleeps = field(default_factory=Sleeps)
    sequences: Sequences = field(default_factory=Sequences)

    @property
    def patterns(self) -> tuple[Failures, Sleeps, Sequences]:
        return self.failures, self.sleeps, self.sequences

    @classmethod
    def load(cls, path: Path, places: Places) -> Tally:
        """It all comes from the ledger, so a damaged or outdated one is started afresh."""
        try:
            tally = msgspec.convert(json.loads(path.read_bytes()), cls)
        except (FileNotFoundError, ValueError, msgspec.ValidationError):
            return cls(VERSION)
        return tally if tally.version == VERSION and tally.cursor.fits(places) else cls(VERSION)

    def save(self, path: Path) -> None:
        # A repository's path need not be UTF-8, and msgspec's own encoder refuses such text.
        files.replace(path, json.dumps(msgspec.to_builtins(self)).encode())

    def catch_up(self, places: Places, deadline: float | None) -> bool:
        """Count what is new, and say whether that was all. It always takes at least one step."""
        for entry in self.cursor.advance(places):
            if entry and _counts(entry):
                for pattern in self.patterns:
                    pattern.see(entry)
            if deadline is not None and time.monotonic() >= deadline:
                return False
        return True

    def notes(self, caller: Caller) -> list[Note]:
        """Rules come before tasks, and then what more sessions have met."""
        drafter = Drafter(caller)
        notes = [note for pattern in self.patterns for note in pattern.notes(drafter)]
        return sorted(notes, key=lambda note: (note.kind != "rule", -note.sessions, -note.count))


def _counts(entry: Entry) -> bool:
    return not (entry.denied or entry.unparsed)
