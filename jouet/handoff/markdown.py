"""Write a handoff or a pickup as text for people and agents. Each section is one row of a table."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from jouet.base.text import ago, code, count, literal, printable, shorten, some
from jouet.handoff import words
from jouet.handoff.record import (
    Entire,
    EntireSession,
    Handoff,
    JobNow,
    LastCheck,
    Pickup,
    RestoredCommits,
)
from jouet.snapshots.store import Restored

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


def writer(handoff: Handoff) -> Iterator[Section]:
    if handoff.agent and handoff.session:
        yield Section("Session", f"{literal(handoff.agent)} {code(handoff.session)}")


def pull_request(handoff: Handoff) -> Iterator[Section]:
    if pr := handoff.pr:
        text = f"{literal(pr.name)} ({pr.state}) {literal(pr.url)}: {literal(pr.title)}"
        needs = [f"{code(need.code)}: {literal(need.message)}" for need in pr.attention]
        needs += [f"still running: {literal(some(pr.pending))}"] * bool(pr.pending)
        needs += ["a review is required"] * pr.awaits_review
        needs += ["it is in the merge queue"] * (pr.queue_position is not None)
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
        kept = f"{saved.amount}, kept until {saved.expires:%Y-%m-%d}"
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
        old_changes = handoff.changes and not handoff.changes.series
        parts = {"note": handoff.note, "PR": handoff.pr, "saved changes": old_changes}
        what = ", ".join(name for name, part in parts.items() if part)
        when = f"{timestamp(origin.written_at)} on {literal(origin.branch or 'a detached HEAD')}"
        yield Section("Carried over", f"{what}, as of handoff {origin.id} ({when})")


def not_gathered(handoff: Handoff) -> Iterator[Section]:
    if handoff.not_gathered:
        yield Section("Could not be gathered", entries=list(map(literal, handoff.not_gathered)))


SECTIONS = (
    branch,
    head,
    writer,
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
    elif run.exit_code is None:
        result = f"{run.result} (by its output)"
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


MAX_FILES = 10


def render(report: Pickup, now: datetime, all_in: str) -> str:
    def section(title: str, entries: Sequence[str]) -> list[str]:
        lines = "\n".join(f"- {entry}" for entry in cut(entries, all_in))
        return [f"## {title}", lines] if entries else []

    # A check is shown once, against the tree as it is now.
    handoff = msgspec.structs.replace(report.handoff, checks=report.checks)
    when = f"{timestamp(handoff.written_at)} ({ago((now - handoff.written_at).total_seconds())})"
    drift = [f"`{drift.code}`: {drift.message}" for drift in report.drift]
    jobs = [f"{literal(job.id)} {job_state(job)}" for job in report.jobs]
    daemons = [
        f"{literal(daemon.id)}: {literal(daemon.now)}"
        + (f" ({literal(daemon.error)})" if daemon.error else "")
        for daemon in report.daemons
    ]
    said = report.words and "\n".join(words.quote(report.words, words.IN_PICKUP))
    restored = [_moved(report.restored_commits)] if report.restored_commits else []
    restored += [_restored(report.restored)] if report.restored else []
    blocks = [
        printable(report.fallback or ""),
        facts(handoff, all_in),
        *(["## What the session said", said] if said else []),
        *(["## Restored", " ".join(restored)] if restored else []),
        *(section(f"Drift since {when}", drift) or [f"Nothing has drifted since {when}."]),
        *section("Jobs now", jobs),
        *section("pitchfork daemons now", daemons),
        *(_entire(report.entire, now) if report.entire else []),
        *section("See also", report.see_also),
    ]
    return "\n\n".join(filter(None, blocks))


def _moved(move: RestoredCommits) -> str:
    commits, branch = count(move.count, "commit"), literal(move.branch or "HEAD")
    if move.new_branch:
        return f"Switched to the new branch {branch} at {move.head[:12]}, with {commits} restored."
    return f"{commits} restored, by fast-forwarding {branch} to {move.head[:12]}."


def _restored(restored: Restored) -> str:
    said = [f"{count(len(restored.written) + len(restored.merged), 'file')} restored."]
    if restored.merged:
        said.append(f"Merged with changes here: {some(list(map(literal, restored.merged)))}.")
    if restored.unchanged:
        said.append(f"{len(restored.unchanged)} already had the saved changes.")
    return " ".join(said)


def _entire(entire: Entire, now: datetime) -> Iterator[str]:
    lines = [line for session in entire.sessions for line in _session(session, now)]
    if entire.more_sessions:
        lines.append(f"- … and {count(entire.more_sessions, 'older session')}")
    if entire.since_handoff:
        lines.append(f"- {count(entire.since_handoff, 'checkpoint')} made after the handoff")
    lines += [f"- could not be gathered: {literal(note)}" for note in entire.notes]
    if lines:
        yield "## Entire: earlier sessions on this branch"
        yield "\n".join(lines)
    for newest in entire.sessions[:1]:
        commands = [("session", "info", newest.id), ("checkpoint", "list", "--session", newest.id)]
        if checkpoint := newest.last_checkpoint.id:
            commands.append(("checkpoint", "explain", "--checkpoint", checkpoint, "--short"))
        commands.append(("recap", "--static", "--week"))
        yield f"More: {', '.join(command_line('entire', *words) for words in commands)}."


def _session(session: EntireSession, now: datetime) -> Iterator[str]:
    active = f"active {ago((now - session.last_active).total_seconds())}"
    state = f"{literal(session.status)}, {active}" if session.status else active
    who = f"{literal(session.agent or 'Session')} {code(session.id[:8])}"
    yield f"- {who} ({state}): {count(session.checkpoints, 'checkpoint')}"
    last = session.last_checkpoint
    name = f"{code(last.id[:12])} " if last.id else ""
    yield f"  - last checkpoint {name}at {timestamp(last.date)}: {literal(last.message)}"
    if session.files:
        yield f"  - files: {some(list(map(literal, session.files)), MAX_FILES)}"
