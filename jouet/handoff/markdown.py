"""A handoff and a pickup as people and agents read them. Each section is one row of a table."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from jouet.handoff.record import Handoff, Pickup
from jouet.text import ago, code, count, literal, printable, some

MAX_ENTRIES = 50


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


def not_gathered(handoff: Handoff) -> Iterator[Section]:
    if handoff.not_gathered:
        yield Section("Could not be gathered", entries=list(map(literal, handoff.not_gathered)))


SECTIONS = (branch, head, files, processes, not_gathered)


def facts(handoff: Handoff, all_in: str) -> str:
    """`all_in` says where to find the entries that a long list leaves out."""
    lines = [
        f"# Handoff: {literal(handoff.title)}\n",
        f"Written {_timestamp(handoff.written_at)} in {code(handoff.worktree)}.\n",
    ]
    for label, text, entries in (section for row in SECTIONS for section in row(handoff)):
        lines.append(f"- **{label}:** {text}".rstrip())
        lines += [f"  - {entry}" for entry in _cut(entries, all_in)]
    if handoff.note:
        lines.append("\n## Note (the writer's own account, not checked)\n")
        lines += [_quoted(line) for line in handoff.note.splitlines()]
    return "\n".join(lines)


def pickup(report: Pickup, now: datetime, all_in: str) -> str:
    blocks = [printable(report.fallback)] if report.fallback else []
    blocks.append(facts(report.handoff, all_in))
    if restored := report.restored:
        said = [f"{count(len(restored.written) + len(restored.merged), 'file')} restored."]
        if restored.merged:
            said.append(f"Merged with changes here: {some(list(map(literal, restored.merged)))}.")
        if restored.unchanged:
            said.append(f"{len(restored.unchanged)} already had the saved changes.")
        blocks += ["## Restored", " ".join(said)]
    written = report.handoff.written_at
    when = f"{_timestamp(written)} ({ago((now - written).total_seconds())})"
    if report.drift:
        entries = _cut([f"`{drift.code}`: {drift.message}" for drift in report.drift], all_in)
        blocks += [f"## Drift since {when}", "\n".join(f"- {entry}" for entry in entries)]
    else:
        blocks.append(f"Nothing has drifted since {when}.")
    if report.see_also:
        blocks += ["## See also", "\n".join(f"- {line}" for line in report.see_also)]
    return "\n\n".join(blocks)


def json_command(handoff: Handoff, file: Path | None) -> str:
    which = shlex.quote(str(file)) if file else f"--from {handoff.id}"
    return code(f"jouet pickup {which} --json")


def _cut(entries: Sequence[str], all_in: str) -> Sequence[str]:
    if len(entries) <= MAX_ENTRIES:
        return entries
    return [*entries[:MAX_ENTRIES], f"… and {len(entries) - MAX_ENTRIES} more; all in {all_in}"]


def _quoted(line: str) -> str:
    """A note keeps its own markdown, but can't leave its quote or open or close a comment."""
    text = printable(line.expandtabs(4)).replace("<!--", r"<\!--").replace("-->", r"--\>")
    return f"> {text}".rstrip()


def _timestamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
