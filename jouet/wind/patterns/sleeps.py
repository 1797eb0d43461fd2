"""Find long sleeps. A shape holds no length, so they are known by how long the call took."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, field

from jouet.ledger import Entry
from jouet.shell import replayable
from jouet.shell.shapes import ARG
from jouet.wind.note import Note, key_of
from jouet.wind.patterns import command_purpose
from jouet.wind.patterns.bounded_counts import Evidence
from jouet.wind.patterns.rule_drafts import Drafter

MIN_SLEEPS = 5
LONG_SECONDS = 10
SCRIPT = Path(__file__).with_name("long-sleep.lua")


class Sleeps(Struct):
    evidence: Evidence = field(default_factory=Evidence)

    def see(self, entry: Entry) -> None:
        # A call that a rule fired on has had its advice.
        if "sleep" not in entry.shape or entry.rules:
            return
        sleeps = _sleeps_in(entry.shape)
        if sleeps and (entry.duration_ms or 0) >= sleeps * LONG_SECONDS * 1000:
            self.evidence.add(entry, entry.shape)

    def notes(self, drafter: Drafter) -> Iterator[Note]:
        evidence = self.evidence
        if not evidence.reaches(MIN_SLEEPS):
            return
        # Imported calls met no rule, so their shapes are put to the rules here.
        covered = [s for s in evidence.shapes if drafter.covered(_lasting(s, LONG_SECONDS))]
        shapes = tuple(shape for shape in evidence.commonest() if shape not in covered)
        if sum(evidence.shapes[shape] for shape in shapes) < MIN_SLEEPS:
            return
        noticed = f"`sleep` waited {LONG_SECONDS} seconds or more {evidence}"
        draft = drafter.draft(
            "long sleep",
            {
                "why": f"{noticed}.",
                "message": "A long sleep ends too early or too late.",
                "suggest": "`jouet wait job|pid|port|http|ci`, which waits for the thing itself.",
                "match": {"command": "sleep"},
            },
            fires=[*(_lasting(shape, LONG_SECONDS) for shape in shapes), "sleep 2m", "sleep $N"],
            quiet=[_lasting(shapes[0], LONG_SECONDS - 1), "sleep 0.5", "sleep 600 &"],
            lua=SCRIPT.read_text(encoding="utf-8"),
        )
        if draft:
            yield Note(
                key=key_of("rule", "long-sleep"),
                kind="rule",
                noticed=noticed,
                created=drafter.now,
                shapes=shapes,
                count=evidence.count,
                sessions=evidence.sessions,
                draft=draft,
            )


@lru_cache(1024)
def _sleeps_in(shape: str) -> int:
    """How many sleeps share the line's time. None do if anything else could have taken it."""
    slow = [
        c
        for c in command_purpose.commands(shape)
        if not _instant(c.program, command_purpose.flags(c))
    ]
    only_sleeps = all(c.program == "sleep" and not (c.in_loop or c.background) for c in slow)
    return len(slow) if only_sleeps else 0


def _instant(program: str, flags: list[str]) -> bool:
    return program in command_purpose.INSTANT and not (
        program == "tail" and {"-f", "-F"} & {*flags}
    )


def _lasting(shape: str, seconds: int) -> str:
    for value in (f"{ARG}…", ARG):
        shape = shape.replace(f"sleep {value}", f"sleep {seconds}")
    return replayable(shape)
