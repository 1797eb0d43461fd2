"""Define the parts of Claude Code's transcript that jouet reads. The decoder skips all the rest."""

from __future__ import annotations

from msgspec import Raw, Struct
from msgspec.json import Decoder

# These hold nothing that a step needs, and are not counted as unknown.
BOOKKEEPING = frozenset(
    {
        "agent-color",
        "agent-name",
        "agent-setting",
        "ai-title",
        "api-request",
        "api-request-blob",
        "api-request-route",
        "api-request-shape",
        "atis-latch",
        "bridge-session",
        "call-started",
        "cost-state",
        "custom-title",
        "file-history-snapshot",
        "last-prompt",
        "mode",
        "permission-mode",
        "pr-link",
        "queue-operation",
        "summary",
        "tag",
        "tools-used",
        "worktree-state",
    }
)


class Arguments(Struct, gc=False):
    command: str | None = None
    file_path: str | None = None
    notebook_path: str | None = None
    pattern: str | None = None
    url: str | None = None
    query: str | None = None
    description: str | None = None
    skill: str | None = None


class Part(Struct, gc=False):
    type: str = ""
    text: str = ""


class Block(Part, gc=False):
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    """Decoded apart, because a tool from elsewhere may give these names any type."""
    tool_use_id: str = ""
    content: str | list[Part] | Part | None = None
    is_error: bool | None = None
    thinking: str | None = None
    signature: Raw = Raw()


class CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: int | None = None


class Usage(Struct, gc=False):
    input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens: int | None = None
    cache_creation: CacheWrites | None = None
    speed: str | None = None
    iterations: list[Iteration] | None = None


class Iteration(Usage, gc=False):
    """One of the model calls that the provider made to answer a request."""

    type: str | None = None
    model: str | None = None


class Message(Struct, gc=False):
    content: str | list[Block] = ""
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None


class Details(Struct, rename="camel", gc=False):
    """What a shell call's result leaves out."""

    background_task_id: str | None = None
    return_code_interpretation: str | None = None
    interrupted: bool | None = None


class Origin(Struct, gc=False):
    kind: str = "human"


class Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    prompt: str | list[Block] = ""
    command_mode: str = "prompt"
    is_meta: bool = False
    origin: Origin | None = None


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
    system: list[Part] = []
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


class Rendered(Struct, gc=False):
    content: str | list[Block] = ""


class Progress(Struct, rename="camel", gc=False):
    agent_id: str | None = None
    message: Record | str | None = None


class Record(Struct, rename="camel", gc=False):
    type: str
    subtype: str | None = None
    uuid: str | None = None
    leaf_uuid: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    ai_title: str | None = None
    custom_title: str | None = None
    version: str | int | None = None
    message: Message | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    origin: Origin | None = None
    tool_use_result: Details | str | list[Raw] | None = None
    data: Progress | None = None
    attachment: Raw = Raw()
    """Decoded apart, because kinds of attachment give one name different types."""
    rendered: Raw = Raw()
    """What an attachment became in the prompt."""
    shape: Raw = Raw()
    """The system prompt and the tools of a request."""


def blocks_of(content: str | list[Block]) -> list[Block]:
    return [Block("text", content)] if isinstance(content, str) else content


RECORD = Decoder(Record)
ARGUMENTS = Decoder(Arguments)
ATTACHMENT: Decoder[Attachment | None] = Decoder(Attachment | None)
RENDERED: Decoder[list[Rendered] | None] = Decoder(list[Rendered] | None)
SHAPE: Decoder[Shape | None] = Decoder(Shape | None)
LISTING = Decoder(Listing)
DEFINITION = Decoder(Definition)
