"""The records in which Claude Code lists what it has loaded. Newer versions write more of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Raw, Struct
from msgspec.json import Decoder

from jouet.agents.context_parts import SYSTEM, Complete, Fact, Loaded, Part, entries


class Block(Struct, gc=False):
    text: str = ""
    thinking: str = ""
    signature: Raw = Raw()
    input: Raw = Raw()


class Writes(Struct, gc=False):
    ephemeral_1h_input_tokens: int | None = None


class Usage(Struct, gc=False):
    cache_creation: Writes | None = None


class Message(Struct, gc=False):
    content: str | list[Block] = ""
    id: str | None = None
    usage: Usage | None = None


class File(Struct, gc=False):
    path: str
    content: str = ""


class Definition(Struct, gc=False):
    name: str = ""
    description: str = ""
    defer_loading: bool = False
    schema: Raw = Raw()
    """In a snapshot, the definition as it was sent."""


class Shape(Struct, gc=False):
    system: list[Block] = []
    tools: list[Raw] = []


class Listing(Struct, rename="camel", gc=False):
    """The fields of every attachment that loads a part."""

    content: str = ""
    files: list[File] = []
    added_names: list[str] = []
    added_lines: list[str] = []
    added_blocks: list[str] = []
    removed_names: list[str] = []
    entries: list[Raw] = []
    system_prompt: list[str] = []
    tools: list[Raw] | None = None


class Typed(Struct, gc=False):
    type: str = ""


class Rendered(Struct, gc=False):
    content: str | list[Block] = ""


class Record(Struct, rename="camel", gc=False):
    type: str
    message: Message | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    attachment: Raw = Raw()
    """Decoded apart, because kinds of attachment give one name different types."""
    rendered: list[Rendered] | None = None
    shape: Shape | None = None


RECORD = Decoder(Record)
TYPED = Decoder(Typed)
LISTING = Decoder(Listing)
DEFINITION = Decoder(Definition)


NOT_IN_A_TOOLS_NAME = re.compile(r"[^\w-]")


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
