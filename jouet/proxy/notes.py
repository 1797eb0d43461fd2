"""Add code notes to the user's messages, for an agent that has no hook at a prompt.

The agent doesn't keep what the proxy added. So each addition is stored under a hash of the user's
messages so far, and is made again in every later request, which keeps the prompt cache.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.settings import NOTES
from jouet.proxy import conversations
from jouet.setup.proxy.state import Target

RETRY_SECONDS = 600
"""A message that is sent last again after this long is a new prompt, and gets today's notes."""


def added(caller: Caller, target: Target, fields: dict[str, Raw]) -> bytes | None:
    """Return the request with its notes, or None if it gets none."""
    messages = msgspec.json.decode(fields.get("messages", b""), type=list[dict[str, Any]])
    key, given = target.notes, set[str]()
    for message in messages:
        if not (typed := _typed(message)):
            continue
        key = conversations.hashed(key + typed)
        stored = conversations.folder(caller) / f"notes-{key}"
        if message is messages[-1] and _is_new(caller, stored):
            files.replace(stored, _notes_for(caller.at(Path(target.notes)), typed).encode())
        with suppress(FileNotFoundError):
            if (text := stored.read_text("utf-8")) and text not in given:
                given.add(text)
                message["content"] = _with(message["content"], text, target)
    return msgspec.json.encode({**fields, "messages": messages}) if given else None


def _typed(message: dict[str, Any]) -> str:
    """Return the text of a user's message. One that carries a tool's result has none."""
    content = message.get("content") if message.get("role") == "user" else None
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    blocks = [block for block in content if isinstance(block, dict)]
    if any(block.get("type") == "tool_result" for block in blocks):
        return ""
    return "\n".join(str(block["text"]) for block in blocks if "text" in block)


def _is_new(caller: Caller, stored: Path) -> bool:
    return not stored.exists() or caller.clock() - stored.stat().st_mtime > RETRY_SECONDS


def _notes_for(caller: Caller, prompt: str) -> str:
    from jouet.notes import serving
    from jouet.notes.answer import render

    with suppress(Failed):
        if caller.worktree and caller.settings[NOTES]:
            return render(serving.orient(caller, prompt, via="proxy")) or ""
    return ""


def _with(content: str | list[Any], text: str, target: Target) -> str | list[Any]:
    if isinstance(content, str):
        if target.api == "openai":
            return f"{content}\n\n{text}"
        # An agent may send the same message as text at one time, and as a block at another.
        content = [{"type": "text", "text": content}]
    return [*content, {"type": "text", "text": text}]
