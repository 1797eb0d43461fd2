"""Write pull requests and review threads as text.

Nothing that GitHub sent can start a line of its own.
"""

from __future__ import annotations

from collections.abc import Iterator

from jouet.base.text import code, count, literal, some
from jouet.github.pull_request import PullRequest
from jouet.github.threads import Thread, Threads


def status(pr: PullRequest) -> str:
    lines = [f"{literal(pr.name)} ({pr.state}) {literal(pr.url)}: {literal(pr.title)}"]
    lines += [f"- `{item.code}`: {literal(item.message)}" for item in pr.attention]
    if pr.pending:
        lines.append(f"- {count(len(pr.pending), 'check')} pending: {literal(some(pr.pending))}")
    if pr.awaits_review:
        lines.append("- a review is required")
    if pr.queue_position is not None:
        lines.append(f"- in the merge queue, at position {pr.queue_position}")
    lines += _notes(pr.notes)
    return "\n".join(lines if lines[1:] else [*lines, "Nothing needs attention."])


def threads(found: Threads, *, resolved_too: bool) -> str:
    total = count(len(found.threads), "thread" if resolved_too else "unresolved thread")
    lines = [f"{literal(found.repository)}#{found.number}: {total}", *_notes(found.notes)]
    return "\n".join([*lines, *(line for thread in found.threads for line in _thread(thread))])


def _thread(thread: Thread) -> Iterator[str]:
    place = f"{thread.path}:{thread.line}" if thread.line else thread.path
    marks = " (resolved)" * thread.resolved + " (outdated)" * thread.outdated
    yield f"\n## {code(place)}{marks}"
    for comment in thread.comments:
        yield f"- {literal(comment.author)}, {literal(comment.url)}"
        yield from (f"  > {line}".rstrip() for line in comment.body.splitlines())


def _notes(notes: tuple[str, ...]) -> list[str]:
    return [f"- incomplete: {literal(note)}" for note in notes]
