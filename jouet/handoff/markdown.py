"""A handoff as people and agents read it. Each section is one row of a table."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from jouet.handoff.record import Handoff, JobNow, LastCheck
from jouet.text import code, count, literal, printable, shorten, some

MAX_ENTRIES = 50
TREES = {
    "same": "it ran on this very tree",
    "changed": "the tree has changed since",
    "unknown": "the tree it ran on is unknown",
}
JOB_STATES = {
    "running": "is still running",
    "exited": "exited {exit_code}",
    "stopped": "was stopped",
    "lost": "was killed, status unknown",
    "gone": "is gone",
    "elsewhere": "is on another machine",
}


class Section(NamedTuple):
    label: str
    text: str = ""
    entries: Sequence[str] = ()


def listing(label: str, entries: Sequence[str]) -> Iterator[Section]:
    if entries:
        yield Section(f"{label} ({len(entries)})", entries=entries)


def branch(handoff: Handoff) -> Iterator[Section]:
    upstream = handoff.upstream
    if handoff.branch is None:
        text = "none (detached HEAD)"
    elif upstream is None:
        text = f"{literal(handoff.branch)}, no upstream"
    else:
        standing = f"{upstream.ahead or 0} ahead, {upstream.behind or 0} behind"
        tracking = f"{literal(upstream.name)} ({standing if upstream.commit else 'gone'})"
        text = f"{literal(handoff.branch)}, tracking {tracking}"
    yield Section("Branch", text)


def head(handoff: Handoff) -> Iterator[Section]:
    at = handoff.head
    yield Section("HEAD", f"{at.commit[:12]} {literal(at.subject)}" if at else "no commits yet")
    if handoff.operation:
        of = f" of {literal(handoff.returns_to)}" if handoff.returns_to else ""
        yield Section("In progress", literal(handoff.operation) + of)


def pull_request(handoff: Handoff) -> Iterator[Section]:
    if pr := handoff.pr:
        text = f"{literal(pr.name)} ({pr.state}) {literal(pr.url)}: {literal(pr.title)}"
        needs = [f"{code(need.code)}: {literal(need.message)}" for need in pr.attention]
        needs += [f"still running: {literal(some(pr.pending))}"] * bool(pr.pending)
        needs += ["a review is required"] * pr.awaits_review
        yield Section("PR", text, [*needs, *map(literal, pr.notes)])


def checks(handoff: Handoff) -> Iterator[Section]:
    if handoff.checks:
        yield Section("Last checks", entries=list(map(check, handoff.checks)))


def files(handoff: Handoff) -> Iterator[Section]:
    changed = [
        f"{code(file.code)} {literal(file.path)}"
        + (f" (from {literal(file.renamed_from)})" if file.renamed_from else "")
        for file in handoff.uncommitted
    ]
    yield from listing("Uncommitted", changed)
    yield from listing("Untracked", [literal(path) for path in handoff.untracked])
    if saved := handoff.changes:
        kept = f"{count(saved.paths, 'file')}, kept until {saved.expires:%Y-%m-%d}"
        yield Section("Saved changes", f"{kept}: `jouet pickup --from {handoff.id} --restore`")


def processes(handoff: Handoff) -> Iterator[Section]:
    entries = [
        f"{process.pid} {code(process.command)}: attach with {code(process.attach)}"
        for process in handoff.processes
    ]
    yield from listing("Background processes", entries)


def jobs(handoff: Handoff) -> Iterator[Section]:
    entries = [
        f"{literal(job.label)} {job.summary} {code(job.command)}: "
        f"read with {command_line('jouet', 'job', 'logs', job.id)}"
        for job in handoff.jobs
    ]
    yield from listing("Jobs", entries)


def daemons(handoff: Handoff) -> Iterator[Section]:
    entries = [
        f"{literal(daemon.id)} {literal(daemon.status)}"
        + (f" on port {daemon.port}" if daemon.port else "")
        + (f" ({literal(daemon.error)})" if daemon.error else "")
        + f": read with {command_line('pitchfork', 'logs', daemon.id, '-n', '50')}"
        + (f", wait with {command_line('jouet', 'wait', 'daemon', daemon.id)}")
        * (daemon.status == "running")
        for daemon in handoff.daemons
    ]
    yield from listing("pitchfork daemons", entries)


def carried(handoff: Handoff) -> Iterator[Section]:
    if origin := handoff.carried_from:
        parts = {"note": handoff.note, "PR": handoff.pr, "saved changes": handoff.changes}
        what = ", ".join(name for name, part in parts.items() if part)
        when = f"{timestamp(origin.written_at)} on {literal(origin.branch or 'a detached HEAD')}"
        yield Section("Carried over", f"{what}, as of handoff {origin.id} ({when})")


def not_gathered(handoff: Handoff) -> Iterator[Section]:
    if handoff.not_gathered:
        yield Section("Could not be gathered", entries=list(map(literal, handoff.not_gathered)))


SECTIONS = (
    branch,
    head,
    pull_request,
    checks,
    files,
    processes,
    jobs,
    daemons,
    carried,
    not_gathered,
)


def facts(handoff: Handoff, all_in: str) -> str:
    """`all_in` says where to find the entries that a long list leaves out."""
    written = "Written automatically" if handoff.automatic else "Written"
    host = f" on {literal(handoff.machine or '')}" if handoff.from_elsewhere else ""
    lines = [
        f"# Handoff: {literal(handoff.title)}\n",
        f"{written} {timestamp(handoff.written_at)} in {code(handoff.worktree)}{host}.\n",
    ]
    for label, text, entries in (section for row in SECTIONS for section in row(handoff)):
        lines.append(f"- **{label}:** {text}".rstrip())
        lines += [f"  - {entry}" for entry in cut(entries, all_in)]
    if handoff.note:
        lines.append("\n## Note (the writer's own account, not checked)\n")
        lines += [_quoted(line) for line in handoff.note.splitlines()]
    return "\n".join(lines)


def check(run: LastCheck, most: int | None = None) -> str:
    if run.result == "unknown":
        result = f"ran, result unknown ({literal(run.why_unknown or 'not reported')})"
    else:
        result = f"{run.result} (exit {run.exit_code})"
    command = shorten(run.command, most) if most else run.command
    return f"{run.kind} {result}: {code(command)}; {TREES[run.tree]}"


def job_state(job: JobNow) -> str:
    return JOB_STATES.get(job.now, job.now).format(exit_code=job.exit_code)


def command_line(*words: str) -> str:
    return code(shlex.join(words))


def json_command(handoff: Handoff, file: Path | None) -> str:
    which = shlex.quote(str(file)) if file else f"--from {handoff.id}"
    return code(f"jouet pickup {which} --json")


def cut(entries: Sequence[str], all_in: str) -> Sequence[str]:
    if len(entries) <= MAX_ENTRIES:
        return entries
    return [*entries[:MAX_ENTRIES], f"… and {len(entries) - MAX_ENTRIES} more; all in {all_in}"]


def _quoted(line: str) -> str:
    """A note keeps its own markdown, but can't leave its quote or open or close a comment."""
    text = printable(line.expandtabs(4)).replace("<!--", r"<\!--").replace("-->", r"--\>")
    return f"> {text}".rstrip()


def timestamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
