"""What kind a tool's output is, and for how long the agent had a use for it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from jouet.agents.load import Part
from jouet.agents.transcript import ToolCall
from jouet.sessions import categories
from jouet.sessions.session import Use

OF_A_SERVER = "mcp:"
FILE_NAME = re.compile(r"(?<![\w.-])[\w-]++(?:\.[A-Za-z]\w*+)++")
COMMAND_CHARACTERS = 300
"""Beyond these, a command is mostly a script or a message, whose dotted words are not files."""


def kind(use: Use, owners: Sequence[Part]) -> str:
    if owners and (owners[0][0] == "server" or use.call.tool == "mcp"):
        return OF_A_SERVER + owners[0][1]
    return categories.of(use)


def lives(
    uses: Sequence[Use], index: Mapping[str, int], end_of: Callable[[int], int]
) -> Iterator[tuple[Use, int, int, int]]:
    """Each use, with the prompts that asked for it, last used it, and first did without it.

    An output is used by the next prompt, and by any later one whose call names the same file.
    """
    last: dict[tuple[int, str], int] = {}
    for use in reversed(uses):
        asked, end = index[use.call.request or ""], end_of(use.call.line)
        used = asked + 1
        for name in _files(use.call):
            used = max(used, last.setdefault((end, name), asked))
        yield use, asked, used, end


def _files(call: ToolCall) -> list[str]:
    if call.command:
        return FILE_NAME.findall(call.command, 0, COMMAND_CHARACTERS)
    return [path.rpartition("/")[2] for path in call.paths]
