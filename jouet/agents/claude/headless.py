"""Ask Claude Code one question, with no tools and no transcript."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import msgspec

PROGRAM = "claude"
OWN_TOKENS = 4_000
# Without this, `@path` in a quoted transcript would send that file to the model.
ENVIRONMENT = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "8000"}


class Usage(msgspec.Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class Message(msgspec.Struct):
    type: str
    result: str = ""
    usage: Usage | None = None


def arguments(folder: Path, env: Mapping[str, str]) -> list[str]:
    # `--bare` would turn off more, but also signing in with a subscription.
    return [
        "-p",
        "--output-format=json",
        "--tools=",
        "--strict-mcp-config",
        "--safe-mode",
        "--disable-slash-commands",
        "--no-session-persistence",
    ]


def answer(output: str) -> tuple[str, int]:
    # With the user's `verbose` setting on, the result is the last of a list of messages.
    printed = msgspec.json.decode(output, type=Message | list[Message])
    for message in printed if isinstance(printed, list) else [printed]:
        if message.type == "result":
            return message.result, sum(msgspec.structs.astuple(message.usage or Usage()))
    return "", 0
