"""`jouet notes mine`"""

from __future__ import annotations

from typing import Annotated

from typer import Option

from jouet.cli import here, queued
from jouet.cli.output import Table, confirm, show, warn
from jouet.errors import Precondition
from jouet.learning import mining
from jouet.settings import WORK_RUNNER
from jouet.text import count

AT_A_TIME = 20
MOST_AT_A_TIME = 200
SHORT_ID = 10


def mine(
    limit: Annotated[
        int, Option(min=1, max=MOST_AT_A_TIME, metavar="N", help="Take this many changes.")
    ] = AT_A_TIME,
    folders: Annotated[
        list[str] | None, Option("--dir", metavar="D", help="Only changes under this path.")
    ] = None,
    fixes: Annotated[bool, Option("--fixes", help="Only fixes.")] = False,
    git: Annotated[bool, Option("--git", help="Ask GitHub nothing.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List them, and queue nothing.")] = False,
    yes: Annotated[bool, Option("--yes", help="Let the runner spend without asking.")] = False,
    prompt: queued.PromptFlag = False,
) -> None:
    """Turn merged pull requests and commits into notes, fixes first."""
    checkout = here.checkout()
    planned, notices = mining.plan(checkout, limit, folders or (), only_fixes=fixes, only_git=git)
    warn(*notices)
    tokens = sum(one.estimated_tokens for one in planned)
    estimate = f"{count(len(planned), 'change')} to mine, about {tokens:,} tokens"
    data = {"changes": list(map(_fields, planned)), "notices": notices, "estimated_tokens": tokens}
    if dry_run or not (planned or prompt):
        table = Table(("change", "fix", "tokens", "title"), list(map(_row, planned)))
        show(data, table, f"{estimate}." if planned else "Nothing to mine.", keep="changes")
    # With the runner on, whatever is queued gets paid for sooner or later.
    needs_a_yes = checkout.caller.settings[WORK_RUNNER] and not yes
    if prompt:
        planned = planned[:1] if needs_a_yes else planned
    else:
        warn(estimate)
        if needs_a_yes and not confirm("Spend them?", yes=False):
            raise Precondition(f"{estimate}; nothing was queued", hint="--yes spends them")
    queued.finish(checkout.caller, mining.queue(checkout, planned), prompt=prompt, data=data)


def _fields(one: mining.Planned) -> dict[str, object]:
    return {
        "source": one.change.source,
        "title": one.change.title,
        "fix": one.fix,
        "estimated_tokens": one.estimated_tokens,
    }


def _row(one: mining.Planned) -> tuple[object, ...]:
    change = one.change
    name = change.source.ref if change.pull_id else change.commits[0][:SHORT_ID]
    return name, "fix" * one.fix, one.estimated_tokens, change.title
