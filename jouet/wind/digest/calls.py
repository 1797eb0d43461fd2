"""A session's calls, each parsed and judged once for all the sections."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from jouet.sessions.commands import parsed
from jouet.sessions.session import Session, Use
from jouet.shell.answers import is_answer
from jouet.shell.checks import check_kind
from jouet.shell.model import Line
from jouet.wind.digest import complaints
from jouet.wind.digest.model import COMMAND
from jouet.wind.privacy import Privacy

NO_LINE = Line("", "", ())
# Ctrl-C, a closed pipe and a request to stop come from outside the command.
STOPPED = (130, 141, 143)
# A parsed line takes kilobytes. Later calls are judged as ever, and then compared by their text.
MOST_KEPT_PARSED = 10_000


class Call(NamedTuple):
    use: Use
    shell: Line
    failed: bool

    @property
    def worked(self) -> bool:
        return not self.failed and self.use.result is not None and self.use.result.ending == "ok"

    @property
    def subject(self) -> str:
        call = self.use.call
        return call.command or next(iter(call.paths), call.subject or "")


class Calls:
    def __init__(self, session: Session, privacy: Privacy) -> None:
        self.session = session
        self.privacy = privacy
        self.all = [_judged(use) for use in session.uses[:MOST_KEPT_PARSED]]
        later = [_unparsed(_judged(use)) for use in session.uses[MOST_KEPT_PARSED:]]
        self.all += later
        self.passed_over = {"calls compared only by text": len(later)} if later else {}

    def label(self, call: Call, most: int = COMMAND) -> str:
        name = "" if call.shell.text else call.use.call.name
        return self.privacy.quote(f"{name} {call.subject}", most)


def span(calls: Sequence[Call]) -> tuple[int, int]:
    last = calls[-1].use
    return calls[0].use.call.line, (last.result or last.call).line


def _judged(use: Use) -> Call:
    call = use.call
    shell = parsed(call.command) if call.tool == "shell" and call.command else NO_LINE
    return Call(use, shell, _failed(use, shell))


def _unparsed(call: Call) -> Call:
    return call._replace(shell=Line(call.shell.text, "", ()))


def _failed(use: Use, shell: Line) -> bool:
    result = use.result
    if result is None or result.ending not in ("ok", "failed") or result.exit_code in STOPPED:
        return False
    if result.ending == "ok":
        # In `cargo test | tail` the status is tail's, and only the output tells.
        masked = any(c.piped_to and not c.owns_success and check_kind(c) for c in shell.commands)
        return masked and result.own_output and complaints.check_failed(result.output)
    if not shell.commands or result.exit_code is None:
        return True
    complained = complaints.complained(result.output)
    return not is_answer(shell.shape, result.exit_code, complained=complained)
