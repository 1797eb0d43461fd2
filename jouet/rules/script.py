"""Run a rule's Lua script on a call, and give it the `jouet` table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from jouet.agents import payload
from jouet.agents.events import Call
from jouet.base.documents import duration_seconds
from jouet.base.redact.names import SURELY, secrecy
from jouet.base.text import printable, shorten
from jouet.lua.sandbox import Allowance, Fault, Sandbox, in_child, off_the_clock
from jouet.rules.script_facts import Given, Real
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
        sandbox.offer("seconds", duration_seconds)
        sandbox.offer("names_secret", lambda name=None: secrecy(str(name)) == SURELY)
        sandbox.offer("texts", self._asked_once(lambda _: _texts(call)))
        facts = self.facts = Real(case) if given is None else Given(case, given)
        for question in (
            *(facts.worktrees, facts.branch, facts.uncommitted, facts.untracked),
            *(facts.stashes, facts.save_snapshot),
            *(facts.deleted, facts.save_deleted, facts.secrets_to_commit),
        ):
            sandbox.offer(question.__name__, self._asked_once(question))
        own_losses = self._asked_once(facts.discards)

        def discards(position: object = None, *_: object) -> object:
            if type(position) is not int:
                return own_losses()
            with off_the_clock():
                return (
                    facts.discards(commands[position - 1]) if 0 < position <= len(commands) else []
                )

        sandbox.offer("discards", discards)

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
    found = payload.texts(call)
    return [{"text": text, "path": paths[-1] if paths else None} for text, paths in found]


def _by_name(flags: Iterable[Flag]) -> dict[str, str | bool]:
    return {name: True if value is None else value for name, value in flags}


MAX_MESSAGE = 2000
MAX_FAULT = 300
NOT_LUAU = "scripts are Lua 5.4, which lacks Luau's types, `continue`, `+=` and backtick strings"
NOT_LUAU_LIBRARY = "scripts are Lua 5.4, which needs `ipairs` in a loop and lacks Luau's library"
LUAU_HABITS = ("'for iterator'", "'split'", "field 'find'")

Outcome = tuple[int | None, str | None, str | None, str | None]
"""An `Answer` that can cross a pipe: which command fired, the message, the fault, and `missing`."""


class Answer(NamedTuple):
    fired: bool = False
    message: str | None = None
    """Replaces the rule's own."""
    command: Command | None = None
    fault: str | None = None
    missing: str | None = None
    """The `jouet.` name that the script read and that doesn't exist."""
    stops: bool = False
    """A built-in script found work that can't be saved, so its rule denies and doesn't warn."""


def check(source: str, filename: str) -> str | None:
    """Why the script doesn't load, if it doesn't. None of it is run."""
    try:
        Sandbox(source, filename)
    except Fault as fault:
        return _one_line(fault) + (f"; {NOT_LUAU}" if filename.endswith(".luau") else "")
    return None


def run(
    source: str,
    *,
    name: str,
    case: Case,
    commands: Sequence[Command],
    trusted: bool,
    given: Mapping[str, Any] | None = None,
    allowance: Allowance | None = None,
) -> Answer:
    """Run the script for each of `commands` until it fires. Never raises.

    `given` stands in for the checkout. The untrusted scripts of one call share an `allowance`.
    """
    subjects: Sequence[Command | None] = commands if case.call.tool == "shell" else [None]
    if not subjects:
        return Answer()

    def attempt() -> Outcome:
        try:
            return _first_firing(sandbox, api, subjects)
        except Exception as error:
            return None, None, _explain(error), getattr(error, "missing", None)

    try:
        sandbox = Sandbox(source, name)
        api = Api(sandbox, case, given)
        outcome = attempt() if trusted else in_child(attempt, allowance or Allowance())
    except Exception as error:
        return Answer(fault=_explain(error))
    index, message, fault, missing = outcome
    if index is None:
        return Answer(fault=fault, missing=missing)
    return Answer(True, message, subjects[index], stops=trusted and api.facts.must_stop)


def _first_firing(sandbox: Sandbox, api: Api, subjects: Sequence[Command | None]) -> Outcome:
    for index, command in enumerate(subjects):
        api.turn_to(command)
        result = sandbox.run()
        if result is True:
            return index, None, None, None
        if isinstance(result, str):
            if len(result) > MAX_MESSAGE:
                raise Fault(f"its message is longer than {MAX_MESSAGE:,} characters")
            return index, printable(result) or None, None, None
        if result is not None and result is not False:
            raise Fault("it must return true, a message or nothing")
    return None, None, None, None


def _explain(error: Exception) -> str:
    line = _one_line(error)
    is_luau = any(habit in line for habit in LUAU_HABITS)
    return f"{line}; {NOT_LUAU_LIBRARY}" if is_luau else line


def _one_line(error: Exception) -> str:
    return printable(shorten(str(error) or type(error).__name__, MAX_FAULT))


__all__ = ["Allowance", "Answer", "check", "run"]
