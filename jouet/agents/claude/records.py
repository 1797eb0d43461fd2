"""The parts of Claude Code's transcript that jouet reads. The decoder skips all the rest."""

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
    type: str
    text: str = ""


class Block(Part, gc=False):
    id: str = ""
    name: str = ""
    input: Raw = Raw(b"{}")
    """Decoded apart, because a tool from elsewhere may give these names any type."""
    tool_use_id: str = ""
    content: str | list[Part] | Part | None = None
    is_error: bool | None = None


class Usage(Struct, gc=False):
    input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens: int | None = None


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
    message: Message | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    origin: Origin | None = None
    tool_use_result: Details | str | list[Raw] | None = None
    attachment: Attachment | None = None
    data: Progress | None = None


RECORD = Decoder(Record)
ARGUMENTS = Decoder(Arguments)
