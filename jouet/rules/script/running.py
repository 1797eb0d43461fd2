"""Running a rule's script on a call, and checking that one loads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jouet.rules.script.api import Api
from jouet.rules.script.child import Allowance, in_child
from jouet.rules.script.sandbox import Fault, Sandbox
from jouet.rules.verdict import Case
from jouet.shell.model import Command
from jouet.text import printable, shorten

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
