"""The tools that a rule can name, and the kind of each."""

from __future__ import annotations

from functools import cache
from typing import get_args

from jouet import agents
from jouet.agents.events import Tool

KINDS: tuple[Tool, ...] = get_args(Tool)
SYNONYMS = {"bash": "shell", "write": "edit"}
"""What people write for a kind. No agent has a tool that is spelled so."""
MCP_PREFIXES = ("mcp_", "MCP:")
# The other tools whose names are one word in lower case, which is otherwise a sign of a mistake.
PLAIN_NAMES = ("glob", "exec", "wait", "js", "search")


@cache
def known() -> dict[str, Tool]:
    """The kind of each name that stands for a kind, or for an agent's shell, read or edit tool."""
    found: dict[str, Tool] = {kind: kind for kind in KINDS}
    for name in agents.NAMES:
        found |= agents.dialect(name).TOOLS
    return found


def kind_of(name: str) -> Tool:
    if name in KINDS:
        return name  # This spares a hook the import of every agent's dialect.
    return known().get(name) or ("mcp" if name.startswith(MCP_PREFIXES) else "other")


def may_be_shell(pattern: str) -> bool:
    """Whether an entry of a matcher's `tool` can match a call that has a command line."""
    from fnmatch import fnmatchcase

    if pattern in KINDS:
        return pattern == "shell"
    shells = (name for name, kind in known().items() if kind == "shell")
    # Claude Code's Monitor is a shell call only when it is given a command.
    return any(fnmatchcase(name, pattern) for name in (*shells, "Monitor"))
