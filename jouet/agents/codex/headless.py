"""Ask Codex one question, with no tool that acts and no transcript."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

import msgspec

from jouet.base.subprocesses import ask_json

PROGRAM = "codex"
OWN_TOKENS = 10_000
ENVIRONMENT: dict[str, str] = {}
LISTING_SECONDS = 30

# Codex has no one switch for its tools. `--disable` refuses a name that a version doesn't know,
# and `-c` passes over it.
FEATURES = (
    "apps",
    "browser_use",
    "computer_use",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "multi_agent_v2",
    "plugins",
    "shell_snapshot",
    "shell_tool",
    "sleep_tool",
    "tool_suggest",
    "unified_exec",
    "view_image",
)
SETTINGS = (
    *(f"features.{name}=false" for name in FEATURES),
    "agents.enabled=false",
    'approval_policy="never"',
    "notify=[]",
    'web_search="disabled"',
)


class Server(msgspec.Struct):
    name: str


class Item(msgspec.Struct):
    type: str
    text: str = ""


class Usage(msgspec.Struct):
    input_tokens: int = 0  # Those read from the cache are among them.
    output_tokens: int = 0


class Event(msgspec.Struct):
    item: Item | None = None
    usage: Usage | None = None


def arguments(folder: Path, env: Mapping[str, str]) -> list[str]:
    # `--ignore-user-config` would drop the servers too, but with them the user's model provider.
    off = [word for setting in SETTINGS for word in ("-c", setting)]
    listing = [PROGRAM, "mcp", "list", "--json", *off]
    servers = ask_json(listing, list[Server], cwd=folder, env=env, seconds=LISTING_SECONDS)
    table = ",".join(f"{json.dumps(server.name)}={{enabled=false}}" for server in servers)
    flags = ["--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"]
    return ["exec", *flags, *off, "-c", f"mcp_servers={{{table}}}", "-"]


def answer(output: str) -> tuple[str, int]:
    text, tokens = "", 0
    for event in msgspec.json.Decoder(Event).decode_lines(output):
        if event.item and event.item.type == "agent_message":
            text = event.item.text
        if event.usage:
            tokens += event.usage.input_tokens + event.usage.output_tokens
    return text, tokens
