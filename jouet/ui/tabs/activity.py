"""What has happened: decisions on the context, work for a model, and notes that were served."""

from __future__ import annotations

from itertools import islice

from jouet import figures
from jouet.caller import Caller
from jouet.context import actions, decisions, pulls
from jouet.context.decisions import Decision
from jouet.notes import index, usage
from jouet.ui import fields, refreshing
from jouet.ui.fields import VIA
from jouet.ui.visit import Done, Page, Route, Visit, link
from jouet.work.listing import listing

SERVINGS = 12


def show(visit: Visit) -> Page:
    caller = visit.caller
    context = {
        "query": {"scope": fields.scope(visit)},
        "figures": figures,
        "history": visit.attempt(lambda: _history(visit)),
        "work": visit.attempt(lambda: listing(caller)),
        "servings": visit.attempt(lambda: _servings(caller)) if caller.worktree else [],
        "most_servings": SERVINGS,
    }
    return Page("activity.html", context)


def _history(visit: Visit) -> list[Decision] | None:
    """None until the refresh, because the costs before and after come from the transcripts."""
    if not decisions.load(visit.caller):
        return []
    if not refreshing.is_refresh(visit):
        return None
    with refreshing.READING:
        return decisions.history(visit.caller, everywhere=fields.scope(visit) == "all")


def _servings(caller: Caller) -> list[tuple[usage.Serving, dict[str, str | None]]]:
    """Each with the titles of its notes, by id. A note that has gone has none."""
    recent = list(islice((one for one in usage.servings(caller) if one.served), SERVINGS))
    if not recent:
        return []
    titles = index.using(caller, lambda mirror: {note.id: note.title for note in mirror.notes()})
    return [(one, {id: titles.get(id) for id in one.served}) for one in recent]


def preview(visit: Visit) -> Page:
    decision = decisions.get(visit.caller, fields.number(visit, "number"))
    pending = decision.state == "pending"
    context = {
        "query": {"scope": fields.scope(visit)},
        "decision": decision,
        "preview": None if pending else actions.revert_preview(visit.caller, decision.number),
    }
    return Page("revert.html", context)


def revert(visit: Visit) -> Done:
    undoing = actions.revert_preview(visit.caller, fields.number(visit, "number"))
    decision = actions.apply(visit.caller, fields.as_shown(visit, undoing), via=VIA)
    return _back(visit, f"Reverted decision {decision.number}.")


def close(visit: Visit) -> Done:
    decision = pulls.close(visit.caller, fields.number(visit, "number"))
    return _back(visit, f"Closed {decision.pull_request or decision.branch}")


def check(visit: Visit) -> Done:
    unknown = pulls.refresh(visit.caller)
    return _back(
        visit, "; ".join(["Checked. GitHub is asked at most once a minute", *unknown]) + "."
    )


def _back(visit: Visit, message: str) -> Done:
    return Done(message, link("activity", scope=fields.scope(visit)))


ROUTES = (
    Route("GET", "", show),
    Route("POST", "", check),
    Route("GET", "/{number}", preview),
    Route("POST", "/{number}/revert", revert),
    Route("POST", "/{number}/close", close),
)
