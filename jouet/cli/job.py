"""Implement `jouet job`."""

import re
from typing import Annotated

from typer import Argument, Option

from jouet.base.text import ago, count, printable
from jouet.cli import here, output
from jouet.cli.output import Table, show
from jouet.jobs import control, store
from jouet.jobs.store import Job
from jouet.store.checkout import Checkout

COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")

app = output.group()
app.info.help = "Run commands that outlive the session."

Which = Annotated[str, Argument(metavar="ID|NAME", help="As `jouet job ls` lists it.")]


@app.command(context_settings={"allow_interspersed_args": False})
def start(
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="Run without a shell.")],
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="To use in place of its id.")
    ] = None,
) -> None:
    """Start a command that outlives this session, with its output in a log."""
    job = control.start(here.checkout(), command, name)
    which = job.name or job.id
    show(
        {"job": job},
        f"Started job {job.label}; `jouet wait job {which}` or `jouet job logs {which}`.",
    )


@app.command()
def ls(
    everywhere: Annotated[bool, Option("--all", help="Those of every worktree.")] = False,
) -> None:
    """List this worktree's jobs, oldest first."""
    checkout = here.checkout()
    jobs = store.of_repository(checkout) if everywhere else store.of_worktree(checkout)
    columns = ["id", "name", "state", "started", "command"] + ["worktree"] * everywhere
    rows = []
    for job in jobs:
        started = ago((checkout.now() - job.started_at).total_seconds())
        row = (job.id, job.name, job.summary, started, job.command, job.worktree)
        rows.append(row[: len(columns)])
    show({"jobs": jobs}, Table(columns, rows, "No jobs."))


@app.command()
def logs(
    which: Which,
    lines: Annotated[int, Option("-n", "--lines", metavar="N", min=1, help="How many.")] = 50,
) -> None:
    """Print the last lines of a job's output."""
    checkout = here.checkout()
    show_with_log(checkout, store.find(checkout, which), lines)


@app.command()
def stop(which: Which) -> None:
    """Stop a job's whole process group: TERM, then KILL after 5 seconds."""
    job = control.stop(here.checkout(), which)
    show({"job": job}, f"Job {job.label}: {job.summary}.")


def show_with_log(
    checkout: Checkout, job: Job, lines: int, *after: str, exit_code: int = 0
) -> None:
    tail = store.tail(store.home(checkout) / job.id, lines)
    cuts = [
        tail.dropped_bytes and f"the first {tail.dropped_bytes >> 20} MiB are no longer kept",
        tail.earlier_lines and f"{count(tail.earlier_lines, 'earlier line')} left out",
        tail.long_lines and f"{count(tail.long_lines, 'long line')} cut",
        job.unlogged_bytes and f"{count(job.unlogged_bytes, 'byte')} could not be written",
    ]
    said = "; ".join(cut for cut in cuts if cut)
    show(
        {"job": job, "log": tail},
        said and printable(f"[{said}; the log is {job.log}]"),
        "\n".join(printable(COLOUR.sub("", line).expandtabs()) for line in tail.lines),
        *after,
        exit_code=exit_code,
    )
