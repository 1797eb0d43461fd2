"""Find habits that waste tokens or time.

Each finder yields the places of the calls that a better way would have saved.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from jouet.agents.transcript import Request
from jouet.sessions.call_categories import skimmed
from jouet.sessions.reading import Session, Use

LARGE_CONTEXT = 200_000
CUT = re.compile(r"\|&? *(?:head|tail|grep|rg)\b")
CHANGES = re.compile(
    r"sed -i|perl -\w*i|cat ?>|<<|fmt -|ruff format|mod tidy| install\b"
    r"|git (?:push|pull|checkout|switch|stash|merge|rebase|reset|restore|apply)"
)
POLLING = ("ci_polling", "process_polling", "pr_status")


class Seen(NamedTuple):
    use: Use
    category: str


Stretch = Sequence[tuple[int, Seen]]
"""Calls, each with its place, between which no edit, prompt or compaction changed anything."""


def sleep_polls(stretch: Stretch) -> Iterator[int]:
    for place, (use, category) in stretch:
        text = use.call.command or ""
        if "sleep " in text and category in POLLING and "sleep" in dict(skimmed(text)):
            yield place


def status_checks(stretch: Stretch) -> Iterator[int]:
    asked: set[str] = set()
    for place, (use, category) in stretch:
        if category in ("ci_polling", "pr_status"):
            question = _uncut(use.call.command or "")
            if question in asked:
                yield place
            asked.add(question)


def repeated_waits(stretch: Stretch) -> Iterator[int]:
    waiting = False
    for place, (use, category) in stretch:
        waited, waiting = waiting, category == "process_polling" and use.call.purpose == "wait"
        if waited and waiting:
            yield place


def cut_output(stretch: Stretch) -> Iterator[int]:
    cut = set()
    for place, (use, category) in stretch:
        if category == "build_test_lint" and (text := use.call.command) and _ran(use):
            run = _uncut(text)
            if run in cut:
                yield place
            if CUT.search(text):
                cut.add(run)


def retries(stretch: Stretch) -> Iterator[int]:
    failed = set()
    for place, (use, _) in stretch:
        if use.result and use.result.ending == "failed" and (text := use.call.command):
            if text in failed:
                yield place
            failed.add(text)


def failed_edits(stretch: Stretch) -> Iterator[int]:
    for place, (use, _) in stretch:
        if use.call.tool == "edit" and use.result and use.result.ending == "failed":
            yield place


def excess_context(request: Request) -> int:
    return max(request.tokens.total - request.tokens.output - LARGE_CONTEXT, 0)


def _uncut(text: str) -> str:
    return CUT.split(text, 1)[0].replace("2>&1", "").strip()


def _ran(use: Use) -> bool:
    return use.result is not None and use.result.ending in ("ok", "failed")


class Pattern(NamedTuple):
    label: str
    advice: str
    find: Callable[[Stretch], Iterator[int]] | None = None


# A call that fits several rows belongs to the first.
PATTERNS = {
    "sleep_polls": Pattern(
        "sleep polls",
        "`jouet wait job|pid|port|http|ci` returns as soon as it happens, in one call.",
        sleep_polls,
    ),
    "status_checks": Pattern(
        "repeated CI or PR checks",
        "`jouet wait ci` waits for the run, and `jouet pr status` says what blocks the merge.",
        status_checks,
    ),
    "repeated_waits": Pattern(
        "repeated checks on a running command",
        "Start it with `jouet job start -- COMMAND`, then `jouet wait job` once.",
        repeated_waits,
    ),
    "cut_output": Pattern(
        "runs repeated after a pipe cut their output",
        "Send the output to a file, or use `jouet job start` and `jouet job logs`, and read that.",
        cut_output,
    ),
    "retries": Pattern(
        "unchanged retries that failed again",
        "Put the command that works in AGENTS.md, or steer to it with `jouet rule new`.",
        retries,
    ),
    "failed_edits": Pattern(
        "edits that did not apply",
        "Have the agent read a file again after a formatter or a checkout has changed it.",
        failed_edits,
    ),
    "large_context": Pattern(
        f"requests with over {LARGE_CONTEXT // 1000}k of context",
        "Every request pays for it again: `jouet handoff` between tasks, and start a new session.",
    ),
}


def find(calls: Sequence[Seen], session: Session) -> dict[int, str]:
    """The pattern of each call that has one, by its place."""
    found: dict[int, str] = {}
    finders = [(name, pattern.find) for name, pattern in PATTERNS.items() if pattern.find]
    for stretch in _stretches(calls, session):
        for name, finder in finders:
            for place in finder(stretch):
                found.setdefault(place, name)
    return found


def _stretches(calls: Sequence[Seen], session: Session) -> Iterator[Stretch]:
    breaks = sorted(step.line for step in (*session.prompts, *session.compactions))
    stretch: list[tuple[int, Seen]] = []
    turn = 0
    for place, seen in enumerate(calls):
        before, turn = turn, bisect_right(breaks, seen.use.call.line)
        if stretch and (turn != before or _changes_files(seen)):
            yield stretch
            stretch = []
        stretch.append((place, seen))
    yield stretch


def _changes_files(seen: Seen) -> bool:
    use = seen.use
    if seen.category == "edits":
        return use.result is None or use.result.ending in ("ok", "unknown")
    return seen.category != "reads" and bool(CHANGES.search(use.call.command or ""))
