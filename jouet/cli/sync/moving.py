"""The commands that talk to remotes."""

import sys
from collections.abc import Iterator, Sequence
from typing import Annotated, NoReturn

from msgspec.structs import asdict
from typer import Argument, Context, Option

from jouet.checkout import Checkout
from jouet.cli import here, output
from jouet.cli.sync.enabling import describe
from jouet.errors import Precondition, Remote, Usage
from jouet.settings import SYNC_BACKGROUND
from jouet.sync import background, opted_in_dir, personal, run
from jouet.sync.outcome import Outcome
from jouet.text import ago, count, printable, some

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
    outcome = Outcome(rules=personal.join(caller, url, prompts=_may_prompt()))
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
        lines = ["Everything is in sync."]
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
