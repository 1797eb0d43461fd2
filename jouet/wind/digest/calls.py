"""A session's calls, each judged once for all the sections, and parsed only if it must be."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from jouet.agents.transcript import Result
from jouet.sessions.commands import parsed
from jouet.sessions.session import Session, Use
from jouet.shell.answers import is_answer
from jouet.shell.checks import check_kind
from jouet.shell.model import Line
from jouet.wind.digest import complaints, probes, sketch
from jouet.wind.digest.model import COMMAND
from jouet.wind.privacy import Privacy

# Ctrl-C, a closed pipe and a request to stop come from outside the command.
STOPPED = (130, 141, 143)


class Call(NamedTuple):
    use: Use
    text: str
    """The command line, if it is a shell's call."""
    subject: str
    name: str
    """What it runs: a program with its subcommands, or a tool."""
    files: Sequence[sketch.File]
    failed: bool
    worked: bool

    @property
    def shell(self) -> Line:
        """Parsing costs more than all the rest of a call, so ask only for the few that matter."""
        return parsed(self.text)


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
    text = call.command if call.tool == "shell" and call.command else ""
    name, files = sketch.of(text) if text else ("", ())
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
            and complaints.check_failed(result.output)
            and any(
                c.piped_to and not c.owns_success and check_kind(c) for c in parsed(text).commands
            )
        )
    shell = parsed(text)
    if probes.only_probed(shell.commands, result):
        return False
    if not shell.commands or result.exit_code is None:
        return True
    complained = bool(complaints.causes(result.output))
    return not is_answer(shell.shape, result.exit_code, complained=complained)
