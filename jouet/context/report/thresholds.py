"""Judge what each part of the average model call costs, against a good and a bad amount."""

from __future__ import annotations

from typing import Literal

from jouet.base import text
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.records import Record
from jouet.base.settings import THRESHOLDS
from jouet.context.report.tables import PARTS, PLACES_PER_PROMPT
from jouet.context.report.weeks import Report, together

DEFAULTS = {
    "instructions": {"good": 0.0096, "bad": 0.024},
    "skill": {"good": 0.0032, "bad": 0.012},
    "server": {"good": 0.0032, "bad": 0.012},
    "plugin": {"good": 0.0032, "bad": 0.012},
    "tool": {"good": 0.0176, "bad": 0.0288},
    "output": {"good": 0.024, "bad": 0.0576},
}
"""In dollars for each model call. They are rules of thumb: so many tokens at $0.80 a million."""
LABELS = PARTS | {"total": "Average call"}
COLUMNS = ("Per model call", "Cost", "Good up to", "Bad from", "Verdict")


class Judged(Record, frozen=True):
    key: str
    dollars: float
    good: float
    bad: float
    verdict: Literal["good", "fair", "bad"]

    def cells(self) -> list[str]:
        amounts = (text.dollars(n, PLACES_PER_PROMPT) for n in (self.dollars, self.good, self.bad))
        return [LABELS[self.key], *amounts, self.verdict]


def judge(caller: Caller, report: Report) -> list[Judged]:
    """Over the whole window. A part with no price or no threshold is left out."""
    window, bounds = together(report.weeks), _bounds(caller)
    amounts, judged = window.parts | {"total": window.total}, []
    for key in LABELS:
        spent = amounts[key].dollars if key in amounts else None
        if spent and key in bounds and window.priced_prompts:
            dollars, (good, bad) = spent / window.priced_prompts, bounds[key]
            verdict: Literal["good", "fair", "bad"]
            verdict = "good" if dollars <= good else "bad" if dollars >= bad else "fair"
            judged.append(Judged(key, dollars, good, bad, verdict))
    return judged


def _bounds(caller: Caller) -> dict[str, tuple[float, float]]:
    own, found = caller.settings[THRESHOLDS], {}
    for key in DEFAULTS | own:
        if key not in LABELS:
            hint = f"the parts are {', '.join(LABELS)}"
            raise Precondition(f"[thresholds.{text.printable(key)}] names no part", hint=hint)
        table = DEFAULTS.get(key, {}) | own.get(key, {})
        if table.keys() != {"good", "bad"} or not 0 <= table["good"] <= table["bad"]:
            raise Precondition(f"[thresholds.{key}] takes `good` and `bad`, with 0 <= good <= bad")
        found[key] = table["good"], table["bad"]
    return found
