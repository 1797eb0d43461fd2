"""Tell what Claude Code puts into its prompts. Newer versions record more of it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Raw, ValidationError

from jouet.agents import context_parts
from jouet.agents.claude import records
from jouet.agents.claude.records import (
    DEFINITION,
    Block,
    Listing,
    Message,
    Record,
    Shape,
    blocks_of,
)
from jouet.agents.context_parts import (
    SYSTEM,
    Added,
    Complete,
    Fact,
    Loaded,
    Part,
    Used,
    entries,
)
from jouet.agents.description import Env, describe
from jouet.agents.transcript import Header, ToolCall
from jouet.base.places import Places

SIGNATURE_PER_TOKEN = 4.3
"""Thinking is sent back whole, inside its signature, even where its text is not recorded."""

PROJECT_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
# From this version on, these are loaded where no folder has one of the files above.
FALLBACK_SINCE = (2, 1, 277)
FALLBACK_FILES = ("AGENTS.md", ".claude/AGENTS.md")
NOT_IN_A_TOOLS_NAME = re.compile(r"[^\w-]")
COMMAND = re.compile(r"<command-name>/?([^<\s]++)")
# Older versions don't record what an attachment became. The model is known to be given these.
SENT = frozenset(
    {
        "diagnostics",
        "directory",
        "edited_text_file",
        "file",
        "hook_additional_context",
        "nested_memory",
        "queued_command",
        "selected_lines_in_ide",
    }
)


class Facts:
    def __init__(self, header: Header) -> None:
        self.subagent = bool(header.parent)
        self.listings = Listings()

    def of(self, line: int, record: Record) -> Iterator[Fact]:
        if record.is_sidechain and not self.subagent:
            return
        if record.message:
            if record.type == "assistant":
                yield from _from_model(record.message, line)
            elif record.type == "user" and (text := _text(record.message.content)):
                yield from _to_model(record, text, line)
        elif record.attachment or record.shape:
            with suppress(ValidationError, UnicodeDecodeError):
                yield from _attached(record, self.listings, line)


def owners(call: ToolCall) -> list[Part]:
    if call.name == "Skill" and call.subject:
        return [of_skill(call.subject.lstrip("/")), of_tool(call.name)]
    return [of_tool(call.name)]


def instruction_files(start: context_parts.Start) -> list[Path]:
    own, project = describe("claude").folder(start.env), start.project
    folders = (*reversed(project.parents), project) if project else ()
    paths = [own / "CLAUDE.md", *_rules(own)]
    usual = {folder / name for folder in folders for name in PROJECT_FILES} - {paths[0]}
    falls_back = _knows_agents_md(start.version) and not any(map(os.path.isfile, usual))
    names = FALLBACK_FILES if falls_back else PROJECT_FILES
    for folder in folders:
        paths += [*(folder / name for name in names), *_rules(folder / ".claude")]
    return context_parts.with_imports(paths, Places.of(start.env).home)


def _knows_agents_md(version: str | None) -> bool:
    numbers = tuple(map(int, re.findall(r"\d{1,9}", version or "")))
    return not numbers or numbers >= FALLBACK_SINCE


def skill_folders(env: Env, project: Path | None) -> list[Path]:
    ours = [folder / ".claude/skills" for folder in context_parts.down_to(project)]
    return [*ours, describe("claude").folder(env) / "skills"]


def _rules(folder: Path) -> list[Path]:
    """A rule that names paths is loaded only when one of them is read."""
    found = sorted((folder / "rules").rglob("*.md"))
    return [path for path in found if "paths" not in context_parts.front_matter(path)]


def _from_model(message: Message, line: int) -> Iterator[Fact]:
    for block in blocks_of(message.content):
        if block.input:
            yield Added(line, "inputs", len(block.input))
        elif block.text:
            yield Added(line, "agent", len(block.text))
        else:
            sealed = len(block.signature) / SIGNATURE_PER_TOKEN * context_parts.CHARACTERS_PER_TOKEN
            yield Added(line, "thinking", max(int(sealed), len(block.thinking or "")))


def _to_model(record: Record, text: str, line: int) -> Iterator[Fact]:
    if record.is_compact_summary:
        yield Added(line, "agent", len(text))
    else:
        yield Added(line, "attachments" if record.is_meta else "user", len(text))
        if typed := COMMAND.search(text):
            yield Used(line, of_skill(typed[1]))


def _attached(record: Record, listings: Listings, line: int) -> Iterator[Fact]:
    if record.shape and (shape := records.SHAPE.decode(record.shape)):
        yield from listings.shape(shape, line)
    elif record.attachment and (sent := records.ATTACHMENT.decode(record.attachment)):
        if take := BY_ATTACHMENT.get(sent.type):
            yield from take(listings, records.LISTING.decode(record.attachment), line)
        elif record.rendered and (rendered := records.RENDERED.decode(record.rendered)):
            yield Added(line, "attachments", sum(len(_text(one.content)) for one in rendered))
        elif sent.type in SENT:
            yield Added(line, "attachments", len(record.attachment))


def _text(content: str | list[Block]) -> str:
    return content if isinstance(content, str) else "".join([block.text for block in content])


def of_tool(name: str) -> Part:
    return of_server(name.split("__")[1]) if name.startswith("mcp__") else ("tool", name)


def of_server(name: str) -> Part:
    name = NOT_IN_A_TOOLS_NAME.sub("_", name)
    prefix, *rest = name.split("_")
    return ("plugin", rest[0]) if prefix == "plugin" and len(rest) > 1 else ("server", name)


def of_skill(name: str) -> Part:
    plugin, colon, _ = name.partition(":")
    return ("plugin", plugin) if colon else ("skill", name)


class Listings:
    """Reads the records in which Claude Code lists what it has loaded."""

    def __init__(self) -> None:
        self.defined: list[Loaded] = []
        self.shaped = False
        self.awaiting_tools: int | None = None
        """The line of a snapshot whose tools are recorded only after they were first sent."""

    def shape(self, shape: Shape, line: int) -> Iterator[Fact]:
        self.shaped = True
        yield Complete(("instructions", "skill"))
        yield Loaded(line, SYSTEM, sum(len(block.text) for block in shape.system))
        yield from self._define(shape.tools, line)

    def snapshot(self, listing: Listing, line: int) -> Iterator[Fact]:
        if self.shaped:
            return
        yield Loaded(line, SYSTEM, sum(map(len, listing.system_prompt)))
        if listing.tools is None:
            self.awaiting_tools = line
        else:
            yield from self._define(listing.tools, self.awaiting_tools or line)
            self.awaiting_tools = None

    def instructions(self, listing: Listing, line: int) -> Iterator[Fact]:
        yield Complete(("instructions",))
        for file in listing.files:
            yield Loaded(line, ("instructions", file.path), len(file.content))

    def skills(self, listing: Listing, line: int) -> Iterator[Fact]:
        yield Complete(("skill",))
        for name, size, about in entries(listing.content):
            part = of_skill(name)
            yield Loaded(line, part, size, f"skill {name}", about if part[0] == "skill" else "")

    def agents(self, listing: Listing, line: int) -> Iterator[Fact]:
        for name, size, _ in entries("\n".join(listing.added_lines)):
            yield Loaded(line, of_skill(name) if ":" in name else SYSTEM, size, f"agent {name}")

    def deferred(self, listing: Listing, line: int) -> Iterator[Fact]:
        """A deferred tool costs only its name, until the agent searches for it."""
        yield Complete(("server",))
        for name in listing.added_names:
            yield Loaded(line, of_tool(name), len(name) + 1, f"name {name}")
        for name in listing.removed_names:
            yield Loaded(line, of_tool(name), 0, f"name {name}")
            yield Loaded(line, of_tool(name), 0, f"found {name}")

    def found(self, listing: Listing, line: int) -> Iterator[Fact]:
        for entry in listing.entries:
            name = DEFINITION.decode(entry).name
            yield Loaded(line, of_tool(name), len(entry), f"found {name}")

    def servers(self, listing: Listing, line: int) -> Iterator[Fact]:
        for name, block in zip(listing.added_names, listing.added_blocks, strict=False):
            yield Loaded(line, of_server(name), len(block), name, block.partition("\n")[2])
        for name in listing.removed_names:
            yield Loaded(line, of_server(name), 0, name)

    def _define(self, tools: Iterable[Raw], line: int) -> Iterator[Fact]:
        yield Complete(("server",))
        yield from (Loaded(line, old.part, 0, old.piece) for old in self.defined)
        self.defined = []
        for sent in tools:
            tool = DEFINITION.decode(sent)
            if not tool.defer_loading:
                size, piece = len(tool.schema or sent), f"tool {tool.name}"
                self.defined.append(Loaded(line, of_tool(tool.name), size, piece, tool.description))
        yield from self.defined


BY_ATTACHMENT: dict[str, Callable[[Listings, Listing, int], Iterator[Fact]]] = {
    "prompt_snapshot": Listings.snapshot,
    "instructions": Listings.instructions,
    "skill_listing": Listings.skills,
    "agent_listing_delta": Listings.agents,
    "deferred_tools_delta": Listings.deferred,
    "deferred_tools_record": Listings.found,
    "mcp_instructions_delta": Listings.servers,
}
