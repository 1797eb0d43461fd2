"""List the ideas and proven rules that are ready to share."""

from __future__ import annotations

from collections.abc import Iterator

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.settings import SHARE_CONTRIBUTE
from jouet.base.text import count
from jouet.rules import authoring, catalog, change_log, testing
from jouet.rules.rule import Rule
from jouet.wind import rule_statistics
from jouet.wind.rule_statistics import TrackRecord
from jouet.wind.share import fault_kinds, posted_ideas, suggestion
from jouet.wind.share.posted_ideas import Idea, fenced

DAY = 86400
MIN_DAYS = 7
MIN_FIRINGS = 10
MAX_OVERRIDDEN_SHARE = 0.1


def idea(caller: Caller, name: str) -> Idea:
    summary, rule = catalog.find(caller, name)
    if rule.source != "user":
        raise Precondition(f"{name} is a {rule.source} rule, and only yours can be shared")
    now = caller.clock()
    life = change_log.lives(caller).get(name, change_log.Life(now, now, demoted=False))
    record = rule_statistics.tally(rule_statistics.window(caller), {name: life.adopted})[name]
    days = max(int((now - life.changed) // DAY), 0) if summary.mode == "deny" else None
    if missing := [*_untested(caller, name), *_unproven(name, days, record)]:
        raise Precondition(f"{name} isn't ready to share: {'; '.join(missing)}")
    text = f"This rule has denied for {days} days. It {record}.\n\n{_written(rule)}"
    return Idea(f"rule-{name}", "Discussion", f"Rule: {name}", text, record.firings, rule.author)


def _untested(caller: Caller, name: str) -> Iterator[str]:
    tried = testing.run(caller, name, built_in=False, on_ledger=True)[0]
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


def ideas(caller: Caller) -> list[Idea]:
    """The most pressing first."""
    shared = {key for key, post in posted_ideas.read(caller).items() if post.url}
    found = [idea for idea in fault_kinds.find(caller) if idea.key not in shared]
    if caller.settings[SHARE_CONTRIBUTE]:
        suggestion.prepare(caller, found)
    return found


def choose(caller: Caller, key: str | None, *, to_post: bool = False) -> Idea:
    if key:
        posted_ideas.refuse_shared(caller, key)
    found = [idea for idea in ideas(caller) if key in (None, idea.key)]
    hint = "`jouet share --list` shows the keys"
    if not found:
        raise NotFound(f"no idea {key} is ready" if key else "no idea is ready", hint=hint)
    if to_post and len(found) > 1:
        # The most pressing one may have changed since its draft was approved.
        raise Usage("several ideas are ready, so --yes needs the KEY of one", hint=hint)
    return found[0]
