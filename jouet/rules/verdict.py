"""Define what the rules are asked about, and what they answer."""

from __future__ import annotations

from typing import Literal, NamedTuple

from jouet.agents.events import Call
from jouet.base.caller import Caller
from jouet.shell.model import Line

Mode = Literal["warn", "deny"]


class Case(NamedTuple):
    caller: Caller
    call: Call
    line: Line | None
    """The parsed command of a shell call."""
    live: bool = False
    """The call is really about to run, so a rule may save a snapshot. Otherwise nothing changes."""


class Firing(NamedTuple):
    name: str
    mode: Mode
    message: str
    """One line for the model, with the rule's suggestion."""
    overridden: bool = False
    """A deny that `JOUET_ALLOW` let through."""


class Verdict(NamedTuple):
    firings: tuple[Firing, ...] = ()
    faults: tuple[str, ...] = ()
    """A line for each rule that broke while it ran, and so said nothing."""
