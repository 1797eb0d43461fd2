"""The parts of Claude Code's transcript that tell what a prompt held."""

from __future__ import annotations

from msgspec import Raw, Struct
from msgspec.json import Decoder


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
