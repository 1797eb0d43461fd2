"""Define the parsed command line that rules, shapes and the ledger all read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class Flag(NamedTuple):
    """One option as its program reads it: `-fu` is two, and `-m -n` is one with a value."""

    name: str
    value: str | None = None


class Redirect(NamedTuple):
    operator: str
    """With its descriptor, if one is written: `>`, `2>&`, `<<`."""
    target: str
    body: str | None = None
    """A heredoc's text."""


class Launcher(NamedTuple):
    """A wrapper's own part of a command."""

    words: tuple[str, ...]
    """Its program and subcommands: `("uv", "run")`."""
    flags: tuple[Flag, ...] = ()
    args: tuple[str, ...] = ()
    """Its own operands, such as the profile of `aws-vault exec prod`."""
    alias: str = ""
    """The program that it is another name for: `git` for `hub`."""
    runs_script: bool = False
    """It hands a shell a script, which may hold other commands too."""
    elsewhere: bool = False
    """It runs the command on another machine or in a container."""


class Command(NamedTuple):
    """A simple command that the line would run, with its wrappers peeled off."""

    program: str
    """The base name: `git` for `sudo /usr/bin/git`."""
    argv: tuple[str, ...]
    """Its words from the program on, unquoted. An expansion stays as it was written."""
    subcommands: tuple[str, ...]
    """Only for a program in the table of known ones."""
    options: tuple[Flag, ...]
    """A known program's global options, which stand before its subcommand: git's `-C`."""
    flags: tuple[Flag, ...]
    args: tuple[str, ...]
    shape: str
    wrappers: tuple[str, ...]
    """What it runs through, outermost first: `("sudo", "sh")`."""
    assignments: Mapping[str, str]
    """Variables set for this command alone: before it, by `env`, or before a wrapper."""
    redirects: tuple[Redirect, ...]
    directory: str | None
    """Where earlier `cd`s lead, as a path to join to the line's own folder. None if unknown."""
    piped_to: tuple[str, ...]
    """The programs of the later stages of its pipeline."""
    pipefail: bool
    in_loop: bool
    background: bool
    owns_success: bool
    """If the line exits 0, this command must have run and exited 0."""
    owns_failure: bool
    """If the line fails, its status must be this command's."""
    launchers: tuple[Launcher, ...] = ()
    """One for each of `wrappers`."""
    steps: tuple[str, ...] = ()
    """The operands of the `cd`s before it, as they were written."""
    variables: Mapping[str, tuple[str, ...]] = {}
    """What the line has set before it, as written. A loop's variable has several values."""
    captured_by: str | None = None
    """The program that gets its output from a `$(…)`, which is empty for an assignment."""
    from_alias: bool = False
    """It is what a git alias on the line stands for."""

    @property
    def elsewhere(self) -> bool:
        return any(launcher.elsewhere for launcher in self.launchers)

    @property
    def stdin(self) -> str | None:
        return stdin_of(self.redirects)


def stdin_of(redirects: tuple[Redirect, ...]) -> str | None:
    """Return the text on standard input, if the line spells it out."""
    for redirect in reversed(redirects):
        operator = redirect.operator.removeprefix("0")
        if operator[0] == "<":
            return redirect.target if operator == "<<<" else redirect.body
    return None


class Line(NamedTuple):
    text: str
    shape: str
    commands: tuple[Command, ...]
    """In the order written, including those in substitutions, `sh -c` and a shell's heredoc."""
    unparsed: str | None = None
    """Why the line could not be read, if it could not. Some commands may still have been."""
