"""Define what the rules are asked about, and what they answer."""

from __future__ import annotations

from typing import Literal, NamedTuple, get_args

from jouet.agents.events import Call
from jouet.base.caller import Caller
from jouet.shell.model import Line

Mode = Literal["deny", "ask", "warn"]
"""What is done about a call, the strictest first."""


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
    """The rule would have stopped the call, but the person let it through."""
    after_hidden_failure: bool = False
    """The warning is given only after the call, and only if a failure was hidden in its output."""


class Verdict(NamedTuple):
    firings: tuple[Firing, ...] = ()
    faults: tuple[str, ...] = ()
    """A line for each rule that broke while it ran, and so said nothing."""

    @property
    def decision(self) -> Mode | None:
        """The strictest thing that any rule wants, or None if the call may run in silence."""
        return next(filter(self.wanting, get_args(Mode)), None)

    def wanting(self, decision: Mode) -> list[Firing]:
        return [one for one in self.firings if one.mode == decision and not one.overridden]
