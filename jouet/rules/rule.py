"""Define a rule that has been read and found valid."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from jouet.rules.verdict import Mode

Source = Literal["built-in", "user", "repository"]
TRUST = "jouet rule trust"


class Match(NamedTuple):
    """Every condition that is set must hold. Any one entry of a condition is enough for it."""

    command: tuple[str, ...] = ()
    unless_command: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    unless_flags: tuple[str, ...] = ()
    exact_flags: tuple[str, ...] | None = None
    """All of these and no others, so that an empty one means no flags at all."""
    value_flags: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    unless_args: tuple[str, ...] = ()
    check: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    with_: tuple[str, ...] = ()
    tool: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    reveals: tuple[str, ...] = ()
    unless_paths: tuple[str, ...] = ()
    deletes: tuple[str, ...] = ()
    query: tuple[str, ...] = ()
    sets: tuple[str, ...] = ()
    unless_text: tuple[str, ...] = ()
    shown: bool = False
    unparsed: bool = False
    unless_dry_run: bool = False


class Example(NamedTuple):
    fires: bool
    command: str | None = None
    tool: str = "shell"
    paths: tuple[str, ...] = ()
    given: Mapping[str, Any] | None = None
    """The facts that a script sees in place of a real checkout."""
    text: str | None = None
    """What an edit writes, or what another tool is given."""

    def __str__(self) -> str:
        called = " ".join((self.tool, *self.paths))
        return self.command or (f"{called}: {self.text}" if self.text else called)


class Rule(NamedTuple):
    name: str
    why: str = ""
    mode: Mode = "warn"
    message: str = ""
    suggest: str = ""
    author: str = ""
    created: str = ""
    match: tuple[Match, ...] = ()
    """Any one of them is enough."""
    script: str | None = None
    """Lua source, whether it was written inline or in a file of its own."""
    examples: tuple[Example, ...] = ()
    source: Source = "user"
    path: str = ""
    line: int = 1
    enforced: Mode = "warn"
    """A rule stops calls only once its examples are known to pass."""
    digest: str = ""
    """For a repository's rule, the hash of its file and of that file's scripts."""
    script_file: str | None = None
    after_hidden_failure: bool = False


class Notice(NamedTuple):
    state: Literal["broken", "demoted", "last_good", "untrusted"]
    rule: str | None
    """None if it is about a whole file."""
    message: str
    fix: str
    """A command to run."""
