"""Implement `jouet audit`."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from jouet.base import text
from jouet.base.caller import Caller
from jouet.base.text import count, unicode
from jouet.cli import here
from jouet.cli.output import Table, progress, show, warn
from jouet.cli.session_options import Project, Since, scope
from jouet.sessions import audit as auditing
from jouet.sessions.audit import Audit
from jouet.sessions.call_categories import LABELS
from jouet.sessions.catalog import Headcount, moment
from jouet.sessions.costly_habits import PATTERNS

BAR_WIDTH = 16
EIGHTHS = " ▏▎▍▌▋▊▉"
MOST_NAMED = 5


def audit(since: Since = None, project: Project = None) -> None:
    """Show where your agents' tokens and time went, and which habits cost the most."""
    caller = here.caller()
    earliest = None if since is None else moment(since, caller.clock())
    found = auditing.run(caller, since=earliest, project=project, progress=progress)
    if found.unreadable:
        rest = len(found.unreadable) - MOST_NAMED
        warn(f"left out {count(len(found.unreadable), 'unreadable file')}:")
        warn(*found.unreadable[:MOST_NAMED], *[f"and {rest} more, which --json names"] * (rest > 0))
    if not found.categories:
        show(found, _nothing(caller, narrowed=bool(since or project)))
    show(found, _summary(found), _categories(found), "\n".join(_patterns(found)), scope(project))


def _nothing(caller: Caller, narrowed: bool) -> str:
    folders = ", ".join(map(unicode, auditing.folders(caller)))
    return f"No session{' matches' if narrowed else 's'} in {folders}."


def _summary(found: Audit) -> str:
    tokens = found.tokens
    whose = Headcount(found.sessions, found.subagents)
    cached = _percent(tokens.cache_read, tokens.total)
    used = f"{text.tokens(tokens.total)} tokens ({cached} read from cache)"
    used += f" in {count(found.model_calls, 'model call')}"
    timed = f"{text.duration(found.seconds)} in {count(found.calls, 'tool call')}"
    return f"{whose}: {used if tokens.total else 'no record of tokens'}, {timed}\n"


def _categories(found: Audit) -> Table:
    most_tokens = max(category.tokens for category in found.categories)
    most_seconds = max(category.seconds for category in found.categories)
    rows = []
    for category in found.categories:
        name, share = LABELS[category.name], _percent(category.tokens, found.tokens.total)
        tokens, time = text.tokens(category.tokens), text.duration(category.seconds)
        if sys.stdout.isatty():
            tokens = f"{tokens:>6} {share:>4} {_bar(category.tokens, most_tokens)}"
            time = f"{time:>7} {_bar(category.seconds, most_seconds)}"
            rows.append([name, tokens, time, f"{category.calls:>5}"])
        else:
            rows.append([name, f"{tokens} tokens", share, time, count(category.calls, "call")])
    return Table(("Category", "Tokens", "   Time", "Calls"), rows)


def _patterns(found: Audit) -> Iterator[str]:
    if found.patterns:
        yield "\n## Costly patterns"
    for pattern in found.patterns:
        cost = f"{text.tokens(pattern.tokens)} tokens"
        if pattern.seconds >= 1:
            cost += f", {text.duration(pattern.seconds)}"
        yield f"- {PATTERNS[pattern.name].label} ({pattern.count}): {cost}"
        yield f"  {pattern.advice}"


def _bar(value: float, longest: float) -> str:
    whole, part = divmod(round(value / (longest or 1) * BAR_WIDTH * 8), 8)
    return ("█" * whole + EIGHTHS[part]).rstrip()


def _percent(part: int, whole: int) -> str:
    return text.share(part / (whole or 1))
