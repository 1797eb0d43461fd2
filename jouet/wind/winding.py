"""One turn of the loop: read what is new in the ledger, note what it shows, promote clean rules."""

from __future__ import annotations

from typing import NamedTuple

from jouet.caller import Caller
from jouet.wind import noticing
from jouet.wind.note import Note
from jouet.wind.notebook import Notebook


class Wound(NamedTuple):
    added: list[Note]
    promoted: list[str]


def wind(caller: Caller) -> Wound:
    from jouet.wind.promotion import promote_clean_rules

    return Wound(take_notes(caller), promote_clean_rules(caller))


def take_notes(caller: Caller, budget_seconds: float | None = None) -> list[Note]:
    if not (tally := noticing.read(caller, budget_seconds=budget_seconds)):
        return []
    notebook = Notebook(caller)
    notebook.withdraw(tally.failures.disproves)
    candidates = tally.notes(caller)
    return notebook.add(candidates) if candidates else []
