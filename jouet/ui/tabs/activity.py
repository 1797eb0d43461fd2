"""Show what has happened: decisions, work for a model, and notes that were served."""

from __future__ import annotations

from itertools import islice

from jouet.base import text
from jouet.base.caller import Caller
from jouet.context import actions, decision_history, decisions, propose_cut
from jouet.context.decisions import Decision
from jouet.llm.leasing import command_for, listing
from jouet.notes import index, usage
from jouet.ui import cost_tabs
from jouet.ui.cost_tabs import VIA
from jouet.ui.request import Done, Page, Route, Visit, link

SERVINGS = 12


def show(visit: Visit) -> Page:
    caller = visit.caller
    context = {
        "query": {"scope": _scope(visit)},
        "figures": text,
        "command_for": command_for,
        "history": visit.attempt(lambda: _history(visit)),
        "work": visit.attempt(lambda: listing(caller)),
        "servings": visit.attempt(lambda: _servings(caller)) if caller.worktree else [],
        "most_servings": SERVINGS,
    }
    return Page("activity.html", context)


def _scope(visit: Visit) -> str:
    """It starts with every repository, so that a cut is listed wherever it was made."""
    return cost_tabs.scope(visit, widest=True)


def _history(visit: Visit) -> list[Decision] | None:
    """None until the refresh, because the costs before and after come from the transcripts."""
    if not decisions.load(visit.caller):
        return []
    if not cost_tabs.is_refresh(visit):
        return None
    with cost_tabs.READING:
        return decision_history.history(visit.caller, everywhere=_scope(visit) == "all")


def _servings(caller: Caller) -> list[tuple[usage.Serving, dict[str, str | None]]]:
    """Each with the titles of its notes, by id. A note that has gone has none."""
    recent = list(islice((one for one in usage.servings(caller) if one.served), SERVINGS))
    if not recent:
        return []
    titles = index.using(caller, lambda mirror: {note.id: note.title for note in mirror.notes()})
    return [(one, {id: titles.get(id) for id in one.served}) for one in recent]


def preview(visit: Visit) -> Page:
    decision = decisions.get(visit.caller, cost_tabs.number(visit, "number"))
    pending = decision.state == "pending"
    context = {
        "query": {"scope": _scope(visit)},
        "decision": decision,
        "preview": None if pending else actions.revert_preview(visit.caller, decision.number),
    }
    return Page("revert.html", context)


def revert(visit: Visit) -> Done:
    undoing = actions.revert_preview(visit.caller, cost_tabs.number(visit, "number"))
    decision = actions.apply(visit.caller, cost_tabs.as_shown(visit, undoing), via=VIA)
    return _back(visit, f"Reverted decision {decision.number}.")


def close(visit: Visit) -> Done:
    decision = propose_cut.close(visit.caller, cost_tabs.number(visit, "number"))
    return _back(visit, f"Closed {decision.pull_request or decision.branch}")


def check(visit: Visit) -> Done:
    unknown = propose_cut.refresh(visit.caller)
    return _back(
        visit, "; ".join(["Checked. GitHub is asked at most once a minute", *unknown]) + "."
    )


def _back(visit: Visit, message: str) -> Done:
    return Done(message, link("activity", scope=_scope(visit)))


ROUTES = (
    Route("GET", "", show),
    Route("POST", "", check),
    Route("GET", "/{number}", preview),
    Route("POST", "/{number}/revert", revert),
    Route("POST", "/{number}/close", close),
)
