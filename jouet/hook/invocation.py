"""Hold one event for the handlers, and the writes that they leave to the client."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from functools import cached_property

from jouet import agents, ledger
from jouet.agents.events import Event, Kind
from jouet.base import already_told, hook_log
from jouet.base.caller import Caller
from jouet.base.settings import HOOKS_LEDGER
from jouet.base.text import count
from jouet.shell.model import Line
from jouet.shell.writes import Writes, of_line

LEFT_OUT = "jouet left out {lines} here, to fit this agent's limit."
LEFT_OUT_BYTES = 80  # For that line, and the line breaks between the handlers' texts.
WRITING_TOOLS = ("shell", "edit", "mcp")


class Invocation:
    def __init__(self, caller: Caller, agent: str, event: Event) -> None:
        self.caller = caller
        self.agent = agent
        self.event = event
        self.removals: list[str] = []
        self.judging = False
        """True while the rules judge the call, when a fault means that one was skipped."""
        self.room = agents.get(agent).context_bytes - LEFT_OUT_BYTES
        """How many more bytes this hook can add to the model's context."""
        self._lines_left_out = 0
        self._entries: list[ledger.Fields] = []

    @cached_property
    def line(self) -> Line | None:
        from jouet.shell import parse

        call = self.event.call
        return parse(call.command) if call and call.command is not None else None

    @cached_property
    def writes(self) -> Writes:
        """What the call may change."""
        call, cwd = self.event.call, str(self.caller.cwd)
        if self.line:
            return of_line(self.line, self.caller)
        if call and call.tool == "edit" and call.paths:
            return Writes(named=tuple(os.path.join(cwd, path) for path in call.paths))
        return Writes(anywhere_in=(cwd,) if call and call.tool in WRITING_TOOLS else ())

    @cached_property
    def call_key(self) -> str:
        """What the hooks before and after one call have in common."""
        from zlib import crc32

        call = self.event.call
        assert call
        if call.id:
            return call.id
        # Sixteen bits tell a session's open calls apart, and can't give a command away.
        return f"{crc32(ascii((call.command, call.paths)).encode()) & 0xFFFF:04x}"

    def can_tell(self, kind: Kind) -> bool:
        """Whether text for the model gets there from this agent's hook of that kind."""
        return agents.get(self.agent).format.takes_context(kind)

    def told(self) -> AbstractContextManager[set[str]]:
        """Lend the marks of what this context, a session's or a subagent's, has been told."""
        return already_told.memory(self.caller, self.event.session, self.event.subagent)

    def first_time(self, mark: str) -> bool:
        """Return True once for each one-line `mark` in a context, and again after a compaction."""
        with self.told() as marks:
            is_new = mark not in marks
            marks.add(mark)
        return is_new

    def fit(self, context: str) -> str:
        """Keep the first lines of a handler's text that there is room for, each of them whole."""
        lines = context.split("\n")
        for kept, line in enumerate(lines):
            size = len(line.encode(errors="replace")) + 2
            if size > self.room:
                self._lines_left_out += len(lines) - kept
                return "\n".join(lines[:kept])
            self.room -= size - 1
        self.room -= 1
        return context

    def left_out(self) -> str | None:
        """Return the line that tells the model what `fit` has cut, if anything."""
        lines = self._lines_left_out
        return LEFT_OUT.format(lines=count(lines, "line")) if lines else None

    def record(self, fields: ledger.Fields) -> None:
        at = round(self.caller.clock(), 3)
        self._entries.append(
            {"at": at, "agent": self.agent, "session": self.event.session, **fields}
        )

    def fault(self, what: Exception | str) -> None:
        hook_log.fault(self.caller, self.agent, self.event.kind, what, skipped_rule=self.judging)

    def appends(self) -> list[tuple[str, bytes]]:
        if not (self._entries and self.caller.settings[HOOKS_LEDGER]):
            return []
        try:
            return [ledger.journal(self.caller.places).prepare(self._entries)]
        except OSError as error:
            self.fault(error)
            return []
