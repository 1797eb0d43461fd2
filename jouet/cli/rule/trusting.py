from typing import Annotated

from typer import Option, echo

from jouet.cli import here, output
from jouet.cli.output import show, warn
from jouet.cli.rule.reading import describe, details
from jouet.errors import Precondition
from jouet.rules import catalog, library
from jouet.rules import trust as agreements
from jouet.text import count, printable, some


def trust(
    yes: Annotated[bool, Option("--yes", "-y", help="Trust them without asking.")] = False,
) -> None:
    """Show how this repository's rules have changed, and accept that once you agree."""
    caller = here.caller()
    found = library.load(caller)
    theirs = [e for e in catalog.of_library(caller, found) if e.summary.source == "repository"]
    warn(*(f"{s.path}:{s.line}: {s.note}" for s, rule in theirs if rule is None))
    waiting = [(s, rule) for s, rule in theirs if rule and s.status == "untrusted"]
    dropped = agreements.removed(found)
    removed = [rule.name for rule in dropped]
    shown = [details(*pair) for pair in waiting]
    rules = count(len(waiting), "rule")
    parts = [describe(*pair) for pair in waiting]
    parts += (printable(f"# {r.name} is no longer in {r.path}, and would stop") for r in dropped)
    changes = [f"let {rules} run"] * bool(waiting)
    changes += [f"stop {count(len(dropped), 'removed rule')}"] * bool(dropped)
    question = f"{' and '.join(changes).capitalize()} in this repository?"
    if parts and not output.as_json:
        echo("\n\n".join(parts) + "\n")
    if parts and not output.confirm(question, yes=yes):
        refusal = Precondition("nothing was trusted", hint="add --yes once you have read them")
        if not output.as_json:
            raise refusal
        error = {"code": refusal.code, "message": refusal.message, "hint": refusal.hint}
        show({"error": error, "rules": shown, "removed": removed}, exit_code=refusal.exit_code)
    trusted = agreements.trust(caller, [rule for _, rule in waiting], dropped)
    done = [f"Trusted {rules}."] * bool(trusted) + [f"Stopped {some(removed)}."] * bool(removed)
    text = " ".join(done) or "No rule here is waiting for trust."
    show({"trusted": [rule.name for rule in trusted], "removed": removed}, text)


def untrust() -> None:
    """Stop this repository's rules from running."""
    withdrawn = agreements.untrust(here.caller())
    text = "This repository's rules no longer run." if withdrawn else "None was trusted here."
    show({"untrusted": withdrawn}, text)
