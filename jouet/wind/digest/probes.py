"""Commands that only ask whether something is there, or how to use it. A no is no failure."""

from __future__ import annotations

import re
from collections.abc import Sequence

from jouet.agents.transcript import Result
from jouet.shell.model import Command
from jouet.wind.digest import complaints

LOOKS = frozenset({"ls", "stat", "readlink", "realpath"})
LOCATES = frozenset({"which", "whereis", "type", "hash", "command"})
ASKS = frozenset({"--help", "-help", "--version"})
BYSTANDERS = frozenset({"cd", "echo", "printf", "pwd", "true", "head", "tail", "grep", "wc"})
_ABSENT = re.compile(r"(?:\S*/)?(?:ls|stat|readlink|realpath): .*No such file or directory")
_NO_MATCH = re.compile(r"no matches found: (\S+)")
_NOT_FOUND = re.compile(r"(?i)not found")


def only_probed(commands: Sequence[Command], result: Result) -> bool:
    """Whether a line's failing status came from a probe, with nothing else gone wrong."""
    probes = [*filter(_probes, commands)]
    if not probes or not result.own_output:
        return False
    causes = complaints.causes(result.output)
    if result.exit_code is None and not causes:
        return False  # The line may never have run.
    if not all(any(_answers(cause, probe) for probe in probes) for cause in causes):
        return False
    suspects = [c for c in commands if c.owns_failure]
    # In a chain of `&&` the status may be any command's, and only a probe's answer settles it.
    if not suspects and not causes:
        suspects = [c for c in commands if c.program not in BYSTANDERS]
    return all(map(_probes, suspects))


def _answers(complaint: str, probe: Command) -> bool:
    if probe.program in LOOKS:
        pattern = _NO_MATCH.search(complaint)
        return bool(_ABSENT.match(complaint) or (pattern and pattern[1] in probe.argv))
    absent = _NOT_FOUND.search(complaint) and probe.program in complaint
    return bool(absent) or "help requested" in complaint


def _probes(command: Command) -> bool:
    if command.program in LOOKS or command.program in LOCATES:
        return True
    return not ASKS.isdisjoint(command.argv) or command.argv[1:] in (("-h",), ("help",))
