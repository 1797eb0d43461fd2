"""A rule of the user's as an idea, once it has proven itself here."""

from __future__ import annotations

from collections.abc import Iterator

from jouet.caller import Caller
from jouet.errors import Precondition
from jouet.rules import authoring, catalog, history, trial
from jouet.rules.rule import Rule
from jouet.share.idea import Idea, fenced
from jouet.text import count
from jouet.wind import track_record
from jouet.wind.track_record import TrackRecord

DAY = 86400
MIN_DAYS = 7
MIN_FIRINGS = 10
MAX_OVERRIDDEN_SHARE = 0.1


def idea(caller: Caller, name: str) -> Idea:
    summary, rule = catalog.find(caller, name)
    if rule.source != "user":
        raise Precondition(f"{name} is a {rule.source} rule, and only yours can be shared")
    now = caller.clock()
    life = history.lives(caller).get(name, history.Life(now, now, demoted=False))
    record = track_record.tally(track_record.window(caller), {name: life.adopted})[name]
    days = max(int((now - life.changed) // DAY), 0) if summary.mode == "deny" else None
    if missing := [*_untested(caller, name), *_unproven(name, days, record)]:
        raise Precondition(f"{name} isn't ready to share: {'; '.join(missing)}")
    text = f"This rule has denied for {days} days. It {record}.\n\n{_written(rule)}"
    return Idea(f"rule-{name}", "Discussion", f"Rule: {name}", text, record.firings, rule.author)


def _untested(caller: Caller, name: str) -> Iterator[str]:
    tried = trial.run(caller, name, built_in=False, on_ledger=True)[0]
    yield from tried.failures
    if tried.note:
        yield tried.note


def _unproven(name: str, days: int | None, record: TrackRecord) -> Iterator[str]:
    if days is None:
        yield f"it must deny for {MIN_DAYS} days, and doesn't yet (`jouet rule promote {name}`)"
    elif days < MIN_DAYS:
        yield f"it has denied, as it is now, for {days} of {MIN_DAYS} days"
    if record.firings < MIN_FIRINGS:
        yield f"it has fired {record.firings} of {MIN_FIRINGS} times"
    if record.overrides > MAX_OVERRIDDEN_SHARE * record.firings:
        share = f"{record.overrides} of {count(record.firings, 'firing')}"
        yield f"it was overridden in {share}, more than {MAX_OVERRIDDEN_SHARE:.0%}"


def _written(rule: Rule) -> str:
    """Built from what was loaded, so the file's comments and its other rules stay here."""
    fields = {"name": rule.name, "why": rule.why} | catalog.definition(rule)
    fields |= {"created": None, "script": rule.script and f"{rule.name}.lua"}
    table = fenced(authoring.draft(fields), "toml")
    return f"{table}\n\n{fenced(rule.script, 'lua')}" if rule.script else table
