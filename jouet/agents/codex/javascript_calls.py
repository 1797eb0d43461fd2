"""Read Codex's `exec` cells, in which newer models call tools from JavaScript.

A cell's output is whatever its script printed, so it says nothing sure of any one command. The
calls are taken from the events that Codex writes as each one ends. A command that is spelled out
in the script and never gets an event is reported too, with its ending unknown.
"""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from jouet.agents.codex import outputs
from jouet.agents.codex.records import Arguments
from jouet.agents.transcript import Result, Step, ToolCall

COMMAND = re.compile(
    r"""tools\.(?:exec_command|shell_command)\(\s*\{[^{}]{0,200}?\b(?:cmd|command)["']?\s*:\s*"""
    r"""("(?:[^"\\\n]++|\\.)*+"|'[^'\\\n]*+'|`[^`\\$]*+`)\s*[,}]"""
)
TOOL = re.compile(r"\btools\.(\w+)\(")
SCRIPT_ERROR = "Script error:\n"
MAX_AWAITED = 256
MAX_AWAITED_CHARACTERS = 4 << 20


class Awaited(Struct):
    """A call that has had no event yet."""

    call: ToolCall
    result: Result | None = None

    def steps(self) -> list[Step]:
        return [self.call, self.result] if self.result else [self.call]


class Cells:
    def __init__(self) -> None:
        self.awaited: deque[Awaited] = deque()
        self.cell: ToolCall | None = None
        """The latest cell, until its output comes."""
        self.ended: Result | None = None
        """The last call to end while it ran."""

    def start(self, cell: ToolCall, source: str) -> Iterator[Step]:
        self.cell, self.ended = cell, None
        literals = islice(COMMAND.finditer(source), MAX_AWAITED)
        commands = [command for found in literals if (command := _string(found[1]))]
        for index, command in enumerate(commands):
            id = f"{cell.id}:{index}" if index else cell.id
            call = replace(cell, id=id, tool="shell", name="exec_command", command=command)
            self.awaited.append(Awaited(call))
        if not commands:
            used = TOOL.search(source)
            if used and used[1] not in outputs.SHELLS:
                cell = outputs.describe(replace(cell, name=used[1]), Arguments())
            self.awaited.append(Awaited(cell))
        while len(self.awaited) > MAX_AWAITED or self._held() > MAX_AWAITED_CHARACTERS:
            yield from self.awaited.popleft().steps()

    def event(self, call: ToolCall, result: Result) -> Iterator[Step]:
        """A call that a cell made has ended, perhaps long after the cell did."""
        awaited = self._awaiting(call)
        if awaited:
            self.awaited.remove(awaited)
            result.size = awaited.result.size if awaited.result else 0
        if origin := awaited.call if awaited else self.cell:
            call.line, call.request = origin.line, origin.request
            if self.cell and origin.line == self.cell.line:
                self.ended = result
        yield call
        yield result

    def finish(self, output: Result) -> Iterator[Step]:
        """The cell's own output has come. Its size is counted once, whatever the cell called."""
        own = [each for each in self.awaited if each.call.id.partition(":")[0] == output.call]
        error = output.output.partition(SCRIPT_ERROR)[2]
        failed = output.output.startswith("Script failed")
        for each in own:
            each.result = result = replace(output, call=each.call.id, own_output=False)
            command = each.call.command
            said = outputs.in_words(error) if failed else None
            if said in ("denied", "refused") and (len(own) == 1 or (command and command in error)):
                result.ending, result.output = said, error if said == "denied" else ""
            elif command is None:
                result.ending, result.output = (
                    "failed" if failed else "ok",
                    error[: outputs.OPENING],
                )
            else:
                result.ending, result.output = "unknown", ""
            output.size = 0
            if result.ending != "unknown":
                self.awaited.remove(each)
                yield from each.steps()
        if self.cell and self.cell.id == output.call:
            if self.ended and output.size:
                yield replace(self.ended, size=output.size)
            self.cell = self.ended = None

    def rest(self) -> Iterator[Step]:
        for awaited in self.awaited:
            yield from awaited.steps()

    def _awaiting(self, call: ToolCall) -> Awaited | None:
        """The command that this event is about, or else the running cell that stood in for it."""
        waiting = list(reversed(self.awaited))
        same = (each for each in waiting if call.command and each.call.command == call.command)
        stand_ins = (
            each
            for each in waiting
            if self.cell and each.call.id == self.cell.id
            if not (each.call.command or each.call.purpose)
        )
        return next(same, None) or next(stand_ins, None)

    def _held(self) -> int:
        return sum(len(each.call.command or "") for each in self.awaited)


def _string(literal: str) -> str | None:
    """The value of a JavaScript string, if it is spelled plainly enough to be sure of."""
    if not literal.startswith('"'):
        return literal[1:-1]
    try:
        return str(json.loads(literal)).encode(errors="replace").decode()
    except ValueError:
        return None
