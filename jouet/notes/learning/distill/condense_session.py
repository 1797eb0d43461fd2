"""Condense a session to a number of bytes, keeping first the steps that teach."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from jouet.agents.transcript import Interrupt, Prompt, Say
from jouet.base.text import count
from jouet.llm.prompts import bounded
from jouet.notes.learning.distill.undistilled import FAILURES, Stretch, teaches
from jouet.sessions.reading import Use

Step = Prompt | Interrupt | Say | Use

GAP_BYTES = len("[99999 steps left out]\n")
FIX_WITHIN_STEPS = 12
NARRATION_CHARACTERS = 160
"""A shorter remark mostly announces the next call."""
MISSES = 8
"""After so many steps of a tier that don't fit, the rest aren't tried."""


class Tier(NamedTuple):
    share: float
    """Of the budget. What a tier leaves goes to the others, in their order."""
    step_bytes: int


REQUESTS = Tier(0.2, 900)
CONCLUSIONS = Tier(0.25, 2400)
TROUBLE = Tier(0.25, 700)
EDITS = Tier(0.06, 200)
REMARKS = Tier(0.14, 500)
OTHERS = Tier(0.1, 450)


def condensed(stretch: Stretch, budget: int) -> str:
    steps: list[Step] = [*stretch.prompts, *stretch.interrupts, *stretch.says, *stretch.uses]
    steps.sort(key=lambda step: step.call.line if isinstance(step, Use) else step.line)
    tiers = _tiers(steps)
    kept: dict[int, str] = {}
    seen: set[str] = set()
    left = budget - GAP_BYTES
    for sharing in (True, False):
        for tier, places in tiers.items():
            room, misses = min(left, int(budget * tier.share)) if sharing else left, 0
            for place in (place for place in places if place not in kept):
                if (whole := _spelled(steps[place])) in seen and tier != TROUBLE:
                    continue
                text = clipped(whole.replace(stretch.root, ""), tier.step_bytes)
                cost = size(text) + 1 + (0 if {place - 1, place + 1} & kept.keys() else GAP_BYTES)
                if cost <= room:
                    kept[place], room, left = text, room - cost, left - cost
                    seen.add(whole)
                elif (misses := misses + 1) == MISSES:
                    break
    return "\n".join(_with_gaps(kept, len(steps)))


def clipped(text: str, most_bytes: int) -> str:
    """Redacted and cut, and with later lines indented, so that none can pass for a step."""
    characters = most_bytes
    while True:
        cut = "\n  ".join(filter(str.strip, bounded(text, characters).splitlines()))
        if size(cut) <= most_bytes or not characters:
            return cut
        characters = characters * most_bytes * 9 // (10 * size(cut))


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _tiers(steps: list[Step]) -> dict[Tier, list[int]]:
    """The places of each tier's steps, the best first. Later steps know more than earlier ones."""
    latest = list(enumerate(steps))[::-1]
    asked = [at for at, step in enumerate(steps) if isinstance(step, Prompt)]
    said = [at for at, step in enumerate(steps) if isinstance(step, Say)]
    ends = (bisect(said, end) for end in (len(steps), *reversed(asked)))
    uses = [(at, step) for at, step in latest if isinstance(step, Use)]
    corrections = [at for at, step in latest if _corrects(step)]
    return {
        REQUESTS: [*asked[:1], *corrections, *reversed(asked)],
        CONCLUSIONS: [said[end - 1] for end in ends if end],
        TROUBLE: list(_trouble(steps, uses)),
        EDITS: [at for at, use in uses if use.call.tool == "edit"],
        REMARKS: [at for at in reversed(said) if len(_spelled(steps[at])) > NARRATION_CHARACTERS],
        OTHERS: [*(at for at, _ in uses), *reversed(said)],
    }


def _corrects(step: Step) -> bool:
    if isinstance(step, Use):
        return bool(step.result and step.result.ending == "refused")
    return isinstance(step, Interrupt) or (isinstance(step, Prompt) and teaches(step))


def _trouble(steps: list[Step], uses: list[tuple[int, Use]]) -> Iterator[int]:
    """Each distinct failure, what the agent made of it, and the next call of its kind that worked.

    Commands come first, since another tool mostly fails over how it was called.
    """
    outputs = set()
    for at, use in sorted(uses, key=lambda each: each[1].call.tool != "shell"):
        if use.result and use.result.ending in FAILURES and use.result.output not in outputs:
            outputs.add(use.result.output)
            next_ones = list(enumerate(steps[at + 1 : at + 1 + FIX_WITHIN_STEPS], at + 1))
            yield at
            yield from [place for place, step in next_ones if isinstance(step, Say)][:1]
            yield from [place for place, step in next_ones if _retries(step, use)][:1]


def _retries(step: Step, failed: Use) -> bool:
    if not (isinstance(step, Use) and step.result and step.result.ending == "ok"):
        return False
    words, before = (set((use.call.command or use.call.name).split()) for use in (step, failed))
    return 2 * len(words & before) >= len(before)


def _spelled(step: Step) -> str:
    if isinstance(step, Use):
        return _call(step)
    if isinstance(step, Interrupt):
        return "USER stopped the agent"
    return f"{'USER' if isinstance(step, Prompt) else 'AGENT'}: {step.text}"


def _call(use: Use) -> str:
    call, result = use.call, use.result
    verb = {"shell": "RAN", "read": "READ", "edit": "EDITED"}.get(call.tool, f"CALLED {call.name}")
    line = f"{verb}: {call.command or ', '.join(call.paths) or call.subject or ''}"
    if result is None or (call.tool in ("read", "edit") and result.ending == "ok"):
        return line
    ending = "" if result.ending in ("ok", "unknown") else f"{result.ending.upper()} "
    return f"{line}\n-> {ending}{result.output}"


def _with_gaps(kept: dict[int, str], total: int) -> Iterator[str]:
    expected = 0
    for place in (*sorted(kept), total):
        if place > expected:
            yield f"[{count(place - expected, 'step')} left out]"
        if place in kept:
            yield kept[place]
        expected = place + 1
