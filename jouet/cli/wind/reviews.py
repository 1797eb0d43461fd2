"""Implement `jouet wind digest`, `review`, `propose`, `plan`, `claim` and `release`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from jouet.base.errors import Failed, NotFound, Usage
from jouet.base.text import printable
from jouet.cli import here, output
from jouet.cli.session_options import Harness, Last, Project, SessionName, Since

if TYPE_CHECKING:
    from jouet.wind.review.proposing import Outcome

Budget = Annotated[
    int, typer.Option(metavar="N", min=1, help="Tokens for each digest. --json is never cut.")
]


def digest(
    session: SessionName = None,
    last: Last = False,
    since: Since = None,
    project: Project = None,
    harness: Harness = None,
    budget: Budget = 4000,
) -> None:
    """Reduce sessions to their corrections, failures, costs and repeats."""
    from jouet.sessions import catalog
    from jouet.wind import own_faults
    from jouet.wind.digest import report, text

    caller = here.caller()
    chosen = catalog.choose(
        caller, session, last=last, since=since, project=project, harness=harness
    )
    found = report(caller, [each.path for each in chosen])
    try:
        own_faults.count(caller, found.sessions)
    except (Failed, OSError) as error:
        output.warn(f"what these sessions show about jouet was not kept: {error}")
    output.show(found, "" if output.as_json else text.of(found, budget))


Lease = Annotated[str | None, Option("--lease", metavar="LEASE", help="From `jouet wind claim`.")]
Roots = Annotated[
    list[Path], Option("--root", metavar="PATH", help="Projects in or below it. May be repeated.")
]


def review(
    session: SessionName = None,
    last: Last = False,
    since: Since = None,
    project: Project = None,
    harness: Harness = None,
    budget: Budget = 4000,
    lease: Lease = None,
) -> None:
    """Print a prompt and sessions' digests, for another agent to review."""
    from jouet.sessions import catalog
    from jouet.wind import own_faults
    from jouet.wind.review import prompting

    caller = here.caller()
    chosen = catalog.choose(
        caller, session, last=last, since=since, project=project, harness=harness
    )
    paths = [each.path for each in chosen]
    text, sitting, digests = prompting.review(caller, paths, budget, project=project, lease=lease)
    try:
        own_faults.count(caller, digests)
    except (Failed, OSError) as error:
        output.warn(f"what these sessions show about jouet was not kept: {error}")
    ids = [shown.version.session for shown in sitting.sessions]
    output.show({"prompt": text, "sessions": ids, "memories": sitting.memories}, text)


def propose(
    file: Annotated[Path | None, Argument(help="The reply. By default, standard input.")] = None,
    project: Annotated[Path | None, Option(metavar="PATH", help="The session's worktree.")] = None,
    lease: Lease = None,
) -> None:
    """Check a reviewer's reply, and record its proposals. None is applied."""
    from jouet.wind.review import proposing

    outcome = proposing.propose(here.caller(), _reply(file), project=project, lease=lease)
    output.show(outcome, *map(printable, _told(outcome)))


def plan(
    roots: Roots,
    limit: Annotated[int, Option(metavar="N", min=1, help="The most sessions to list.")] = 3,
) -> None:
    """List the sessions that are due a review, and count those that can't have one."""
    from msgspec.structs import asdict

    from jouet.wind.review import queueing
    from jouet.wind.review import queueing as planning

    caller = here.caller()
    found = planning.plan(caller, roots, limit, queueing.claimed(caller))
    rows = [(c.snapshot, c.harness, c.session, c.project) for c in found.candidates]
    counts = {name: n for name, n in asdict(found).items() if n and name != "candidates"}
    others = ", ".join(f"{n} {name.replace('_', '-')}" for name, n in counts.items())
    table = output.Table(("snapshot", "harness", "session", "project"), rows, "No review is due.")
    output.show(found, table, others and f"Left out: {others}.")


def claim(snapshot: Annotated[str, Argument(help="From `jouet wind plan`.")], roots: Roots) -> None:
    """Take a planned session for an hour, so that no one else reviews it."""
    import shlex

    from jouet.wind.review import queueing

    held = queueing.claim(here.caller(), snapshot, roots)
    command = shlex.join(["jouet", "wind", "review", held.transcript, "--lease", held.lease])
    output.show(held, printable(f"Claimed for an hour. Run: {command}"))


def release(lease: Annotated[str, Argument(help="From `jouet wind claim`.")]) -> None:
    """Give a claimed session back unreviewed."""
    from jouet.wind.review import queueing

    queueing.release(here.caller(), lease)
    output.show({"released": lease}, "Released.")


def _reply(file: Path | None) -> str:
    from jouet.base import files
    from jouet.llm.replies import MAX_CHARACTERS

    if file and str(file) != "-":
        if not file.exists():
            raise NotFound(f"{file} does not exist")
        return files.read_text(file, MAX_CHARACTERS)
    if sys.stdin is None or sys.stdin.isatty():
        raise Usage("give the reviewer's reply as FILE, or on standard input")
    return files.read_start(files.STDIN, MAX_CHARACTERS, "strict")


def _told(outcome: Outcome) -> Iterator[str]:
    for fate in outcome.recorded:
        yield f"Recorded {fate.id}: {fate.title}"
    for fate in outcome.ideas:
        yield f"Kept for `jouet share --idea`: {fate.title}"
    for verb, fates in (("Skipped", outcome.skipped), ("Deferred", outcome.deferred)):
        yield from (f"{verb}, since {fate.reason}: {fate.title}" for fate in fates)
    if outcome.deferred:
        yield "The review is not marked done. Send the reply again in a day."
    for session in outcome.changed:
        yield f"Session {session} changed during its review, so it is due again."
    for session in outcome.unshown:
        yield f"Session {session} is not marked reviewed: no `jouet wind review` awaits a reply."
    for session in outcome.done:
        yield f"Session {session} is reviewed."
