"""Run a routine's Lua in a forked child, which asks its parent to do each operation."""

from __future__ import annotations

import json
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import NamedTuple

from jouet.base import own_processes
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.text import shorten
from jouet.lua.sandbox import Budget, Fault
from jouet.routines import primitives
from jouet.routines.library import Routine
from jouet.routines.primitives import Console, DataSandbox, GaveUp, Primitives
from jouet.rules import missing_features
from jouet.rules.script import LUAU_HABITS, NOT_LUAU_LIBRARY

# A routine's Lua runs in a forked child, which asks its parent for each primitive.
#
# So the child's processor time is the routine's own, and its timer ends it even inside C. The
# parent does all the waiting, and is free to clean up after Ctrl-C.


class Limits(NamedTuple):
    lua: Budget = Budget(instructions=200_000_000, memory_mb=64)
    processor_seconds: float = 10


Serve = Callable[[str, Sequence[object]], object]
"""Runs the named primitive. A `Fault` that it raises becomes a Lua error."""


def interpret(
    routine: Routine, args: Sequence[str], names: Iterable[str], serve: Serve, limits: Limits
) -> object:
    """What the routine returns. Raises `Fault` if it fails."""
    child, parent = Pipe()

    def be_the_child() -> None:
        child.close()
        _run_lua(routine, args, names, parent, limits)

    pid = own_processes.fork(be_the_child, limits.processor_seconds)
    try:
        parent.close()
        while True:
            match child.recv():
                case "return", result:
                    return result
                case "fault", details:
                    raise Fault(*details)
                case "call", (name, arguments):
                    try:
                        child.send((serve(name, arguments), None))
                    except Fault as fault:
                        child.send((None, str(fault)))
    except (EOFError, ConnectionError):
        pass
    finally:
        exit_code = own_processes.reap(pid)
        child.close()
    if exit_code == -signal.SIGPROF:
        raise Fault(f"it ran past {limits.processor_seconds:g} s of processor time")
    raise Fault("the process that ran it was ended")


def _run_lua(
    routine: Routine, args: Sequence[str], names: Iterable[str], parent: Connection, limits: Limits
) -> None:
    try:
        sandbox = DataSandbox(routine.text, routine.path.name, limits.lua)
        sandbox.provide("args", [os.fsencode(arg) for arg in args])
        sandbox.offer("json", _decode)
        for name in names:
            sandbox.offer(name, partial(_ask, parent, name))
        sandbox.make_global("print")
        parent.send(("return", sandbox.run()))
    except Fault as fault:
        parent.send(("fault", (str(fault), fault.missing, fault.line)))


def _ask(parent: Connection, name: str, *arguments: object) -> object:
    try:
        parent.send(("call", (name, arguments)))
        result, problem = parent.recv()
    except (EOFError, ConnectionError):
        os._exit(0)  # The parent is gone, and `pcall` must not outlast that.
    if problem is not None:
        raise Fault(problem)
    return result


def _decode(text: object = None, *_: object) -> object:
    if not isinstance(text, str):
        raise Fault("it takes a string")
    try:
        return json.loads(text.removeprefix("\ufeff"), parse_int=_number)
    except (ValueError, RecursionError) as error:
        raise Fault(f"not valid JSON: {error}") from error


def _number(digits: str) -> int | float:
    """As Lua reads one: past 64 bits, it is a float."""
    return whole if (whole := int(digits)).bit_length() < 64 else float(digits)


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
            missing_features.record(caller, routine.path.name, fault.missing)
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
