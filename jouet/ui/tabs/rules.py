"""Show every rule, with how often it fired, how often it was overridden and whether it helped."""

from __future__ import annotations

from jouet.rules import catalog
from jouet.store.config_repo import ConfigRepo
from jouet.ui.request import Done, Page, Route, Visit
from jouet.wind import before_and_after, rule_statistics


def show(visit: Visit) -> Page:
    caller = visit.caller
    rules = [listed.summary for listed in catalog.everything(caller)]
    calls = list(rule_statistics.window(caller))
    records = rule_statistics.tally(calls, {rule.name: 0 for rule in rules if rule.name})
    # Measuring commits whatever was edited by hand, and a GET may not.
    unrecorded = any(rule.source == "user" for rule in rules) and not ConfigRepo(caller).mark()
    context = {
        "rules": rules,
        "records": records,
        "watched": sum(not call.imported for call in calls),
        "window": rule_statistics.WINDOW_CALLS,
        "effects": None
        if unrecorded
        else visit.attempt(lambda: before_and_after.measure(caller, calls)),
    }
    return Page("rules.html", context)


def show_one(visit: Visit) -> Page:
    summary, rule = catalog.find(visit.caller, visit.text("name"))
    return Page("rule.html", {"rule": summary, "written": catalog.definition(rule)})


def record(visit: Visit) -> Done:
    recorded = ConfigRepo(visit.caller).record_hand_edits()
    said = "Recorded the edits" if recorded.commit else "Nothing new was recorded"
    return Done("; ".join([said, *recorded.left_out]) + ".", "rules")


ROUTES = (
    Route("GET", "", show, runs_rules=True),
    Route("GET", "/{name}", show_one, runs_rules=True),
    Route("POST", "", record),
)
