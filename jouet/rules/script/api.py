"""The `jouet` table of a rule's script, which `docs/details/rules.md` promises."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from jouet.agents import tool_input
from jouet.agents.events import Call
from jouet.durations import seconds
from jouet.rules.script.child import off_the_clock
from jouet.rules.script.facts import Given, Real
from jouet.rules.script.sandbox import Sandbox
from jouet.rules.verdict import Case
from jouet.shell.checks import check_kind
from jouet.shell.model import Command, Flag

AS_THEY_ARE = (
    *("program", "argv", "subcommands", "args", "wrappers", "piped_to", "assignments"),
    *("pipefail", "in_loop", "background", "shape"),
)


class Api:
    def __init__(self, sandbox: Sandbox, case: Case, given: Mapping[str, Any] | None) -> None:
        self._sandbox = sandbox
        self._command: Command | None = None
        self._answers: dict[object, object] = {}
        commands = case.line.commands if case.line else ()
        # A matcher may read a command's flags again, and its copy keeps the same `argv`.
        self._positions = {id(command.argv): n for n, command in enumerate(commands, 1)}

        call = case.call
        sandbox.provide(
            "call",
            {"tool": call.tool, "name": call.name, "text": call.command, "paths": call.paths},
        )
        sandbox.provide("commands", [self._describe(command) for command in commands])
        sandbox.offer("seconds", seconds)
        sandbox.offer("texts", self._asked_once(lambda _: _texts(call)))
        facts = self.facts = Real(case) if given is None else Given(given)
        for question in (
            *(facts.worktrees, facts.branch, facts.uncommitted, facts.untracked),
            *(facts.stashes, facts.discards, facts.save_snapshot),
        ):
            sandbox.offer(question.__name__, self._asked_once(question))

    def turn_to(self, command: Command | None) -> None:
        self._command = command
        self._answers.clear()
        self._sandbox.provide("command", command and self._describe(command))

    def _asked_once(self, question: Callable[[Command | None], object]) -> Callable[[], object]:
        def ask(*_: object) -> object:
            if question not in self._answers:
                with off_the_clock():
                    self._answers[question] = question(self._command)
            return self._answers[question]

        return ask

    def _describe(self, command: Command) -> dict[str, object]:
        return {field: getattr(command, field) for field in AS_THEY_ARE} | {
            "flags": _by_name(command.flags),
            "options": _by_name(command.options),
            "redirects": [{"operator": r.operator, "target": r.target} for r in command.redirects],
            "check": check_kind(command),
            "position": self._positions.get(id(command.argv)),
        }


def _texts(call: Call) -> list[dict[str, str | None]]:
    found = tool_input.texts(call)
    return [{"text": text, "path": paths[-1] if paths else None} for text, paths in found]


def _by_name(flags: Iterable[Flag]) -> dict[str, str | bool]:
    return {name: True if value is None else value for name, value in flags}
