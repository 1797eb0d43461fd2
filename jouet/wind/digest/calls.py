"""Judge each of a session's calls once: whether it really failed, and which line says why."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from jouet.agents.transcript import Result
from jouet.checks.printed_result import FAILED_TEST, names_a_failure
from jouet.sessions.reading import Session, Use
from jouet.shell.checks import check_kind
from jouet.shell.failure_statuses import is_answer
from jouet.shell.line import parse_cached
from jouet.shell.model import Command, Line
from jouet.wind.digest import skim_command
from jouet.wind.digest.record import COMMAND
from jouet.wind.redacted_quotes import Privacy, visible

_COMPILER = r"\S+\.\w+(?::\d+:\d+: (?!note|warning)|\(\d+,\d+\): error)"
# The first pattern that any line fits picks the line: causes, then verdicts, then hints.
_CAUSES = (
    r"^(?:E\s+)?(?:\w+\.)*\w*(?:Error|Exception)(?: \[\w+\])?: \S|^panic: |panicked at |^CONFLICT ",
    rf"^(?:\[[\w:-]+\] )?(?:vet: )?{_COMPILER}|^(?i:fatal|error)(?:\[\w+\]| TS\d+)?: \S",
    r"(?i)(?:^|: )(?:command not found|no such file or directory|permission denied|no matches found"
    r"|operation not permitted|(?:unknown|invalid|illegal|unrecognized) (?:option|flag|command))",
    r"^\w+_test\.go:\d+: ",
    rf"^(?:{FAILED_TEST})",
)
_HINTS = (
    r"(?i)\b(?:error|fatal)\b:|\bERR!",
    r"(?i)\b(?:errors?|failed|failure|cannot|can't|could not|unable to|not found|denied|invalid"
    r"|timed out|refused|rejected|does not|no such|need to be|are ignored|missing)\b",
)
_RANKED = [re.compile(pattern) for pattern in (*_CAUSES, *_HINTS)]
_FRAME = re.compile(r"Exit code:? -?\d+$|Traceback \(most|\W*$|(?i:warning|hint|note)\b")
_TAGS = re.compile(r"</?tool_use_error>")
LONGEST_READ = 300


def error_lines(output: str) -> list[str]:
    """The lines that plainly say that something went wrong."""
    return [line for line in _lines(visible(output)) if _pick([line], _RANKED[: len(_CAUSES)])]


def telling_line(output: str, *, shell: bool) -> str:
    """A command's last words are the likeliest to be its complaint, and a tool's first."""
    lines = _lines(output)
    if not lines or not shell:
        return next(iter(lines), "")
    return _pick(lines, _RANKED) or lines[-1]


def _lines(output: str) -> list[str]:
    lines = map(str.strip, _TAGS.sub("", output).splitlines())
    return [line for line in lines if not _FRAME.match(line)]


def _pick(lines: list[str], patterns: list[re.Pattern[str]]) -> str | None:
    fitting = (line for p in patterns for line in lines if p.search(line, 0, LONGEST_READ))
    return next(fitting, None)


# Commands that only ask whether something is there, or how to use it. A no is no failure.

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
    causes = error_lines(result.output)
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


# Ctrl-C, a closed pipe and a request to stop come from outside the command.
STOPPED = (130, 141, 143)


class Call(NamedTuple):
    use: Use
    text: str
    """The command line, if it is a shell's call."""
    subject: str
    name: str
    """What it runs: a program with its subcommands, or a tool."""
    files: Sequence[skim_command.File]
    failed: bool
    worked: bool

    @property
    def shell(self) -> Line:
        """Parsing costs more than all the rest of a call, so ask only for the few that matter."""
        return parse_cached(self.text)


class Calls:
    def __init__(self, session: Session, privacy: Privacy) -> None:
        self.session = session
        self.privacy = privacy
        self.all = [_judged(use) for use in session.uses]

    def label(self, call: Call, most: int = COMMAND) -> str:
        name = "" if call.text else call.use.call.name
        return self.privacy.quote(f"{name} {call.subject}", most)


def span(calls: Sequence[Call]) -> tuple[int, int]:
    last = calls[-1].use
    return calls[0].use.call.line, (last.result or last.call).line


def _judged(use: Use) -> Call:
    call, result = use.call, use.result
    text = use.command
    name, files = skim_command.of(text) if text else ("", ())
    if call.tool in ("read", "edit"):
        files = [(path, call.tool == "edit") for path in call.paths]
    subject = call.command or next(iter(call.paths), call.subject or "")
    failed = result is not None and _failed(result, text)
    worked = result is not None and result.ending == "ok" and not failed
    return Call(use, text, subject, name or call.name, files, failed, worked)


def _failed(result: Result, text: str) -> bool:
    if result.ending not in ("ok", "failed") or result.exit_code in STOPPED:
        return False
    if result.ending == "ok":
        # In `cargo test | tail` the status is tail's, and only the output tells.
        return (
            "|" in text
            and result.own_output
            and names_a_failure(result.output)
            and any(
                c.piped_to and not c.owns_success and check_kind(c)
                for c in parse_cached(text).commands
            )
        )
    shell = parse_cached(text)
    if only_probed(shell.commands, result):
        return False
    if not shell.commands or result.exit_code is None:
        return True
    complained = bool(error_lines(result.output))
    return not is_answer(shell.shape, result.exit_code, complained=complained)
