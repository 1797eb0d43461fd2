"""Put recalled turns into words, for the command line and for MCP alike.

Every line that came from a session starts with `>`, so that none can pass for one of jouet's.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from jouet.base.text import code, printable
from jouet.recall.hits import Found, Hit
from jouet.recall.record import Ran

if TYPE_CHECKING:
    from jouet.recall.showing import Shown


def found(answer: Found, *, everywhere: bool) -> str:
    if not answer.hits:
        wider = "" if everywhere else " `--all` searches every repository."
        return "\n".join([f"No past turn matches.{wider}", *answer.warnings])
    turns = ("\n".join(turn(hit, with_folder=everywhere)) for hit in answer.hits)
    advice = f"`jouet recall --show ID{' --all' * everywhere}` gives a turn in full."
    advice += " More turns match: raise `--limit`." * answer.more
    return "\n\n".join([answer.notice, *turns, "\n".join([advice, *answer.warnings])])


def shown(answer: Shown) -> str:
    turns = ("\n".join(turn(hit, whole=hit.id == answer.id)) for hit in answer.turns)
    first, last = answer.turns[0].turn, answer.turns[-1].turn
    which = f"Turn {first}" if first == last else f"Turns {first} to {last}"
    resume = (
        f"Resume it with {code(answer.resume)}" if answer.resume else "It can't be resumed here."
    )
    closing = [f"{which} of {answer.total_turns} in this session. {resume}", *answer.warnings]
    return "\n\n".join([answer.notice, *turns, "\n".join(closing)])


def turn(hit: Hit, *, whole: bool = False, with_folder: bool = False) -> Iterator[str]:
    """Unless `whole`, each text is put on one line."""
    facts = [hit.id, f"{hit.date.astimezone():%Y-%m-%d %H:%M}", hit.harness, hit.branch]
    facts += [hit.cwd * with_folder, "interrupted" * hit.interrupted]
    yield "## " + printable(" · ".join(filter(None, facts)))
    if hit.undone:
        yield f"Undone: `jouet undo` has since {hit.undone} taken back this turn's changes."
    yield from quoted("Request", hit.request, whole=whole)
    for remark in hit.said:
        yield from quoted("Said", remark)
    for ran in hit.commands:
        yield from command("Stopped" if ran.ending in ("denied", "refused") else "Ran", ran)
    for error in hit.errors:
        yield from quoted("Error", error)
    yield from quoted("Outcome", hit.outcome, whole=whole)
    yield from quoted("Match", hit.match)
    yield from quoted("Changed", ", ".join(hit.files))
    for commit in hit.commits:
        yield from quoted("Commit", f"{commit.id} {commit.subject}")
    if hit.left_out:
        yield f"Not listed: {hit.left_out} more of its remarks, commands, errors and files."


def command(label: str, ran: Ran) -> Iterator[str]:
    return quoted(
        label if ran.ending == "ok" else f"{label} ({printable(ran.ending)})", ran.command
    )


def quoted(label: str, text: str, *, whole: bool = False) -> Iterator[str]:
    if text.strip():
        lines = text.strip().expandtabs(4).splitlines() if whole else [" ".join(text.split())]
        lines[0] = f"{label}: {lines[0]}"
        yield from (f"> {printable(line)}".rstrip() for line in lines)
