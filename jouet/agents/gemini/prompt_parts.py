"""Tell what Gemini CLI puts into its prompts. A chat holds no system prompt and no tools."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec.json import encode

from jouet.agents import context_parts
from jouet.agents.context_parts import Added, Fact, Loaded, Part, Used
from jouet.agents.description import Env, describe
from jouet.agents.gemini.records import Call, Record, text_of
from jouet.agents.payload import text
from jouet.agents.transcript import Header, ToolCall
from jouet.base.documents import dig

FILE = re.compile(r"^--- Context from: (.+) ---\n", re.M)
IMPORT_MARK = re.compile(r"<!-- (Imported|End of import) from: (.+?) -->")
MAX_IMPORT_DEPTH = 5
SERVER = re.compile(
    r"^The following are instructions provided by the tool server '(.+)':\n.*\n", re.M
)
AFTER_A_SERVER = "\n---[end of server instructions]---"
SHOWN_WITH_SERVER = re.compile(r"\S+ \((.+) MCP Server\)")


class Facts:
    def __init__(self, header: Header) -> None:
        self.seen: set[int] = set()

    def of(self, line: int, record: Record) -> Iterator[Fact]:
        for message in (record.update or record).messages or [record]:
            yield from self._of_message(message, line)

    def _of_message(self, message: Record, line: int) -> Iterator[Fact]:
        said, seen = text_of(message.content), self.seen
        if said and hash(message.id) not in seen:
            seen.add(hash(message.id))
            if said.startswith("<session_context>"):
                yield from _opening(said, line)
            elif message.type in ("user", "gemini"):
                yield Added(line, "user" if message.type == "user" else "agent", len(said))
        for call in message.tool_calls or ():
            if hash(call.id) not in seen:
                seen.add(hash(call.id))
                yield Added(line, "inputs", len(encode(call.args)))
            if part := _owner(call):
                yield Used(line, part, call.id)


def owners(call: ToolCall) -> list[Part]:
    return [("server", call.name.split("_")[1]) if call.tool == "mcp" else ("tool", call.name)]


def instruction_files(start: context_parts.Start) -> list[Path]:
    """`context.fileName` adds to the usual name, and the project's setting replaces the user's."""
    own = describe("gemini").folder(start.env)
    layers = [start.project / ".gemini", own] if start.project else [own]
    said = (dig(start.settings(at / "settings.json"), "context", "fileName") for at in layers)
    names = [*context_parts.file_names(next(filter(None, said), None)), "GEMINI.md"]
    folders = (own, *context_parts.down_to(start.project))
    paths = [folder / name for folder in folders for name in names]
    return context_parts.with_imports(paths, own.parent, MAX_IMPORT_DEPTH)


def skill_folders(env: Env, project: Path | None) -> Iterator[Path]:
    for folder in filter(None, (describe("gemini").folder(env).parent, project)):
        yield from (folder / ".gemini/skills", folder / ".agents/skills")


def _owner(call: Call) -> Part | None:
    if call.name == "activate_skill":
        return "skill", text(call.args, "name") or ""
    # A tool's own name can't show where that of a server with an underscore ends.
    shown = SHOWN_WITH_SERVER.fullmatch(call.display_name or "")
    return ("server", shown[1]) if shown else None


def _opening(said: str, line: int) -> Iterator[Fact]:
    rest = len(said)
    sizes = Counter[str]()
    for path, after in _after_each(FILE, said):
        sizes += _by_file(path, after.partition("\n--- End of Context from: ")[0])
    for path, size in sizes.items():
        rest -= size
        yield Loaded(line, ("instructions", path), size)
    for name, after in _after_each(SERVER, said):
        about = after.partition(AFTER_A_SERVER)[0]
        rest -= len(about)
        yield Loaded(line, ("server", name), len(about), about=about)
    yield Loaded(line, ("attachments", ""), max(rest, 0))


def _by_file(path: str, content: str) -> Counter[str]:
    """Divide a file's characters between itself and the files that were imported into it."""
    sizes, inside, start = Counter[str](), [path], 0
    for mark in IMPORT_MARK.finditer(content):
        sizes[inside[-1]] += mark.start() - start
        start = mark.end()
        if mark[1] == "Imported":
            inside.append(os.path.normpath(os.path.join(os.path.dirname(inside[-1]), mark[2])))
        elif len(inside) > 1:
            inside.pop()
    sizes[inside[-1]] += len(content) - start
    return sizes


def _after_each(heading: re.Pattern[str], said: str) -> Iterator[tuple[str, str]]:
    pieces = heading.split(said)
    return zip(pieces[1::2], pieces[2::2], strict=True)
