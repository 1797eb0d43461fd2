"""Run Lua 5.4 within limits of instructions, memory and time.

The limit of time must hold inside C, where no Lua hook or signal handler reaches. So `in_child`
forks, and a processor timer ends the child.
"""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from jouet.base.own_processes import forked_result

MAX_SOURCE = 256_000


class Budget(NamedTuple):
    instructions: int
    memory_mb: int


RULE_BUDGET = Budget(instructions=2_000_000, memory_mb=16)


class Fault(Exception):
    """A script didn't load, failed, or passed a limit."""

    def __init__(self, message: str, missing: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.missing = missing
        """The `jouet.` name that it read and that doesn't exist."""
        self.line = line
        """Where the sandbox stopped it. Lua's own errors have their line in the message."""


class Sandbox:
    """One script, whose only way out is what is put in its `jouet` table."""

    def __init__(self, source: str, name: str, budget: Budget = RULE_BUDGET) -> None:
        from lupa.lua54 import LuaRuntime

        code = _encode(source.removeprefix("\ufeff"))
        if len(code) > MAX_SOURCE:
            raise Fault(f"{name} is longer than {MAX_SOURCE:,} bytes")
        self._memory_mb = budget.memory_mb
        self._lua: Any = LuaRuntime(
            encoding=None,
            register_eval=False,
            register_builtins=False,
            unpack_returned_tuples=True,
            attribute_filter=_no_attributes,
            max_memory=0,
        )
        self._inside = self._lua.execute(_prelude(), budget.instructions)
        if problem := self._inside[b"load"](code, _encode(name)):
            raise Fault(_decode(problem))

    def provide(self, name: str, value: object) -> None:
        """Make plain data readable as `jouet.<name>`."""
        self._inside[b"provide"](name.encode(), self._to_lua(value))

    def offer(self, name: str, function: Callable[..., object]) -> None:
        """Make `jouet.<name>` call `function`, whose exceptions become Lua errors."""

        def host(*args: object) -> tuple[bool, object]:
            # Running out of memory while Python builds a value would unwind through Python.
            self._lua.set_max_memory(0)
            try:
                return True, self._to_lua(function(*map(self.from_lua, args)))
            except Exception as error:
                return False, _encode(str(error))
            finally:
                self._lua.set_max_memory(self._memory_mb << 20)

        self._inside[b"offer"](name.encode(), host)

    def make_global(self, name: str) -> None:
        """Let the script write `<name>` for `jouet.<name>`."""
        self._inside[b"make_global"](name.encode())

    def run(self) -> object:
        """What the script returns. Its globals and its budgets carry over to the next run."""
        run = self._inside[b"run"]
        self._lua.set_max_memory(self._memory_mb << 20)
        try:
            ok, result, missing, line = run()
        finally:
            self._lua.set_max_memory(0)
        if ok:
            return self.from_lua(result)
        if result == b"not enough memory":
            raise Fault(f"it used more than {self._memory_mb} MB")
        raise Fault(_decode(result), missing and _decode(missing), line)

    def from_lua(self, value: object) -> object:
        """What Python sees of an argument or a result."""
        return _decode(value) if isinstance(value, bytes) else value

    def _to_lua(self, value: object) -> object:
        if isinstance(value, str):
            return _encode(value)
        if isinstance(value, list | tuple):
            return self._lua.table_from([self._to_lua(item) for item in value])
        if isinstance(value, Mapping):
            return self._lua.table_from({_encode(k): self._to_lua(v) for k, v in value.items()})
        return value


@cache
def _prelude() -> bytes:
    with open(os.path.join(os.path.dirname(__file__), "sandbox.lua"), "rb") as file:
        return file.read()


def _no_attributes(owner: object, name: object, is_setting: bool) -> str:
    raise AttributeError("a script can't reach into Python")


def _encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _decode(data: bytes) -> str:
    return data.decode(errors="replace")


MOST_SECONDS = 0.1
LEAST_SECONDS = 0.01
SHARED_SECONDS = 0.6
SHARED_WALL_SECONDS = 5.0


class Allowance:
    """The time that the scripts of one call share, so that many bad ones can't add up."""

    def __init__(self) -> None:
        self.processor = SHARED_SECONDS
        self.wall = SHARED_WALL_SECONDS

    def share(self) -> float:
        """Shares shrink as time runs out, which leaves some for the good scripts further on."""
        if self.processor <= 0 or self.wall <= 0:
            raise Fault("it was not run, because the scripts before it used up the time")
        return min(MOST_SECONDS, max(LEAST_SECONDS, self.processor / 4))


def in_child(work: Callable[[], Any], allowance: Allowance) -> Any:
    """The plain data that `work` returns. Raises `Fault` if it runs out of time."""
    seconds, started = allowance.share(), time.monotonic()

    def timed() -> tuple[Any, float]:
        return work(), signal.setitimer(signal.ITIMER_PROF, 0)[0]

    try:
        reply = forked_result(timed, allowance.wall, seconds)
    except TimeoutError:
        raise Fault(f"it ran past the {SHARED_WALL_SECONDS:g} seconds that scripts share") from None
    finally:
        allowance.wall -= time.monotonic() - started
    if not reply:
        allowance.processor -= seconds
        raise Fault(f"it ran past {seconds * 1000:.0f} ms")
    result, left = reply
    allowance.processor -= max(0, seconds - left)
    return result


@contextmanager
def off_the_clock() -> Iterator[None]:
    """For work that jouet does at a script's request. The limit on wall time still holds."""
    left, _ = signal.setitimer(signal.ITIMER_PROF, 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, left)
