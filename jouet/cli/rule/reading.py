import json
from dataclasses import asdict
from typing import Annotated, Any

from typer import Argument

from jouet.cli import here
from jouet.cli.output import Table, show, warn
from jouet.rules import catalog
from jouet.rules.rule import Rule
from jouet.text import printable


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
    summary, rule = catalog.find(here.caller(), name)
    show(details(summary, rule), describe(summary, rule))


def log(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="Only this rule's changes.")
    ] = None,
) -> None:
    """List each change to your rules, newest first, with who made it and why."""
    from jouet.rules import history

    found = history.log(here.caller(), name)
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


def describe(summary: catalog.Summary, rule: Rule) -> str:
    """All that a rule holds, with nothing in it that a terminal would act on."""
    fields = catalog.definition(rule)
    script, examples, matches = (fields.pop(key) for key in ("script", "examples", "match"))
    pairs = [("status", summary.note), ("why", rule.why), *fields.items()]
    pairs += (("match", match) for match in matches)
    pairs += ((kind, example) for kind, entries in examples.items() for example in entries)
    lines = [f"# {rule.name} ({rule.source}, {summary.mode or rule.mode})"]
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
