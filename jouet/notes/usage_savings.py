"""An estimate of the reading that notes saved: one read of each file that a note rests on."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from jouet.agents import NAMES
from jouet.notes.answer import Served
from jouet.notes.block import BYTES_PER_TOKEN
from jouet.notes.usage import Assessed, Serving

MAX_FILES = 5
MAX_FILE_TOKENS = 6000
# A note on an agent's own configuration saves a wrong action, not a read.
NEVER_READ = (*(f".{agent}/" for agent in NAMES), ".jouet/", ".mcp.json")


class Saving(msgspec.Struct, frozen=True):
    basis: str
    """`upper_bound` counts every note served, `confirmed` those that a session acted on."""
    reading_tokens: int
    served_tokens: int
    net_tokens: int
    estimate: bool = True
    learning_tokens: int = 0
    """What the runner spent on writing and keeping the notes."""


def reading(root: Path, note: Served) -> dict[str, int]:
    """The tokens of each file that a model without `note` might have read."""
    paths = dict.fromkeys(dep.path for dep in note.deps if not dep.path.startswith(NEVER_READ))
    sizes = {}
    for path in list(paths)[:MAX_FILES]:
        with suppress(OSError, ValueError):
            sizes[path] = min((root / path).stat().st_size // BYTES_PER_TOKEN, MAX_FILE_TOKENS)
    return sizes


def latest_verdicts(assessments: Sequence[Assessed]) -> dict[tuple[str | None, str], str]:
    return {(each.session, each.id): each.verdict for each in reversed(assessments)}


def estimate(servings: Sequence[Serving], assessments: Sequence[Assessed], learning: int) -> Saving:
    """Both are newest first. A session would have read a file once, however many notes name it."""
    verdicts = latest_verdicts(assessments)
    reads = {
        (serving.session or serving.at, path): tokens
        for serving in servings
        for id, files in serving.served.items()
        if not verdicts or verdicts.get((serving.session, id)) == "confirmed"
        for path, tokens in files.items()
    }
    avoided, spent = sum(reads.values()), sum(serving.tokens for serving in servings)
    basis = "confirmed" if verdicts else "upper_bound"
    return Saving(basis, avoided, spent, avoided - spent - learning, learning_tokens=learning)
