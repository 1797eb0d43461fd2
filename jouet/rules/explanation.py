"""What jouet makes of a call, worked out as a hook would but with nothing changed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from jouet.caller import Caller
from jouet.errors import Usage
from jouet.rules import examples, mistakes, tools
from jouet.rules.judge import judge
from jouet.rules.rule import Rule
from jouet.rules.schema import Example
from jouet.rules.verdict import Verdict
from jouet.shell.model import Line


class Explanation(NamedTuple):
    line: Line | None
    """None for a call that is not a shell call."""
    verdict: Verdict


def explain(
    text: str, rules: Sequence[Rule], caller: Caller, tool: str = "shell", paths: Sequence[str] = ()
) -> Explanation:
    """`text` is a command line, or else what the tool writes or is given."""
    tool = tools.SYNONYMS.get(tool, tool)
    if unknown := mistakes.unknown_tool(tool):
        raise Usage(unknown)
    if tools.kind_of(tool) != "shell":
        call = Example(True, None, tool, tuple(paths), text=text)
    elif paths:
        raise Usage("a shell call's paths are in its command", hint="name another tool")
    else:
        call = Example(True, text, tool)
    case = examples.case_of(call, caller)
    return Explanation(case.line, judge(case, rules))
