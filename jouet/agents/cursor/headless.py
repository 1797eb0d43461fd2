"""Ask Cursor's agent one question. It can't be told to offer no tools, so each is denied."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

import msgspec

PROGRAM = "cursor-agent"
OWN_TOKENS = 15_000
ENVIRONMENT: dict[str, str] = {}

DENIED = ("Shell(*)", "Read(**)", "Read(/**)", "Write(**)", "Write(/**)", "WebFetch(*)", "Mcp(*:*)")


class Usage(msgspec.Struct, rename="camel"):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class Result(msgspec.Struct):
    result: str = ""
    usage: Usage | None = None


def arguments(folder: Path, env: Mapping[str, str]) -> list[str]:
    settings = folder / ".cursor" / "cli.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps({"permissions": {"allow": [], "deny": DENIED}}))
    return ["-p", "--output-format=json", "--mode=ask", "--trust"]


def answer(output: str) -> tuple[str, int]:
    result = msgspec.json.decode(output, type=Result)
    return result.result, sum(msgspec.structs.astuple(result.usage or Usage()))
