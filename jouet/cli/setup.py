from collections.abc import Sequence
from typing import Annotated, NoReturn

from typer import Argument, Option, echo

from jouet.caller import Caller
from jouet.cli import output
from jouet.errors import Precondition, Usage
from jouet.hook import install
from jouet.setup import git_hooks
from jouet.setup.hooks import plan_install, plan_uninstall
from jouet.setup.plan import Change
from jouet.text import printable, unicode


def setup(
    agents: Annotated[
        list[str] | None,
        Argument(metavar="[AGENT]...", help="claude, codex, gemini or cursor. Default: all found."),
    ] = None,
    project: Annotated[bool, Option("--project", help="For this repository only.")] = False,
    git: Annotated[bool, Option("--git", help="This repository's git hooks instead.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the changes and make none.")] = False,
    uninstall: Annotated[bool, Option("--uninstall", help="Take the hooks out.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Answer yes to every question.")] = False,
) -> None:
    """Install jouet's hooks in your agents, or in git."""
    caller = Caller.this_process()
    if git and (agents or project):
        raise Usage("--git takes no agent and no --project", hint="run setup once for each")
    if git and uninstall:
        plan = git_hooks.plan_uninstall(caller, everywhere=True)
    elif git:
        plan = git_hooks.plan_install(caller, install.git_command)
    elif uninstall:
        plan = plan_uninstall(caller, agents or [], project=project)
    else:
        plan = plan_install(caller, agents or [], install.command, project=project)
    output.warn(*plan.notes)
    if not output.as_json:
        echo("".join(f"{_line(change)}\n" for change in plan.changes), nl=False)
    if dry_run and plan.changes:
        _end(plan.changes, plan.notes, "Nothing was changed.", applied=False)
    agreed = _agree(plan.changes, yes=yes)
    plan.apply(agreed)
    if uninstall and not (dry_run or git):
        install.stop_workers(caller.env)
    installed = "Done." if git else "Done. Restart your agents, then run `jouet doctor`."
    done = "Removed." if uninstall else installed
    _end(agreed, plan.notes, done if agreed else "Nothing to change.", applied=bool(agreed))


def _agree(changes: Sequence[Change], *, yes: bool) -> list[Change]:
    plain = [change for change in changes if not change.question]
    agreed = []
    if not plain or output.confirm("Make these changes?", yes=yes):
        agreed = [
            one for one in changes if not one.question or output.confirm(one.question, yes=yes)
        ]
    if changes and not agreed:
        hint = "`--yes` makes these changes, and `--dry-run` lists them"
        raise Precondition("nothing was changed", hint=hint)
    output.warn(*(f"skipped: {_line(change)}" for change in changes if change not in agreed))
    return agreed


def _line(change: Change) -> str:
    return printable(f"{change.agent}: {change.action} {unicode(change.path)}: {change.summary}")


def _end(changes: Sequence[Change], notes: list[str], text: str, *, applied: bool) -> NoReturn:
    rows = [
        {
            "agent": one.agent,
            "path": unicode(one.path),
            "action": one.action,
            "summary": one.summary,
        }
        for one in changes
    ]
    output.show({"changes": rows, "notes": notes, "applied": applied}, text)
