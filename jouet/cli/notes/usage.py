"""Implement `jouet notes usage`."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from typer import Option

from jouet.background import work_kinds
from jouet.base.text import count, printable
from jouet.cli import here
from jouet.cli.output import show
from jouet.notes.holdout_effect import FEWEST_SESSIONS, Effect
from jouet.notes.learning import items
from jouet.notes.usage_report import Report, machine_report, report


def usage(
    days: Annotated[int, Option(min=1, max=36500, help="How far back to look.")] = 30,
    machine: Annotated[
        bool, Option("--machine", help="In every repository on this machine.")
    ] = False,
) -> None:
    """Show how often notes were served, why not, and what they cost."""
    caller = here.caller()
    learning = items.tokens(caller, days, set(work_kinds.learning()), everywhere=machine)
    found = (machine_report if machine else report)(caller, days, learning)
    show(found, "\n".join(lines(found)))


def lines(found: Report) -> Iterator[str]:
    rate = "" if found.hit_rate is None else f" ({found.hit_rate:.0%})"
    asked = f"{count(found.requests, 'request')}, {count(found.hits, 'hit')}{rate}"
    yield f"Last {count(found.days, 'day')}: {asked}, {count(found.lookups, 'lookup')}."
    if found.misses:
        yield f"Misses: {counts(found.misses)}."
    yield f"At edits: {count(found.edit_deliveries, 'note')} delivered."
    if found.assessments:
        yield f"Assessed: {counts(found.assessments)}."
    if found.served_tokens or found.learning_tokens:
        learning = found.learning_tokens
        spent = f", and {learning:,} spent on learning" if learning else ""
        yield f"Cost: about {found.served_tokens:,} tokens served{spent}."
    if found.holdout:
        yield from _holdout(found.holdout)
    if found.repositories:
        yield "\n## By repository"
    for each in found.repositories:
        asked = f"{count(each.requests, 'request')}, {count(each.hits, 'hit')}"
        yield printable(f"{each.path}: {asked}, about {each.served_tokens:,} tokens served")
    lists = {"Most served": found.most_served, "Most wanted while stale": found.most_wanted}
    for heading, tallies in lists.items():
        if tallies:
            yield f"\n## {heading}"
        for tally in tallies:
            yield printable(f"{tally.times:>4}  {tally.id}  {tally.title or '(removed)'}")


def _holdout(effect: Effect) -> Iterator[str]:
    groups = (
        f"{count(effect.served_sessions, 'session')} with notes, {effect.withheld_sessions} without"
    )
    unmeasured = effect.unmeasured_sessions
    yield f"Holdout: {groups}" + f", {unmeasured} with no token counts" * bool(unmeasured) + "."
    if not effect.changes:
        yield f"An effect needs {FEWEST_SESSIONS} sessions in each group."
    for each in effect.changes:
        name = each.measure.replace("_", " ").capitalize()
        chance = " This could be chance." * (each.low <= 0 <= each.high)
        interval = f"95% interval {each.low:+.0%} to {each.high:+.0%}"
        yield f"{name} in a session with notes: {each.change:+.0%} ({interval}).{chance}"


def counts(times: Mapping[str, int]) -> str:
    return ", ".join(f"{number} {name.replace('_', ' ')}" for name, number in times.items())
