"""Which repeated commands a person would want as a task."""

from __future__ import annotations

import re

from jouet.sessions.commands import parsed
from jouet.shell.checks import check_kind
from jouet.shell.model import Command, Line
from jouet.wind.patterns import steps

SHORTEST = 16
"""`mise run` and a name save nothing on a single command that is shorter."""

SCRATCH = re.compile(r"(?<![\w.])(?:/private)?/(?:tmp|var/tmp|var/folders)/|\$\{?TMPDIR")
SUBSTITUTION = re.compile(r"\$\([^()]*\)")


def is_worth_a_task(line: Line) -> bool:
    text, doing = line.text, work(line)
    if line.unparsed or not doing or not text.replace("\n", "").isprintable():
        return False
    if SCRATCH.search(text) or hides_failure(line) or any(map(_is_one_off, line.commands)):
        return False
    # A filter answers the question of one moment, and hides whether the command succeeded.
    if any(steps.LOOKING.intersection(command.piped_to) for command in doing):
        return False
    return len(doing) > 1 or (len(text) >= SHORTEST and not _is_obvious(doing[0]))


def work(line: Line) -> list[Command]:
    """The commands that do more than look around or move files."""
    return [
        command
        for command in line.commands
        if not steps.looks_around(command) and not steps.among(command, steps.FILE_CHORES)
    ]


def hides_failure(line: Line) -> bool:
    """Whether it can exit 0 though a step failed. The `$(nproc)` in an argument is not a step."""
    checks = filter(check_kind, line.commands)
    doing = work(parsed(SUBSTITUTION.sub("_", line.text)))
    return not all(command.owns_success for command in (*checks, *doing))


def _is_one_off(command: Command) -> bool:
    needs_watching = command.background or "sudo" in command.wrappers
    return needs_watching or steps.among(command, steps.ONE_OFFS) or steps.edits(command)


def _is_obvious(command: Command) -> bool:
    """A task already, or a bare check of whichever part was being worked on."""
    bare = not command.flags and not command.assignments
    return command.program == "mise" or (
        bare and (steps.runs_task(command) or check_kind(command) is not None)
    )
