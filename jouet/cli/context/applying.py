"""Implement `jouet context apply`, `revert` and `dismiss`.

Each shows what it would do, and needs a yes.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Annotated, Literal, NoReturn

from typer import Argument, Context, Option, echo, style

from jouet.base.errors import Precondition, Usage
from jouet.base.text import printable, unicode
from jouet.cli import here, output

if TYPE_CHECKING:
    from jouet.base.caller import Caller
    from jouet.context.actions import Preview
    from jouet.context.decisions import Decision
    from jouet.context.rows import Action, Row

VIA = "command"
COLOURS = {"+": "green", "-": "red", "@": "cyan"}

Rows = Annotated[list[str], Argument(metavar="ROW...", help="A row's key, or its name.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the change and make none.")]


def apply(
    invoked: Context,
    names: Rows,
    remove: Annotated[bool, Option("--remove", help="Take these sections out.")] = False,
    shorten: Annotated[bool, Option("--shorten", help="Have a model shorten them.")] = False,
    compress: Annotated[
        Literal["light", "medium", "strong"] | None,
        Option(help="Compress these kinds of tool output."),
    ] = None,
    pr: Annotated[bool, Option("--pr", help="Open a pull request, and change no file.")] = False,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Switch off skills, servers, plugins or tools, cut instructions, or compress outputs."""
    from jouet.context import actions

    if remove and shorten:
        raise Usage("--remove and --shorten exclude each other")
    if compress and (remove or shorten or pr):
        raise Usage("--compress takes no --remove, --shorten or --pr")
    caller = here.caller()
    rows = _find(invoked, caller, names)
    action: Action = "remove" if remove else "shorten" if shorten else compress or "off"
    actions.check(rows, action)
    if shorten:
        _await_shorter_texts(caller, rows, dry_run=dry_run)
    preview = actions.preview(caller, rows, action)
    if pr:
        _propose(caller, preview, yes=yes, dry_run=dry_run)
    _agree(preview, "Make this change?", yes=yes, dry_run=dry_run)
    decision = actions.apply(caller, preview, via=VIA)
    undo = f"`jouet context revert {decision.number}` undoes it"
    _end(preview, f"Done, from the next session on. {undo}.", decision)


def revert(
    number: Annotated[int, Argument(metavar="N", help="From `jouet context --history`.")],
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Undo a decision, or close its pull request."""
    from jouet.context import actions, decisions

    caller = here.caller()
    decision = decisions.get(caller, number)
    if decision.state == "pending":
        _withdraw(caller, decision, yes=yes, dry_run=dry_run)
    preview, what = actions.revert_preview(caller, number), printable(decision.what)
    _agree(preview, f"Revert decision {number}, to {what}?", yes=yes, dry_run=dry_run)
    _end(preview, f"Reverted decision {number}.", actions.apply(caller, preview, via=VIA))


def dismiss(invoked: Context, names: Rows, yes: Yes = False, dry_run: DryRun = False) -> None:
    """Keep rows from being suggested for a month."""
    from jouet.context import actions

    caller = here.caller()
    rows = _find(invoked, caller, names)
    nothing = actions.Preview([], rows=rows)
    if not output.as_json:
        echo("\n".join(printable(f"dismiss {row.kind} {row.name}") for row in rows))
    _agree(nothing, "Stop suggesting these for a month?", yes=yes, dry_run=dry_run)
    decision = actions.dismiss(caller, rows, VIA)
    undo = f"`jouet context revert {decision.number}` undoes it"
    _end(nothing, f"Dismissed for a month. {undo}.", decision)


def _find(invoked: Context, caller: Caller, names: list[str]) -> list[Row]:
    """Among the rows that `jouet context` shows with the options before the subcommand."""
    from jouet.context import rows

    given = invoked.parent.params if invoked.parent else {}
    everywhere, days = bool(given.get("everywhere")), given.get("days")
    return [rows.find(caller, name, everywhere=everywhere, days=days) for name in names]


def _await_shorter_texts(caller: Caller, rows: list[Row], *, dry_run: bool) -> None:
    """Return once every text is there. Otherwise the command ends with the work queued."""
    from jouet.cli import queued_work
    from jouet.context import shortening

    if not (unready := [row for row in rows if not shortening.ready(caller, row)]):
        return
    if dry_run:
        names = [printable(f"would ask a model to shorten {row.name}") for row in unready]
        output.show({"rows": [row.key for row in unready]}, *names, "Nothing was changed.")
    items = [shortening.queue(caller, row) for row in unready]
    outcomes = queued_work.run(caller, items)
    if all(shortening.ready(caller, row) for row in unready):
        return
    again = f"jouet context apply {' '.join(row.key for row in rows)} --shorten"
    lines = [f"No file is changed yet. Once a model has answered, `{again}` shows the diff."]
    queued_work.finish(caller, items, lines=lines, outcomes=outcomes)


def _propose(caller: Caller, preview: Preview, *, yes: bool, dry_run: bool) -> NoReturn:
    from jouet.context import propose_cut

    preview = propose_cut.preview_on_base(caller, preview)
    question = "Push this on a new branch, and open a pull request?"
    _agree(preview, question, yes=yes, dry_run=dry_run)
    decision = propose_cut.open(caller, preview, via=VIA)
    _end(preview, f"Opened {decision.pull_request}", decision)


def _withdraw(caller: Caller, decision: Decision, *, yes: bool, dry_run: bool) -> NoReturn:
    from jouet.context import actions, propose_cut

    where = decision.pull_request or decision.branch
    nothing = actions.Preview([], [f"this closes {where}, and changes no file"])
    _agree(nothing, "Close it?", yes=yes, dry_run=dry_run)
    _end(nothing, f"Closed {where}", propose_cut.close(caller, decision.number))


def _agree(preview: Preview, question: str, *, yes: bool, dry_run: bool) -> None:
    if preview.edits and not output.as_json:
        plain = os.environ.get("NO_COLOR")
        for line in preview.diff.split("\n"):
            echo(line if plain else style(line, fg=COLOURS.get(line[:1])))
    output.warn(*preview.warnings)
    if dry_run:
        _end(preview, "Nothing was changed.")
    if not output.confirm(question, yes=yes):
        hint = "`--yes` makes this change, and `--dry-run` shows it"
        raise Precondition("nothing was changed", hint=hint)


def _end(preview: Preview, text: str, decision: Decision | None = None) -> NoReturn:
    data = {
        "rows": [row.key for row in preview.rows],
        "files": [unicode(edit.path) for edit in preview.edits],
        "diff": preview.diff,
        "warnings": preview.warnings,
        "applied": decision is not None,
        "decision": decision,
    }
    output.show(data, text)
