from typing import Annotated

from typer import Option, echo

from jouet.cli import here, output
from jouet.cli.output import show, warn
from jouet.cli.rule.reading import describe, details
from jouet.errors import Precondition
from jouet.rules import catalog
from jouet.rules import trust as agreements
from jouet.text import count


def trust(
    yes: Annotated[bool, Option("--yes", "-y", help="Trust them without asking.")] = False,
) -> None:
    """Show this repository's new or changed rules, and let them run once you agree."""
    caller = here.caller()
    listed = [each for each in catalog.everything(caller) if each.summary.source == "repository"]
    warn(*(f"{s.path}:{s.line}: {s.note}" for s, rule in listed if rule is None))
    waiting = [(s, rule) for s, rule in listed if rule and s.status == "untrusted"]
    shown = [details(*pair) for pair in waiting]
    rules = count(len(waiting), "rule")
    if waiting and not output.as_json:
        echo("\n\n".join(describe(*pair) for pair in waiting) + "\n")
    if waiting and not output.confirm(f"Let {rules} run in this repository?", yes=yes):
        refusal = Precondition("nothing was trusted", hint="add --yes once you have read them")
        if not output.as_json:
            raise refusal
        error = {"code": refusal.code, "message": refusal.message, "hint": refusal.hint}
        show({"error": error, "rules": shown}, exit_code=refusal.exit_code)
    trusted = agreements.trust(caller, [rule for _, rule in waiting])
    text = f"Trusted {rules}." if trusted else "No rule here is waiting for trust."
    show({"trusted": [rule.name for rule in trusted]}, text)


def untrust() -> None:
    """Stop this repository's rules from running."""
    withdrawn = agreements.untrust(here.caller())
    text = "This repository's rules no longer run." if withdrawn else "None was trusted here."
    show({"untrusted": withdrawn}, text)
