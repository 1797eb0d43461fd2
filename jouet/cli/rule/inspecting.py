"""Implement the subcommands of `jouet rule` that list, show and test rules."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from jouet.base.caller import Caller
from jouet.base.errors import Usage
from jouet.base.text import count, printable, shorten
from jouet.cli import here
from jouet.cli.output import Table, progress, show, warn
from jouet.cli.session_options import Project, Since
from jouet.rules import catalog
from jouet.rules.rule import Rule

if TYPE_CHECKING:
    from jouet.base.caller import Caller
    from jouet.rules.replay import Hindsight, Past, Seen
    from jouet.rules.testing import Trial


def list_() -> None:
    """List every rule, with its source and the mode in force."""
    rules = [listed.summary for listed in catalog.everything(here.caller())]
    rows = [
        (rule.name or "?", rule.source, rule.mode or rule.status, _gist(rule)) for rule in rules
    ]
    show({"rules": rules}, Table(("rule", "source", "mode", "about"), rows))


def show_(
    name: Annotated[str, Argument(metavar="NAME", help="As `jouet rule list` shows it.")],
) -> None:
    """Show one rule: what it matches, what it says, and its examples."""
    caller = here.caller()
    summary, rule = catalog.find(caller, name)
    show(details(summary, rule), describe(caller, summary, rule))


def log(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="Only this rule's changes.")
    ] = None,
) -> None:
    """List each change to your rules, newest first, with who made it and why."""
    from jouet.rules import change_log

    found = change_log.log(here.caller(), name)
    warn(*found.warnings)
    rows = [
        (
            f"{change.at.astimezone():%Y-%m-%d %H:%M}",
            change.rule,
            change.action + " by hand" * change.by_hand,
            change.who,
            " ".join(change.why.split()),
            change.machine,
        )
        for change in found.changes
    ]
    columns = ("when", "rule", "change", "who", "why", "machine")
    show(found, Table(columns, rows, "No rule has changed yet."))


def details(summary: catalog.Summary, rule: Rule) -> dict[str, Any]:
    return asdict(summary) | {"written_mode": rule.mode} | catalog.definition(rule)


def describe(caller: Caller, summary: catalog.Summary, rule: Rule) -> str:
    """All that a rule holds, with nothing in it that a terminal would act on."""
    fields = catalog.definition(rule)
    script, examples, matches = (fields.pop(key) for key in ("script", "examples", "match"))
    pairs = [("status", summary.note), ("why", rule.why), *fields.items()]
    pairs += (("match", match) for match in matches)
    pairs += ((kind, example) for kind, entries in examples.items() for example in entries)
    chosen = catalog.override(caller, rule.name)
    mode = (chosen.mode or "off") if chosen else summary.mode or rule.mode
    lines = [f"# {rule.name} ({rule.source}, {mode})"]
    lines += [f"settings: it is {chosen}"] if chosen else []
    lines += [f"file: {rule.path}:{rule.line}"]
    lines += (f"{key}: {_plain(value)}" for key, value in pairs if value)
    if script:
        lines += ["script:", *(f"    {line}" for line in script.expandtabs(4).rstrip().split("\n"))]
    return "\n".join(map(printable, lines))


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _gist(rule: catalog.Summary) -> str:
    if rule.status == "broken":
        return f"{rule.path}:{rule.line}: {rule.note}"
    return rule.note or rule.why


SHAPES_SHOWN = 15
CALLS_SHOWN = 20
CALL_WIDTH = 160


def test(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Only this rule.")] = None,
    everything: Annotated[bool, Option("--all", help="The built-in rules too.")] = False,
    replay: Annotated[bool, Option("--replay", help="Also run it over the ledger.")] = False,
    transcripts: Annotated[
        bool, Option("--transcripts", help="Also run it over the real calls of past sessions.")
    ] = False,
    since: Since = None,
    project: Project = None,
) -> None:
    """Check rules against their examples. Exits 1 if one fails or doesn't load."""
    from jouet.rules import testing

    if name and everything:
        raise Usage("give NAME or --all, not both")
    if transcripts and not name:
        raise Usage("--transcripts needs the NAME of a rule")
    if (since is not None or project) and not transcripts:
        raise Usage("--since and --project choose among transcripts", hint="add --transcripts")
    caller = here.caller()
    past = _past(caller, since, project) if transcripts else None
    trials = testing.run(caller, name, built_in=everything, on_ledger=replay, past=past)
    warn(*(said for each in trials if each.transcripts for said in each.transcripts.problems))
    passed = all(each.passed for each in trials)
    text = "\n".join(printable(line) for each in trials for line in _lines(each))
    text = text or "You have no rules; --all tests the built-in ones."
    show({"passed": passed, "rules": trials}, text, exit_code=0 if passed else 1)


def _past(caller: Caller, since: str | None, project: Path | None) -> Past:
    from jouet.base.redact import require_rules
    from jouet.rules.replay import Past
    from jouet.wind.redacted_quotes import Privacy

    require_rules()
    privacy = Privacy(caller.places.home, None)
    return Past(caller, since, project, progress, privacy.redacted)


def _lines(trial: Trial) -> Iterator[str]:
    if trial.passed:
        note = f"; to deny, {trial.note}" if trial.note else ""
        yield f"ok    {trial.name}: {count(trial.examples, 'example')}{note}"
    else:
        yield f"FAIL  {trial.name or '?'} ({trial.path}:{trial.line})"
        yield from (f"  {failure}" for failure in trial.failures)
    if replay := trial.replay:
        yield f"  fires on {replay.fired} of {count(replay.calls, 'call')}"
        yield from _shapes(replay.fires)
        if replay.near_misses:
            yield "  near misses"
            yield from _shapes(replay.near_misses)
    if trial.transcripts:
        yield from _real_calls(trial.transcripts)


def _real_calls(past: Hindsight) -> Iterator[str]:
    among = f"{count(past.calls, 'call')} in {count(past.transcripts, 'transcript')}"
    yield f"  would have fired on {past.fired} of {among}"
    for hit in past.fires[:CALLS_SHOWN]:
        what = shorten(hit.command or " ".join([hit.tool, *hit.paths]), CALL_WIDTH)
        yield f"    {hit.session}:{hit.line}  {hit.verdict}  {what}"
    if past.fired > CALLS_SHOWN:
        yield f"    and {past.fired - CALLS_SHOWN} more, which --json lists"


def _shapes(shapes: list[Seen]) -> Iterator[str]:
    yield from (f"  {seen.calls:>6}  {seen.shape}" for seen in shapes[:SHAPES_SHOWN])
    if len(shapes) > SHAPES_SHOWN:
        yield f"          and {len(shapes) - SHAPES_SHOWN} more, which --json lists"
