"""Implement `jouet setup`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Argument, Option, echo

from jouet.agents import names
from jouet.base import socket_servers
from jouet.base.caller import Caller
from jouet.base.errors import Failed, Precondition, Usage
from jouet.base.settings import LEARN, WORK_DAILY_TOKENS, WORK_RUNNER
from jouet.base.text import printable, unicode
from jouet.cli import output
from jouet.edits import own_settings
from jouet.setup import by_hand, git_hooks
from jouet.setup.hooks import plan_install, plan_uninstall
from jouet.setup.plan import Change
from jouet.setup.proxy import switching

if TYPE_CHECKING:
    from jouet.sessions.catalog import Listed
    from jouet.wind.importing import Imported

INSTALLED = """\
Done. Restart your agents, and `jouet` will say whether the hooks have fired.
Meanwhile, `jouet recall WORDS` searches past sessions, and `jouet audit` shows their waste."""
REMOVED = """\
Removed. Your rules, your ledger and each repository's state are kept.
`jouet state purge` erases a repository's state."""


def setup(
    agents: Annotated[
        list[str] | None,
        Argument(metavar="[AGENT]...", help=f"{', '.join(names())}. Default: all found."),
    ] = None,
    project: Annotated[bool, Option("--project", help="For this repository only.")] = False,
    git: Annotated[bool, Option("--git", help="This repository's git hooks instead.")] = False,
    no_mcp: Annotated[bool, Option("--no-mcp", help="Leave the MCP server alone.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the changes and make none.")] = False,
    uninstall: Annotated[bool, Option("--uninstall", help="Take them out again.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Answer yes, except to the runner.")] = False,
    runner: Annotated[
        bool | None,
        Option("--runner/--no-runner", help="Whether jouet may spend your agent's tokens."),
    ] = None,
) -> None:
    """Install jouet's hooks and MCP server in your agents, or its hooks in git."""
    caller = Caller.this_process().serve()
    if git and (agents or project):
        raise Usage("--git takes no agent and no --project", hint="run setup once for each")
    if runner and uninstall:
        raise Usage("--uninstall takes no --runner")
    if git and uninstall:
        plan = git_hooks.plan_uninstall(caller, everywhere=True)
    elif git:
        plan = git_hooks.plan_install(caller)
    elif uninstall:
        plan = plan_uninstall(caller, agents or [], project=project, mcp=not no_mcp)
    else:
        plan = plan_install(caller, agents or [], project=project, mcp=not no_mcp)
    output.warn(*plan.notes)
    if not output.as_json:
        echo("".join(f"{_line(change)}\n" for change in plan.changes), nl=False)
    manual = by_hand.describe(plan.by_hand)
    if dry_run and runner is not None:
        output.warn(
            f"would set work.runner in {unicode(caller.places.config / own_settings.LOCAL)}"
        )
    if dry_run and (plan.changes or runner is not None):
        _end(plan.changes, plan.notes, "Nothing was changed.", manual, applied=False)
    agreed = _agree(plan.changes, yes=yes)
    plan.apply(agreed)
    output.warn(*plan.failures)
    if uninstall and not (dry_run or git):
        socket_servers.stop_all(caller.env)
        _mention_git_hooks(caller)
    if plan.stops_proxy and not dry_run and switching.turn_off(caller, for_good=True)[1]:
        output.warn("the proxy has stopped, so restart the sessions that are open")
    done = ("Removed." if git else REMOVED) if uninstall else "Done." if git else INSTALLED
    past = None if git or uninstall or dry_run else _offer_import(caller, project=project, yes=yes)
    if not (git or uninstall or dry_run):
        _mention_note_import(caller)
    if runner is None and not (git or uninstall or dry_run):
        runner = _ask_about_runner(caller, yes=yes)
    answered = runner is not None and not dry_run
    if answered:
        path = own_settings.put(caller, WORK_RUNNER, bool(runner))
        back = "`jouet setup --no-runner` turns it off" if runner else "`--runner` turns it on"
        output.warn(f"the runner is {'on' if runner else 'off'}: {unicode(path)}; {back}")
    text = done if agreed or past else "Done." if answered else "Nothing to change."
    if manual:
        text = "Not finished: make the changes above yourself, then run this again to check them."
    notes = [*plan.notes, *plan.failures]
    _end(agreed, notes, text, manual, applied=bool(agreed) or answered, imported=past)


def _ask_about_runner(caller: Caller, *, yes: bool) -> bool | None:
    """Only a person can agree to spend tokens. With nobody to ask, the question stays open."""
    question = _runner_question(caller)
    if question and (yes or output.as_json or not sys.stdin.isatty()):
        output.warn("`jouet setup --runner` lets your agent write code notes in the background")
        return None
    return output.confirm(question, yes=False) if question else None


def _mention_git_hooks(caller: Caller) -> None:
    status, _ = git_hooks.examine(caller)
    if status and status.installed:
        output.warn("the git hooks here stay; `jouet setup --git --uninstall` removes them")


def _mention_note_import(caller: Caller) -> None:
    from jouet import agents, notes

    if not (worktree := caller.worktree) or notes.mark(worktree):
        return
    names = sorted({agent.instructions for agent in agents.every()})
    if present := [name for name in names if (worktree.root / name).is_file()]:
        output.warn(f"`jouet notes import` checks what {present[0]} says against the code")


def _offer_import(caller: Caller, *, project: bool, yes: bool) -> Imported | None:
    """The hooks are in by now, so an import that fails doesn't fail the setup."""
    from jouet.sessions.catalog import Headcount
    from jouet.wind import importing

    root = caller.worktree.root if project and caller.worktree else None
    try:
        transcripts = importing.worth_offering(caller, root)
        if not transcripts:
            return None
        found = Headcount.of([one.header for one in transcripts])
        question = f"Add the commands of {found} to the ledger, leaving out their values?"
        if not output.confirm(question, yes=yes):
            output.warn(f"`jouet wind import` adds the commands of {found} to the ledger")
            return None
        done = importing.run(caller, transcripts, output.progress)
    except (Failed, OSError) as error:
        output.warn(f"past sessions were not imported: {error}")
        return None
    output.warn(*done.problems)
    if not output.as_json:
        echo(f"Imported the commands of {found} into the ledger.")
        with suppress(Failed, OSError):  # `jouet report` says what is wrong.
            _show_first_look(caller, transcripts, root)
    return done


def _show_first_look(caller: Caller, transcripts: Sequence[Listed], root: Path | None) -> None:
    from jouet.context import report
    from jouet.setup import first_look
    from jouet.wind.redacted_quotes import Privacy

    privacy, look = Privacy(caller.places.home, None), first_look.take(caller, transcripts)
    found = first_look.lines(look, privacy.redacted)
    weeks = first_look.weeks_covering(transcripts, caller.clock())
    weeks = min(max(weeks, report.WEEKS), report.MAX_WEEKS)
    costs = report.view(report.current(caller, project=root, weeks=weeks, progress=output.progress))
    echo("\n".join(["", *found, costs.spent or "Their transcripts record no cost.", ""]))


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


def _end(
    changes: Sequence[Change],
    notes: list[str],
    text: str,
    manual: list[by_hand.ByHand],
    *,
    applied: bool,
    imported: Imported | None = None,
) -> NoReturn:
    rows = [
        {
            "agent": one.agent,
            "path": unicode(one.path),
            "action": one.action,
            "summary": one.summary,
        }
        for one in changes
    ]
    data = {"changes": rows, "notes": notes, "applied": applied, "imported": imported}
    exit_code = Precondition.exit_code if manual else 0
    output.show(data | {"by_hand": manual}, *map(str, manual), text, exit_code=exit_code)


def _runner_question(caller: Caller) -> str | None:
    """None once there is an answer, and while learning is off."""
    settings = caller.settings
    if WORK_RUNNER.key in settings.chosen or settings.errors or not settings[LEARN]:
        return None
    return (
        "May jouet call your agent in the background to write and check code notes? That sends "
        "redacted digests of sessions and code to its provider, and spends about "
        f"{settings[WORK_DAILY_TOKENS]:,} tokens a day at most."
    )
