"""Hold one event for the handlers, and the writes that they leave to the client."""

from __future__ import annotations

from functools import cached_property

from jouet import ledger
from jouet.agents.events import Event
from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.settings import HOOKS_LEDGER
from jouet.shell.model import Line


class Invocation:
    def __init__(self, caller: Caller, agent: str, event: Event) -> None:
        self.caller = caller
        self.agent = agent
        self.event = event
        self.removals: list[str] = []
        self.judging = False
        """True while the rules judge the call, when a fault means that one was skipped."""
        self._entries: list[ledger.Fields] = []

    @cached_property
    def line(self) -> Line | None:
        from jouet.shell import parse

        call = self.event.call
        return parse(call.command) if call and call.command is not None else None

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
