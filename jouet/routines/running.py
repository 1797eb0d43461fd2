"""Running a routine, and giving an uncaught failure back its exit code."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

from jouet.caller import Caller
from jouet.errors import Failed
from jouet.routines import primitives
from jouet.routines.interpreter import Limits, interpret
from jouet.routines.library import Routine
from jouet.routines.primitives import Console, GaveUp, Primitives
from jouet.rules import gaps
from jouet.rules.script.running import LUAU_HABITS, NOT_LUAU_LIBRARY
from jouet.rules.script.sandbox import Fault
from jouet.text import shorten

LIMITS = Limits()
MAX_MESSAGE = 2000
REMEMBERED_FAILURES = 100


def run(
    caller: Caller,
    routine: Routine,
    args: Sequence[str],
    console: Console,
    classify: Callable[[Exception], Failed],
    limits: Limits = LIMITS,
) -> object:
    """What the routine returns. `classify` gives any exception of a primitive its exit code."""
    api = Primitives(caller, console)
    failures = deque[tuple[str, Failed]](maxlen=REMEMBERED_FAILURES)

    def serve(name: str, arguments: Sequence[object]) -> object:
        try:
            return primitives.call(api, name, arguments)
        except Exception as error:
            failure = classify(error)
            failure.message = shorten(failure.message, MAX_MESSAGE)
            failures.appendleft((f"jouet.{name}: {failure.message}", failure))
            raise Fault(failure.message) from error

    try:
        return interpret(routine, args, primitives.NAMES, serve, limits)
    except Fault as fault:
        if fault.missing:
            gaps.record(caller, routine.path.name, fault.missing)
        message = _placed(fault, routine.path.name)
        # A Lua error is a string, so a failure is known by its text, even when it is raised again.
        cause = next((failure for text, failure in failures if text in message), Failed(""))
        if not isinstance(cause, GaveUp):
            cause.message = shorten(message, MAX_MESSAGE)
            cause.args = (cause.message,)
        raise cause from None


def _placed(fault: Fault, file: str) -> str:
    message = str(fault)
    if any(habit in message for habit in LUAU_HABITS):
        message += f"; {NOT_LUAU_LIBRARY}"
    if message.startswith(f"{file}:"):
        return message
    return f"{file}:{fault.line}: {message}" if fault.line else f"{file}: {message}"
