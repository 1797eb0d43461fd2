"""Implement `jouet sync`."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, NoReturn

from msgspec.structs import asdict
from typer import Argument, Context, Option

from jouet.base.errors import Precondition, Remote, Usage
from jouet.base.settings import SYNC_BACKGROUND
from jouet.base.text import ago, count, printable, some
from jouet.cli import here, output
from jouet.cli.output import show
from jouet.store.checkout import Checkout
from jouet.sync import background, opt_in, opted_in_dir, personal_repository, run
from jouet.sync.run import Outcome

if TYPE_CHECKING:
    from jouet.sync.enabling import Route

RemoteName = Annotated[
    str | None, Option(metavar="NAME", help="Share code notes on this remote of the repository.")
]
With = Annotated[
    list[str] | None,
    Option("--with", metavar="COLLECTION...", help="Also share handoffs, receipts or wind there."),
]
# An option can't take a varying number of words, so those after the first arrive as arguments.
Further = Annotated[list[str] | None, Argument(hidden=True, metavar="COLLECTION")]
Id = Annotated[
    str | None, Option("--id", metavar="ID", help="Its name in the personal repository.")
]
Recall = Annotated[
    bool, Option("--recall", help="Send what its sessions said to your personal repository.")
]


def enable(
    remote: RemoteName = None,
    more: With = None,
    id: Id = None,
    recall: Recall = False,
    rest: Further = None,
) -> None:
    """Let this repository's state travel, to your personal repository unless --remote is given."""
    from jouet.sync import enabling

    if rest and not more:
        raise Usage(f"unexpected argument {rest[0]}", hint="see `jouet sync enable --help`")
    if remote is None and more:
        raise Usage("--with needs --remote", hint="the personal repository gets every collection")
    if remote is not None and id is not None:
        raise Usage("--id is for the personal repository, so it doesn't go with --remote")
    if recall and (remote is not None or id is not None):
        hint = "what sessions said goes only to the personal repository"
        raise Usage("--recall goes with no other option", hint=hint)
    checkout = here.checkout()
    if recall:
        enabling.recall_to_personal(checkout)
    elif remote is None:
        enabling.to_personal(checkout, id)
    else:
        enabling.to_remote(checkout, remote, [*(more or ()), *(rest or ())])
    routes = enabling.routes(checkout)
    staying = opt_in.read(checkout.repository.common_dir).stays_here
    lines = [*map(describe, routes), *(f"Stays on this machine: {what}" for what in staying)]
    show({"routes": routes}, *lines, "Run `jouet sync` to send it.")


def disable() -> None:
    """Stop this repository's state from travelling."""
    was_on = opt_in.remove(here.checkout().repository.common_dir)
    said = "This repository's state no longer syncs. What was sent stays on the remotes."
    show({"disabled": was_on}, said if was_on else "Sync was not enabled in this repository.")


def describe(route: Route) -> str:
    what = ", ".join(route.collections) or "handoffs, notes and all other state"
    if not route.collections or "handoffs" in route.collections:
        what += ", with the unpushed work that a handoff saves,"
    where = f"{route.url or 'nowhere yet'} ({route.remote}), under {route.namespace}/"
    return printable(f"This repository's {what} go to {where}.")


DryRun = Annotated[bool, Option("--dry-run", help="Say what would move, and change nothing.")]
STAYS_HERE = "A repository's state stays here until you run `jouet sync enable` in it."


def sync(context: Context, dry_run: DryRun = False) -> None:
    """Carry rules, and the state of a repository that has opted in, through git remotes."""
    if context.invoked_subcommand is None:
        _show(run.sync(here.caller(), prompts=_may_prompt(), dry_run=dry_run))
    if dry_run:
        raise Usage(f"--dry-run doesn't go with `{context.invoked_subcommand}`")


def init(
    url: Annotated[str, Argument(metavar="URL", help="A private git repository.")],
    yes: Annotated[bool, Option("--yes", "-y", help="Even if it is this project's own.")] = False,
) -> None:
    """Join your personal repository, and merge its rules with those here."""
    from jouet.sync import enabling

    caller = here.caller()
    if enabling.is_the_project(caller, url):
        risk = "that is this project's own remote, and your rules would go onto its default branch"
        if not output.confirm(f"{risk.capitalize()}. Go on?", yes=yes):
            hint = "`jouet sync enable --remote NAME` shares a project's state; `--yes` goes ahead"
            raise Precondition(risk, hint=hint)
    outcome = Outcome(rules=personal_repository.join(caller, url, prompts=_may_prompt()))
    joined = enabling.personal_url(caller)
    _show(outcome, [f"Rules and settings now sync with {joined}.", STAYS_HERE], url=joined)


def status() -> None:
    """Show what is set up, and what a sync would move."""
    from jouet.sync import enabling

    caller = here.caller()
    outcome = run.sync(caller, prompts=_may_prompt(), dry_run=True)
    url = enabling.personal_url(caller)
    routes = enabling.routes(Checkout.of(caller)) if opted_in_dir(caller) else []
    is_on, failure = caller.settings[SYNC_BACKGROUND], background.last_failure(caller)
    lines = [
        f"Rules and settings sync with {url}." if url else "Rules and settings stay here.",
        *(map(describe, routes) if routes else [STAYS_HERE]),
        f"Background sync is {'on' if is_on else 'off'}.",
    ]
    if failure:
        lines.append(f"It failed {ago(caller.clock() - failure.at)}: {failure.message}")
    last = failure and failure._asdict()
    _show(outcome, lines, url=url, routes=routes, background=is_on, background_failure=last)


def _may_prompt() -> bool:
    return not output.as_json and all(s and s.isatty() for s in (sys.stdin, sys.stderr))


def _show(outcome: Outcome, first: Sequence[str] = (), **fields: object) -> NoReturn:
    lines = [*_movements(outcome), *outcome.left_behind]
    if not (lines or outcome.failures):
        lines = ["Everything else is in sync." if outcome.stays_here else "Everything is in sync."]
    lines[:0] = (f"Stays on this machine: {what}" for what in outcome.stays_here)
    if not output.as_json:
        warnings = outcome.rules.warnings if outcome.rules else ()
        output.warn(*warnings, *(failure.message for failure in outcome.failures))
    unreachable = any(failure.unreachable for failure in outcome.failures)
    code = Remote.exit_code if unreachable else 1 if outcome.problems else 0
    output.show(fields | asdict(outcome), *map(printable, [*first, *lines]), exit_code=code)


def _movements(outcome: Outcome) -> Iterator[str]:
    def sentence(subject: str, pulled: object, pushed: object) -> Iterator[str]:
        verbs = ("pull", "push") if outcome.dry_run else ("pulled", "pushed")
        moved = zip(verbs, (pulled, pushed), strict=True)
        if done := " and ".join(f"{verb} {what}" for verb, what in moved if what):
            yield f"{subject}: {'would ' if outcome.dry_run else ''}{done}"

    if rules := outcome.rules:
        pulled, pushed = (
            [f"the removal of {path}" if path in rules.removed else path for path in paths]
            for paths in (rules.pulled, rules.pushed)
        )
        yield from sentence("Rules and settings", some(pulled), some(pushed))
    for state in outcome.state:
        for one in state.moved:
            changes = (number and count(number, "change") for number in (one.pulled, one.pushed))
            yield from sentence(f"With {state.remote} ({one.name})", *changes)


def resolve(
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="A file in conflict. Without it, list them.")
    ] = None,
    ours: Annotated[bool, Option("--ours", help="Keep this machine's version.")] = False,
    theirs: Annotated[bool, Option("--theirs", help="Take the remote's version.")] = False,
    edited: Annotated[bool, Option("--edited", help="Use the file or draft you edited.")] = False,
) -> None:
    """List the files that are in conflict, or settle one."""
    from jouet.sync import conflicts

    if ours + theirs + edited > 1:
        raise Usage("give only one of --ours, --theirs and --edited")
    if ours or theirs or edited:
        choice: conflicts.Choice = "ours" if ours else "theirs" if theirs else "edited"
        path = conflicts.resolve(here.caller(), file, choice)
        show({"path": path, "choice": choice}, f"Settled {path}. `jouet sync` shares it.")
    found = conflicts.describe(here.caller(), file)
    parts = [f"# {each.path}: {each.why}\n{each.diff}\nDraft: {each.draft}\n" for each in found]
    advice = "Settle each with `jouet sync resolve FILE` and --ours, --theirs or --edited."
    show({"conflicts": found}, *parts, advice if found else "No file is in conflict.")


app = output.group()
app.callback(invoke_without_command=True)(sync)
app.command("init")(init)
app.command("status")(status)
app.command("enable")(enable)
app.command("disable")(disable)
app.command("resolve")(resolve)
