"""Which MCP tool does the job of a command that a sandbox won't let write."""

from __future__ import annotations

from collections.abc import Sequence

from jouet.errors import SANDBOX_HINT

TOOL_OF: dict[tuple[str, ...], str] = {
    ("handoff",): "handoff",
    ("wind", "adopt"): "wind_note",
    ("wind", "dismiss"): "wind_note",
    ("task", "apply"): "wind_note",
    ("work", "next"): "work_next",
    ("work", "answer"): "work_answer",
}


def with_tool(hint: str | None, args: Sequence[str]) -> str | None:
    """A sandbox's hint with the tool for this command, if it has one. Any other hint as it is."""
    words = tuple(arg for arg in args if not arg.startswith("-"))
    tool = TOOL_OF.get(words[:2]) or TOOL_OF.get(words[:1])
    if tool and hint and hint.endswith(SANDBOX_HINT):
        return f"{hint}, or use jouet's MCP tool `{tool}`"
    return hint
