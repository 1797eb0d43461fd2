"""One turn of the loop: read what is new in the ledger, note what it shows, promote clean rules."""

from __future__ import annotations

from typing import NamedTuple

from jouet.caller import Caller
from jouet.settings import WIND_AUTO_PROMOTE
from jouet.wind import noticing
from jouet.wind.note import Note
from jouet.wind.notebook import Notebook


class Wound(NamedTuple):
    added: list[Note]
    promoted: list[str]


def wind(caller: Caller, budget_seconds: float | None = None) -> Wound:
    added: list[Note] = []
    if tally := noticing.read(caller, budget_seconds=budget_seconds):
        notebook = Notebook(caller)
        notebook.withdraw(tally.failures.disproves)
        if candidates := tally.notes(caller):
            added = notebook.add(candidates)
    if not caller.settings[WIND_AUTO_PROMOTE]:
        return Wound(added, [])
    from jouet.wind.promotion import promote_clean_rules

    return Wound(added, promote_clean_rules(caller))
