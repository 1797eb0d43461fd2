"""Define the parts of a Codex rollout that jouet reads. The decoder skips all the rest."""

from __future__ import annotations

from msgspec import DecodeError, Raw, Struct
from msgspec.json import Decoder

# These hold nothing that a step needs, and are not counted as unknown.
BOOKKEEPING = frozenset({"token_usage_record", "world_state"})


class Part(Struct, gc=False):
    type: str = ""
    text: str = ""


class Usage(Struct, frozen=True, gc=False):
    """The input includes what was cached, and the output includes the reasoning."""

    input_tokens: int = 0
    cached_input_tokens: int | None = None
    cache_write_input_tokens: int = 0
    output_tokens: int = 0
    reasoning_output_tokens: int | None = None


class Counts(Struct, gc=False):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class Spawn(Struct, gc=False):
    parent_thread_id: str | None = None


class Subagent(Struct, gc=False):
    thread_spawn: Spawn | None = None


class Source(Struct, gc=False):
    subagent: Subagent | str | None = None


class Duration(Struct, gc=False):
    secs: int = 0
    nanos: int = 0


class Unread(Struct, gc=False):
    """An object that stands where other records have text."""


class Arguments(Struct, gc=False):
    cmd: str | None = None
    command: str | list[str] | None = None
    workdir: str | None = None
    session_id: int | str | None = None
    input: str | None = None
    path: str | None = None
    file_path: str | None = None
    pattern: str | None = None
    query: str | None = None
    url: str | None = None
    message: str | None = None


class ThreadSettings(Struct, gc=False):
    service_tier: str | None = ""
    """It is empty if this record leaves the tier as it was."""


class Git(Struct, gc=False):
    commit_hash: str | None = None
    branch: str | None = None


class Payload(Struct, gc=False):
    """The fields of every kind of payload, and of the items that events carry."""

    type: str = ""
    id: str | None = None
    cwd: str | None = None
    model: str | None = None
    source: Source | str | None = None
    git: Git | None = None
    thread_settings: ThreadSettings | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    turn_id: str | None = None
    reason: str | Unread | None = None
    info: Counts | None = None
    role: str | None = None
    content: list[Part] | str | None = None
    message: str | Unread | None = None
    call_id: str | None = None
    name: str = ""
    namespace: str | None = None
    arguments: Raw = Raw()
    """This and `input` stay as written, because that is their size in the prompt."""
    input: Raw = Raw()
    action: Arguments | None = None
    output: list[Part] | str | Unread | None = None
    item: Payload | None = None
    command: list[str] | str | None = None
    status: str | Unread | None = None
    exit_code: int | None = None
    duration: Duration | None = None
    aggregated_output: str | None = None
    changes: dict[str, Raw] | None = None
    server: str | None = None
    tool: str | None = None
    started_at_ms: int | None = None
    completed_at_ms: int | None = None
    base_instructions: Part | str | None = None
    tools: Raw = Raw()
    replacement_history: Raw = Raw()


class Definition(Struct, gc=False):
    """A tool, or a namespace of them."""

    name: str = ""
    description: str = ""
    tools: list[Raw] = []


class Record(Struct, gc=False):
    type: str
    timestamp: str | None = None
    payload: Payload | None = None


def text_of(content: object) -> str:
    if isinstance(content, list):
        return "\n".join([part.text for part in content])
    return content if isinstance(content, str) else ""


def string_in(field: Raw) -> str | None:
    """None if the field is missing, or holds something other than text."""
    try:
        return STRING.decode(field)
    except (DecodeError, UnicodeDecodeError):
        return None


RECORD = Decoder(Record)
ARGUMENTS = Decoder(Arguments)
STRING = Decoder(str)
ITEMS = Decoder(list[Payload])
TOOLS = Decoder(list[Raw])
DEFINITION = Decoder(Definition)
