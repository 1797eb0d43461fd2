"""Track a command's place in its line, and what earlier commands did to its folder."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jouet.shell import exit_attribution
from jouet.shell.model import Command, Launcher, Redirect
from jouet.shell.syntax import MAX_DEPTH, TooDeep
from jouet.shell.wrappers import SHELLS, Wrapped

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

    @property
    def stdin(self) -> str | None:
        """The text on standard input, if the line spells it out."""
        for redirect in reversed(self.redirects):
            operator = redirect.operator.removeprefix("0")
            if operator[0] == "<":
                return redirect.target if operator == "<<<" else redirect.body
        return None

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

    def fork(self) -> Shell:
        return Shell(self.directory, self.pipefail)

    def inside(self, wrapped: Wrapped) -> Shell:
        if wrapped.own.program in _SAME_SHELL:
            return self
        inner = Shell(self.directory)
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

    def run(self, command: Command, place: Place) -> None:
        if command.program in ("cd", "pushd") and len(command.args) == 1 and not place.optional:
            self._enter(command.args[0])
        elif command.program in ("cd", "pushd", "popd"):
            self.directory = None
        elif command.program == "set":
            self._set(command.argv, certain=place.certain)

    def _enter(self, path: str) -> None:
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
