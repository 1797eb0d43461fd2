"""What jouet makes of a command line, worked out as a hook would but with nothing changed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from jouet import shell
from jouet.agents.events import Call
from jouet.caller import Caller
from jouet.rules.judge import judge
from jouet.rules.rule import Rule
from jouet.rules.verdict import Case, Verdict
from jouet.shell.model import Line


class Explanation(NamedTuple):
    line: Line
    verdict: Verdict


def explain(text: str, rules: Sequence[Rule], caller: Caller) -> Explanation:
    line = shell.parse(text)
    return Explanation(line, judge(Case(caller, Call("shell", command=text), line), rules))
