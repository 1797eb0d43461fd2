"""A pickup as people and agents read it: the handoff, and then how things stand now."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec

from jouet.handoff import markdown
from jouet.handoff.markdown import command_line, timestamp
from jouet.handoff.record import Entire, EntireSession, Pickup
from jouet.snapshots import Restored
from jouet.text import ago, code, count, literal, printable, some

MAX_FILES = 10


def render(report: Pickup, now: datetime, all_in: str) -> str:
    def section(title: str, entries: Sequence[str]) -> list[str]:
        lines = "\n".join(f"- {entry}" for entry in markdown.cut(entries, all_in))
        return [f"## {title}", lines] if entries else []

    # A check is shown once, against the tree as it is now.
    handoff = msgspec.structs.replace(report.handoff, checks=report.checks)
    when = f"{timestamp(handoff.written_at)} ({ago((now - handoff.written_at).total_seconds())})"
    drift = [f"`{drift.code}`: {drift.message}" for drift in report.drift]
    jobs = [f"{literal(job.id)} {markdown.job_state(job)}" for job in report.jobs]
    daemons = [
        f"{literal(daemon.id)}: {literal(daemon.now)}"
        + (f" ({literal(daemon.error)})" if daemon.error else "")
        for daemon in report.daemons
    ]
    blocks = [
        printable(report.fallback or ""),
        markdown.facts(handoff, all_in),
        *(["## Restored", _restored(report.restored)] if report.restored else []),
        *(section(f"Drift since {when}", drift) or [f"Nothing has drifted since {when}."]),
        *section("Jobs now", jobs),
        *section("pitchfork daemons now", daemons),
        *(_entire(report.entire, now) if report.entire else []),
        *section("See also", report.see_also),
    ]
    return "\n\n".join(filter(None, blocks))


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
