"""Record the shape of every command that an agent ran, and how it ended.

A call is one line, written before it runs, and its result another. Reading joins them, so no
hook has to look anything up. It also merges in the calls that were `imported` from transcripts.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from jouet.agents.events import Outcome
from jouet.base.journal import Journal
from jouet.base.places import Places, Worktree
from jouet.base.redact import redact_shape
from jouet.shell.model import Line
from jouet.shell.shapes import ARG

SEGMENT_BYTES = 8 << 20
SEGMENTS_KEPT = 64
CD_FAILURES = (1, 2)  # Any other status of `cd x && tool` is the tool's.

Fields = dict[str, object]


class Fired(NamedTuple):
    name: str
    mode: str
    overridden: bool = False


class Ran(NamedTuple):
    """One command of a line, with the line's status if that must be its own."""

    shape: str
    exit_code: int | None = None


class Entry(NamedTuple):
    at: float
    agent: str
    session: str | None
    repository: str | None
    tool: str
    shape: str
    unparsed: str | None
    exit_code: int | None
    duration_ms: int | None
    rules: tuple[Fired, ...]
    commands: tuple[Ran, ...]
    imported: bool = False

    @property
    def denied(self) -> bool:
        return any(rule.mode == "deny" and not rule.overridden for rule in self.rules)


class SlowHook(NamedTuple):
    at: float
    agent: str
    event: str
    duration_ms: int
    budget_ms: int


def journal(places: Places) -> Journal:
    return Journal(places.state / "ledger", SEGMENT_BYTES, SEGMENTS_KEPT)


def repository_of(worktree: Worktree) -> str:
    """One name for all of a repository's worktrees."""
    return str(worktree.common_dir).removesuffix("/.git")


def call(
    key: str, worktree: Worktree | None, tool: str, line: Line | None, rules: Sequence[Fired]
) -> Fields:
    commands = line.commands if line else ()
    return {
        "kind": "call",
        "call": key,
        "repository": worktree and repository_of(worktree),
        "tool": tool,
        "shape": line and redact_shape(line.shape, ARG),
        "unparsed": line and line.unparsed,
        "commands": [
            (redact_shape(c.shape, ARG), int(c.owns_success), int(c.owns_failure)) for c in commands
        ],
        "rules": list(rules),
    }


def result(key: str, outcome: Outcome) -> Fields:
    ended = {"exit_code": outcome.exit_code, "duration_ms": outcome.duration_ms}
    return {"kind": "result", "call": key, **ended}


def slow_hook(event: str, duration_ms: int, budget_ms: int) -> Fields:
    return {"kind": "slow-hook", "event": event, "duration_ms": duration_ms, "budget_ms": budget_ms}


def entries(places: Places) -> Iterator[Entry | SlowHook]:
    """Newest first, reading no further than is asked for."""
    from heapq import merge

    from jouet.ledger import imported

    live = (entry for _, entry in from_hooks(places))
    past = (joined(*pair)._replace(imported=True) for pair in imported.newest_first(places))
    return merge(live, past, key=lambda entry: entry.at, reverse=True)


def from_hooks(places: Places) -> Iterator[tuple[str, Entry | SlowHook]]:
    """Newest first, each call after its key. A line that makes no sense is skipped."""
    results: dict[tuple[str | None, str], dict[str, Any]] = {}
    for line in journal(places).newest_first():
        with suppress(KeyError, TypeError, ValueError):
            if line["kind"] == "slow-hook":
                yield "", SlowHook(float(line["at"]), *(line[f] for f in SlowHook._fields[1:]))
                continue
            key = line.get("session"), line["call"]
            if line["kind"] == "result":
                # An agent may learn the status of a call only after it has reported its end.
                results[key] = results.get(key, {}) | line
            elif line["kind"] == "call":
                yield line["call"], joined(line, results.pop(key, {}))


def calls(places: Places) -> Iterator[Entry]:
    return (entry for entry in entries(places) if isinstance(entry, Entry))


def joined(call: dict[str, Any], result: dict[str, Any]) -> Entry:
    code = result.get("exit_code")
    # A call without a status may have been left running, so the hooks didn't time it.
    between_hooks = None if code is None else max(0, round((result["at"] - call["at"]) * 1000))
    commands = list(call.get("commands", ()))
    if len(commands) == 2 and call.get("shape") == f"cd <arg> && {commands[1][0]}":
        commands[1] = (*commands[1][:2], commands[1][2] or code not in CD_FAILURES)
    return Entry(
        at=float(call["at"]),
        agent=call["agent"],
        session=call.get("session"),
        repository=call.get("repository"),
        tool=call["tool"],
        shape=call.get("shape", ""),
        unparsed=call.get("unparsed"),
        exit_code=code,
        duration_ms=result.get("duration_ms", between_hooks),
        rules=tuple(Fired(*rule) for rule in call.get("rules", ())),
        commands=tuple(
            Ran(shape, code if (owns_success if code == 0 else owns_failure) else None)
            for shape, owns_success, owns_failure in commands
        ),
    )
