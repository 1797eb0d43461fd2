"""Implement the functions of a routine's `jouet` table, and convert Lua's values.

Each public method of `Primitives` is one, and its annotations are what its arguments must be.
"""

from __future__ import annotations

import inspect
import json
import math
import os
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Annotated, Any, NamedTuple

import msgspec

import gitstate
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.text import unicode
from jouet.jobs import control, store, wait_for_network, waits
from jouet.jobs.waits import A_TIMEOUT, Patience
from jouet.lua.sandbox import Fault, Sandbox
from jouet.routines import commands
from jouet.store.checkout import Checkout

MAX_DEPTH = 100
MAX_BYTES = 32 << 20
BYTES_PER_VALUE = 32


class DataSandbox(Sandbox):
    """A sandbox whose tables come out as lists and dicts. An empty table is a list."""

    def from_lua(self, value: object) -> object:
        # A small table that holds one value many times can be huge once it is copied.
        self._room = MAX_BYTES
        return self._copy(value, MAX_DEPTH)

    def _copy(self, value: Any, depth: int) -> object:
        from lupa.lua54 import lua_type

        self._room -= BYTES_PER_VALUE + (len(value) if isinstance(value, bytes) else 0)
        if self._room < 0:
            raise Fault(f"a value is larger than {MAX_BYTES >> 20} MiB")
        if isinstance(value, bytes):
            return os.fsdecode(value)
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        if (kind := lua_type(value)) is None:
            return value
        if kind != "table":
            raise Fault(f"a {kind} is not data")
        if not depth:
            raise Fault(f"a table holds itself, or is nested more than {MAX_DEPTH} deep")
        items = [(key, self._copy(item, depth - 1)) for key, item in value.items()]
        if all(type(key) is int and 1 <= key <= len(items) for key, _ in items):
            return [item for _, item in sorted(items)]
        fields = {as_text(self._copy(key, depth - 1)): item for key, item in items}
        return dict(sorted(fields.items()))


def as_text(value: object) -> str:
    """A string as it is, and anything else as JSON."""
    if value is None:
        return "nil"
    return unicode(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


MAX_PRINTED = 8 << 20

Pid = Annotated[int, msgspec.Meta(ge=1, lt=2**31)]
Argv = list[str | int]


class Console(NamedTuple):
    print: Callable[[str], object]
    warn: Callable[[str], object]


class GaveUp(Failed):
    """The routine's own message, which needs no file or line."""


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Naming(Options, frozen=True):
    name: str | None = None


class Timing(Options, frozen=True):
    timeout: str | float = "10m"

    def patience(self) -> Patience:
        if limit := Patience.of(self.timeout):
            return limit
        raise Failed(f"a timeout is {A_TIMEOUT}, not {self.timeout!r}")


NO_NAME, USUAL = Naming(), Timing()


class Primitives:
    def __init__(self, caller: Caller, console: Console) -> None:
        self._caller = caller
        self._console = console
        self._printed = 0

    def print(self, *values: object) -> None:
        text = "\t".join(map(as_text, values))
        self._printed += len(text) + 1
        if self._printed > MAX_PRINTED:
            raise Failed(f"a routine prints at most {MAX_PRINTED >> 20} MiB")
        self._console.print(text)

    def fail(self, message: str) -> None:
        raise GaveUp(as_text(message))

    def checkout(self) -> object:
        status = gitstate.read_status(self._here.repository)
        ahead, behind = status.ahead_behind or (None, None)
        return {
            "root": bytes(self._here.root),
            "branch": status.branch,
            "head": status.head,
            "upstream": status.upstream,
            "ahead": ahead,
            "behind": behind,
            "uncommitted": [change.path for change in status.changes],
            "untracked": status.untracked,
        }

    def pr_status(self, pr: str | int | None = None) -> object:
        from jouet.github import status

        return _plain(status.find(self._here, None if pr is None else str(pr)))

    def run(self, argv: Argv, options: Timing = USUAL) -> object:
        seconds = options.patience().seconds
        return commands.run(self._caller, self._vetted(argv), seconds)

    def start_job(self, argv: Argv, options: Naming = NO_NAME) -> object:
        return _plain(control.start(self._here, self._vetted(argv), options.name))

    def jobs(self) -> object:
        return _plain(store.of_worktree(self._here))

    def stop_job(self, job: str) -> object:
        return _plain(control.stop(self._here, job))

    def wait_job(self, job: str, options: Timing = USUAL) -> object:
        return _plain(waits.ended(self._here, store.find(self._here, job), options.patience()))

    def wait_pid(self, pid: Pid, options: Timing = USUAL) -> bool:
        return waits.exited(pid, options.patience())

    def wait_port(self, address: str | int, options: Timing = USUAL) -> int:
        return wait_for_network.listening(str(address), options.patience())[1]

    def wait_http(self, url: str, options: Timing = USUAL) -> int:
        return wait_for_network.serving(url, options.patience())[1]

    def wait_ci(self, pr: str | int | None = None, options: Timing = USUAL) -> object:
        from jouet.jobs.wait_for_ci import settled

        return _plain(settled(self._here, None if pr is None else str(pr), options.patience()))

    def wait_daemon(self, daemon: str, options: Timing = USUAL) -> object:
        return _plain(waits.stopped(self._here, daemon, options.patience()))

    @cached_property
    def _here(self) -> Checkout:
        return Checkout.of(self._caller)

    def _vetted(self, argv: Argv) -> list[str]:
        words = [str(word) for word in argv]
        if not words or any("\0" in word for word in words):
            raise Failed("an argv needs a program, and holds no NUL")
        for warning in commands.vet(self._caller, words):
            self._console.warn(warning)
        return words


NAMES = tuple(name for name in vars(Primitives) if not name.startswith("_"))


def call(api: Primitives, name: str, arguments: Sequence[object]) -> object:
    """Check the arguments and call the primitive. As anywhere in Lua, `nil` is no argument."""
    if name != "print":
        parameters = _parameters(name)
        if any(extra is not None for extra in arguments[len(parameters) :]):
            raise Failed(f"it takes ({', '.join(each.name for each in parameters)}), and no more")
        padded = (*arguments, *[None] * len(parameters))
        arguments = list(map(_checked, parameters, padded))
    return getattr(api, name)(*arguments)


@cache
def _parameters(name: str) -> list[inspect.Parameter]:
    signature = inspect.signature(getattr(Primitives, name), eval_str=True)
    return list(signature.parameters.values())[1:]


def _checked(parameter: inspect.Parameter, value: object) -> object:
    if value in (None, []) and parameter.default is not parameter.empty:
        return parameter.default
    if parameter.name == "argv" and isinstance(value, str):
        raise Failed('no shell reads a command, so give a list such as {"git", "status"}')
    try:
        return msgspec.convert(value, parameter.annotation)
    except msgspec.ValidationError as error:
        raise Failed(f"bad {parameter.name}: {error}") from error


def _plain(value: Any) -> object:
    """A record with every field, so that an empty list is still a list."""
    if isinstance(value, msgspec.Struct):
        return {name: _plain(field) for name, field in msgspec.structs.asdict(value).items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return msgspec.to_builtins(value)
