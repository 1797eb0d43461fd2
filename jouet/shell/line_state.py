"""Track a command's place in its line, and what earlier commands did to its folder."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jouet.shell import exit_attribution
from jouet.shell.model import Command, Launcher, Redirect, stdin_of
from jouet.shell.syntax import MAX_DEPTH, TooDeep
from jouet.shell.wrappers import SHELLS, Wrapped

UNKNOWN_STEP = "$OLDPWD"
MAX_VARIABLES = 100
_SETTERS = ("export", "declare", "local", "readonly", "typeset")
_SAME_SHELL = ("eval", "command", "builtin", "time")


class Place(NamedTuple):
    assignments: Mapping[str, str]
    credit: int = exit_attribution.BOTH
    depth: int = 0
    launchers: tuple[Launcher, ...] = ()
    expanded: frozenset[tuple[str, ...]] = frozenset()
    """The commands that an outer shell has run for substitutions in this script's text."""
    redirects: tuple[Redirect, ...] = ()
    in_loop: bool = False
    background: bool = False
    certain: bool = True
    """No condition can skip it."""
    optional: bool = False
    """It runs only if something has failed."""
    captured_by: str | None = None

    @property
    def stdin(self) -> str | None:
        return stdin_of(self.redirects)

    def deeper(self, share: int) -> Place:
        if self.depth >= MAX_DEPTH:
            raise TooDeep
        return self._replace(depth=self.depth + 1, credit=self.credit & share)

    def setting(self, assignments: Mapping[str, str]) -> Place:
        if not assignments:
            return self
        return self._replace(assignments={**self.assignments, **assignments})

    def inside(self, wrapped: Wrapped) -> Place:
        redirects = self.redirects
        if wrapped.script is not None and wrapped.script == self.stdin:
            # The shell has read it, so a shell in that script does not read it again.
            redirects = tuple(r for r in redirects if "<" not in r.operator)
        place = self.deeper(wrapped.share).setting(wrapped.assignments)
        return place._replace(launchers=(*self.launchers, wrapped.launcher), redirects=redirects)


class Shell:
    """None stands for a value that depends on something the line doesn't show."""

    def __init__(self, directory: str | None = ".", pipefail: bool | None = False) -> None:
        self.directory = directory
        self.pipefail = pipefail
        self.stops_early = False
        self.steps: tuple[str, ...] = ()
        self.variables: Mapping[str, tuple[str, ...]] = {}
        """It is replaced and never changed, so that commands and forks can share it."""

    def fork(self) -> Shell:
        forked = Shell(self.directory, self.pipefail)
        forked.steps, forked.variables = self.steps, self.variables
        return forked

    def assign(self, name: str, *values: str) -> None:
        if name in self.variables or len(self.variables) < MAX_VARIABLES:
            self.variables = {**self.variables, name: values}

    def inside(self, wrapped: Wrapped) -> Shell:
        if wrapped.own.program in _SAME_SHELL:
            return self
        inner = self.fork()
        inner.pipefail = False
        if "elsewhere" in wrapped.traits:
            inner.directory, inner.steps = None, ()
        if wrapped.directory is not None:
            inner._enter(wrapped.directory)
        if wrapped.own.program in SHELLS:
            inner._set([word for word in wrapped.own.argv if word != wrapped.script], certain=True)
        return inner

    def perhaps_became(self, other: Shell) -> None:
        if other.directory != self.directory:
            self.directory = None
        if other.pipefail != self.pipefail:
            self.pipefail = None
        if other.steps != self.steps:
            self.steps = (UNKNOWN_STEP,)
        self.variables = other.variables

    def run(self, command: Command, place: Place) -> None:
        if command.program in ("cd", "pushd") and len(command.args) == 1 and not place.optional:
            self._enter(command.args[0])
        elif command.program in ("cd", "pushd", "popd"):
            self.directory = None
            goes_home = command.argv == ("cd",) and not place.optional
            self.steps = ("~" if goes_home else UNKNOWN_STEP,)
        elif command.program in _SETTERS:
            for name, equals, value in (arg.partition("=") for arg in command.args):
                if equals:
                    self.assign(name, value)
        elif command.program == "set":
            self._set(command.argv, certain=place.certain)

    def _enter(self, path: str) -> None:
        self.steps = (*self.steps[-MAX_DEPTH:], UNKNOWN_STEP if path[:1] in "-+" else path)
        if path[:1] in ("~", "-", "+") or any(char in path for char in "$`*?"):
            self.directory = None
        elif self.directory is not None or os.path.isabs(path):
            self.directory = os.path.normpath(os.path.join(self.directory or "", path))

    def _set(self, argv: Sequence[str], *, certain: bool) -> None:
        for word, following in zip(argv, [*argv[1:], ""], strict=True):
            if word == "--":
                return
            if word[:1] not in ("-", "+") or word[:2] == "--":
                continue
            option = following if word[-1] == "o" else ""
            if option == "pipefail":
                self.pipefail = word[0] == "-" if certain else None
            if word[0] == "-" and ("e" in word or "u" in word or option in ("errexit", "nounset")):
                self.stops_early = True
