"""Extract the texts and paths in a tool's input.

They are read only when a rule asks, and never stored.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from jouet.agents.events import Call
from jouet.agents.payload import PATCH_HEADERS, PATH_FIELDS, field, text

WRITTEN_FIELDS = ("content", "contents", "new_string", "new_source")
PATCH_FIELDS = ("command", "patch", "input")


class Text(NamedTuple):
    text: str
    paths: tuple[str, ...] = ()
    """The file that it is about. A file that a patch moves has both its names."""


def texts(call: Call) -> list[Text]:
    """What an edit writes, without what it removes. For another tool, each string of its input."""
    given = call.input
    if call.tool != "edit":
        named = paths(call)
        return [Text(string, named) for string in _strings(given)]
    patches = [given] if isinstance(given, str) else [text(given, key) for key in PATCH_FIELDS]
    found = [added for patch in patches if patch for added in _added_by(patch)]
    if text(given, "edit_mode") != "delete":
        edits = [given, *(field(given, "edits", list) or ())]
        written = (text(edit, key) for edit in edits for key in WRITTEN_FIELDS)
        found += (Text(each, call.paths) for each in written if each)
    return found


def paths(call: Call) -> tuple[str, ...]:
    """The files that a call names. A search or an MCP tool may name some too."""
    return call.paths or tuple(filter(None, (text(call.input, key) for key in PATH_FIELDS)))


def _added_by(patch: str) -> list[Text]:
    files: list[tuple[list[str], list[str]]] = []
    for line in patch.split("\n"):
        if line.startswith(PATCH_HEADERS):
            if not (files and line.startswith("*** Move to: ")):
                files.append(([], []))
            files[-1][0].append(line.partition(": ")[2].strip())
        elif files and line.startswith("+"):
            files[-1][1].append(line[1:])
    return [Text("\n".join(lines), tuple(names)) for names, lines in files if lines]


def _strings(value: object) -> Iterator[str]:
    waiting = [value]
    for each in waiting:
        if isinstance(each, str):
            yield each
        elif isinstance(each, dict | list):
            waiting += each.values() if isinstance(each, dict) else each
