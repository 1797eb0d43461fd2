"""Show what each part of the context wastes, and let the user cut it."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

from jouet.base import files, settings, text
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.text import count
from jouet.context import actions, decisions, propose_cut, rows, shortening
from jouet.context.actions import Preview
from jouet.context.rows import Action, Kind, Row, Survey
from jouet.edits import instruction_sections
from jouet.llm.leasing import command_for
from jouet.llm.queue import Queue
from jouet.ui import cost_tabs
from jouet.ui.cost_tabs import VIA
from jouet.ui.request import Done, Page, Route, Visit, link

WINDOWS = (7, 30, 90, 365)
PER_PAGE = 40


class Place(NamedTuple):
    """Which rows are shown. Every link and form carries it along."""

    scope: str
    days: int
    kind: str

    @classmethod
    def of(cls, visit: Visit) -> Place:
        days = cost_tabs.number(visit, "days", visit.caller.settings[settings.CONTEXT_DAYS])
        return cls(cost_tabs.scope(visit), days, visit.choice("kind", ("all", *get_args(Kind))))

    def kept(self, visit: Visit) -> Survey | None:
        return rows.kept(visit.caller, everywhere=self.scope == "all", days=self.days)

    def survey(self, visit: Visit) -> Survey:
        return rows.survey(visit.caller, everywhere=self.scope == "all", days=self.days)


def show(visit: Visit) -> Page:
    place = Place.of(visit)
    survey = cost_tabs.latest(visit, partial(place.kept, visit), partial(place.survey, visit))
    every = survey.rows if survey else []
    chosen = [row for row in every if place.kind in ("all", row.kind)]
    chosen.sort(key=lambda row: not row.suggested)
    starts = dict(enumerate(range(0, len(chosen), PER_PAGE), 1))
    page = min(cost_tabs.number(visit, "page"), len(starts))
    shown = chosen[starts.get(page, 0) :][:PER_PAGE]
    windows = {*WINDOWS, place.days, visit.caller.settings[settings.CONTEXT_DAYS]}
    context = {
        "query": place._asdict(),
        "windows": [(days, count(days, "day")) for days in sorted(windows)],
        "fresh": cost_tabs.is_refresh(visit),
        "figures": text,
        "survey": survey,
        "counts": Counter(row.kind for row in every),
        "shown": shown,
        "page": page,
        "pages": len(starts),
        "decided": decisions.standing(visit.caller),
        "shortening": _shortening(visit, shown),
    }
    return Page("savings.html", context)


def _shortening(visit: Visit, shown: list[Row]) -> dict[str, str]:
    """By key, `queued`, `ready` or `refused`. A file that can't be read has nothing ready."""
    items = (entry.item for entry in Queue(visit.caller).entries())
    states = {item.subject["key"]: "queued" for item in items if item.kind == "shorten"}
    for path in {row.path for row in shown if row.path}:
        with suppress(Failed, OSError):
            known = _states_by_title(visit.caller, Path(path))
            states |= {r.key: known[r.name] for r in shown if r.path == path and r.name in known}
    return states


def _states_by_title(caller: Caller, path: Path) -> dict[str, str]:
    """`shortening.ready` would parse the file again for each of its sections."""
    found = instruction_sections.split(files.read_text(path))
    ready = {one.title: "ready" for one in found if shortening.shorter_than(caller, one.text)}
    return ready | {one.title: "refused" for one in found if shortening.refusal(one.text)}


def preview(visit: Visit) -> Page:
    return _asking(visit, _preview(visit), on_base=False)


def preview_pull(visit: Visit) -> Page:
    """It fetches from GitHub, and so it is not a GET."""
    return _asking(visit, propose_cut.preview_on_base(visit.caller, _preview(visit)), on_base=True)


def apply(visit: Visit) -> Done:
    decision = actions.apply(visit.caller, cost_tabs.as_shown(visit, _preview(visit)), via=VIA)
    return _back(visit, f"Done: {decision.what}, from the next session on. Activity can revert it.")


def open_pull(visit: Visit) -> Done:
    there = propose_cut.preview_on_base(visit.caller, _preview(visit))
    decision = propose_cut.open(visit.caller, cost_tabs.as_shown(visit, there), VIA)
    return Done(f"Opened {decision.pull_request}", link("activity", scope=cost_tabs.scope(visit)))


def queue(visit: Visit) -> Done:
    item = shortening.queue(visit.caller, _row(visit))
    waits = f"Queued for a model, about {item.estimated_tokens:,} tokens. No file is changed yet."
    return _back(visit, f"{waits} `{command_for(item.id)}` does it.")


def dismiss(visit: Visit) -> Done:
    row = _row(visit)
    actions.dismiss(visit.caller, [row], VIA)
    return _back(visit, f"Dismissed {row.name} for a month.")


def _row(visit: Visit) -> Row:
    """The one that the page showed, so that a click doesn't wait for a survey."""
    place, key = Place.of(visit), visit.text("key")
    survey = place.kept(visit)
    for row in survey.rows if survey else ():
        if row.key == key:
            return row
    with cost_tabs.READING:
        return rows.find(visit.caller, key, everywhere=place.scope == "all", days=place.days)


def _preview(visit: Visit) -> Preview:
    choices: dict[str, Action] = {action: action for action in get_args(Action)}
    action = choices[visit.choice("action", list(choices))]
    return actions.preview(visit.caller, [_row(visit)], action)


def _asking(visit: Visit, preview: Preview, *, on_base: bool) -> Page:
    context = {"query": Place.of(visit)._asdict(), "figures": text, "verbs": decisions.VERBS}
    context |= {"proposable": not on_base and propose_cut.can_propose(visit.caller, preview)}
    return Page("cut.html", context | {"preview": preview, "on_base": on_base})


def _back(visit: Visit, message: str) -> Done:
    return Done(message, link("savings", **Place.of(visit)._asdict()))


ROUTES = (
    Route("GET", "", show),
    Route("GET", "/{key}", preview),
    Route("POST", "/{key}/apply", apply),
    Route("POST", "/{key}/pull", preview_pull),
    Route("POST", "/{key}/open", open_pull),
    Route("POST", "/{key}/queue", queue),
    Route("POST", "/{key}/dismiss", dismiss),
)
