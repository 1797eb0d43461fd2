"""Read fields, paths and texts in the JSON that an agent sends, without trusting its types."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from jouet.agents.events import Call

T = TypeVar("T")

PATH_FIELDS = ("file_path", "notebook_path", "target_notebook", "path")
PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
WRITTEN_FIELDS = ("content", "contents", "new_string", "new_source")
PATCH_FIELDS = ("command", "patch", "input")


def field(holder: object, name: str, expected: type[T]) -> T | None:
    """A field of a JSON object. One of another type is as good as missing.

    An agent that changes a field we barely need must not cost a call its verdict.
    """
    value = holder.get(name) if isinstance(holder, dict) else None
    return value if type(value) is expected else None


def text(holder: object, name: str) -> str | None:
    return field(holder, name, str) or None


def at_path(holder: object, path: str) -> object:
    """Return what keys and indexes that are joined by dots lead to, or None."""
    for key in path.split("."):
        if isinstance(holder, list):
            holder = {str(index): item for index, item in enumerate(holder)}
        holder = holder.get(key) if isinstance(holder, dict) else None
    return holder


def renamed(given: object, names: Mapping[str, str]) -> object:
    """Return a tool's input, and each edit in it, with the common names for its fields."""
    if not (names and isinstance(given, dict)):
        return given
    fields = {names.get(key, key): value for key, value in given.items()}
    if edits := field(fields, "edits", list):
        fields["edits"] = [renamed(edit, names) for edit in edits]
    return fields


def milliseconds(holder: object, name: str) -> int | None:
    value = field(holder, name, float) or field(holder, name, int)
    return round(value) if value is not None and 0 <= value < float("inf") else None


def patched(given: object) -> tuple[str, ...]:
    """List the files that an edit's patch touches, in the format that OpenAI's models write."""
    lines = (line for patch in _patches(given) for line in patch.split("\n"))
    headers = (line for line in lines if line.startswith(PATCH_HEADERS))
    return tuple(dict.fromkeys(line.partition(": ")[2].strip() for line in headers))


def folder_of_call(session_folder: str | None, call_folder: str | None) -> str | None:
    """Where a call runs. A folder of its own may be relative to the session's."""
    if call_folder is None:
        return session_folder
    return os.path.join(session_folder or "", call_folder)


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
    found = [added for patch in _patches(given) for added in _added_by(patch)]
    if text(given, "edit_mode") != "delete":
        edits = [given, *(field(given, "edits", list) or ())]
        written = (text(edit, key) for edit in edits for key in WRITTEN_FIELDS)
        found += (Text(each, call.paths) for each in written if each)
    return found


def paths(call: Call) -> tuple[str, ...]:
    """The files that a call names. A search or an MCP tool may name some too."""
    return call.paths or tuple(filter(None, (text(call.input, key) for key in PATH_FIELDS)))


def _patches(given: object) -> list[str]:
    patches = [given] if isinstance(given, str) else [text(given, key) for key in PATCH_FIELDS]
    return list(filter(None, patches))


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
