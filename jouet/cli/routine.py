"""Implement `jouet routine`."""

from typing import Annotated

from typer import Argument, Option, echo

from jouet.base.errors import Precondition
from jouet.base.text import count, printable
from jouet.cli import here, output
from jouet.cli.output import Table, show, warn
from jouet.routines import library
from jouet.routines.library import Routine

SUMMARY = ("name", "source", "status", "description", "note", "path")

app = output.group()
app.info.help = "List, write and trust Lua routines. `jouet run` runs one."


def fields(routine: Routine, *more: str) -> dict[str, object]:
    return {field: getattr(routine, field) for field in (*SUMMARY, *more)}


@app.command("list")
def list_() -> None:
    """List your routines and this repository's."""
    routines = library.everything(here.caller())
    rows = [(r.name, r.source, r.status, r.note or r.description) for r in routines]
    table = Table(SUMMARY[:4], rows, "No routines; `jouet routine new NAME` starts one.")
    show({"routines": [fields(routine) for routine in routines]}, table)


@app.command()
def new(
    name: Annotated[str, Argument(metavar="NAME", help="What `jouet run` will call it.")],
) -> None:
    """Start a routine of your own from a small working one."""
    routine, warnings = library.create(here.caller(), name)
    warn(*warnings)
    text = f"Created {routine.path}; edit it, then `jouet run {name}`."
    show({"routine": fields(routine)}, printable(text))


@app.command()
def trust(
    yes: Annotated[bool, Option("--yes", "-y", help="Trust them without asking.")] = False,
) -> None:
    """Show this repository's new or changed routines, and let them run once you agree."""
    caller = here.checkout().caller
    theirs = [routine for routine in library.everything(caller) if routine.source == "repository"]
    warn(*(f"{each.path} is {each.status}: {each.note}" for each in theirs if each.note))
    waiting = [routine for routine in theirs if routine.status == "untrusted"]
    if not waiting:
        show({"trusted": []}, "No routine here is waiting for trust.")
    for routine in () if output.as_json else waiting:
        lines = (f"    {line}" for line in routine.text.expandtabs().rstrip("\n").split("\n"))
        echo("\n".join(map(printable, (str(routine.path), *lines))) + "\n")
    routines = count(len(waiting), "routine")
    if not output.confirm(f"Let {routines} run commands as you?", yes=yes):
        refusal = Precondition("nothing was trusted", hint="add --yes once you have read them")
        if not output.as_json:
            raise refusal
        error = {"code": refusal.code, "message": refusal.message, "hint": refusal.hint}
        shown = [fields(routine, "text") for routine in waiting]
        show({"error": error, "routines": shown}, exit_code=refusal.exit_code)
    library.agree(caller, waiting)
    show({"trusted": [routine.name for routine in waiting]}, f"Trusted {routines}.")


@app.command()
def untrust() -> None:
    """Stop this repository's routines from running."""
    withdrawn = library.untrust(here.caller())
    text = "This repository's routines no longer run." if withdrawn else "None was trusted here."
    show({"untrusted": withdrawn}, text)
