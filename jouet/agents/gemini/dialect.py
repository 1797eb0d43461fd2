"""Gemini CLI's payloads and replies. Its calls have no id, and it reports no durations."""

from __future__ import annotations

from typing import Any

from jouet.agents import payload as claude_style
from jouet.agents.events import Event, Kind, Outcome, Reply, Tool
from jouet.agents.payload import event_names, field, folder_of_call, kind_of, read_call, text

# Exit codes, which Gemini CLI gives only in the text that it sends to the model.
#
# That text is the command's output and then a line for each of `LABELS` that applies. Nothing marks
# where the output ends, but the copy shown to the user has the output alone.

LABELS = ("Exit Code", "Signal", "Background PIDs", "Process Group PGID")


def exit_code(response: object) -> int | None:
    content = text(response, "llmContent") or ""
    content = content.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    error = field(response, "error", dict)
    # A command that was cancelled, or moved to the background, is described in other words.
    if not content.startswith("Output: ") or error:
        return None
    content, shown = content.removeprefix("Output: "), _shown(response).rstrip()
    status = _status(content.removeprefix(shown))
    if "Signal" in status:
        return None
    if "Exit Code" not in status:
        return 0
    # A terminal may show only the end of the output. If that reads as a status, it may be this one.
    if not content.startswith(shown) and shown.rpartition("\n")[2].startswith(LABELS):
        return None
    return int(status["Exit Code"]) if status["Exit Code"].isdecimal() else None


def _status(content: str) -> dict[str, str]:
    status = {}
    for label in reversed(LABELS):
        before, _, line = content.rpartition("\n")
        if line.startswith(f"{label}: "):
            status[label], content = line.removeprefix(f"{label}: "), before
    return status


def _shown(response: object) -> str:
    """What the user saw: text, or in an interactive session rows of styled pieces."""
    rows = field(response, "returnDisplay", list)
    if rows is None:
        return text(response, "returnDisplay") or ""
    return "\n".join(
        "".join(text(piece, "text") or "" for piece in row).rstrip()
        for row in rows
        if isinstance(row, list)
    )


WARNS_BEFORE_A_CALL = False
TELLS_THE_USER = True
NOTICE_KINDS = claude_style.NOTICE_KINDS

EVENTS = event_names(__file__)
TOOLS: dict[str, Tool] = {
    "run_shell_command": "shell",
    "read_file": "read",
    "write_file": "edit",
    "replace": "edit",
}


def read(event: str, payload: dict[str, Any]) -> Event | None:
    kind = kind_of(event, EVENTS)
    # An "auto" PreCompress comes before every request to the model, compaction or not.
    if kind is None or (kind == "pre-compact" and text(payload, "trigger") == "auto"):
        return None
    found = claude_style.read_event(kind, payload)
    if found.prompt:
        return found._replace(prompt=_as_typed(found.prompt))
    if kind not in claude_style.TOOL_KINDS:
        return found
    call = read_call(payload, TOOLS, "mcp_")
    if call.tool != "shell":
        return found._replace(call=call)
    cwd = folder_of_call(found.cwd, text(payload.get("tool_input"), "dir_path"))
    if kind == "pre-tool":
        return found._replace(call=call, cwd=cwd)
    outcome = Outcome(call.id, exit_code(payload.get("tool_response")))
    return found._replace(call=call, cwd=cwd, outcomes=(outcome,))


def answer(kind: Kind, reply: Reply) -> dict[str, Any] | None:
    if kind == "pre-tool":
        return {"decision": "deny", "reason": reply.deny} if reply.deny else None
    return claude_style.answer(kind, reply, EVENTS)


def _as_typed(prompt: str) -> str:
    """Gemini puts what the session-start hooks said in front of the user's first prompt."""
    if prompt.startswith("<hook_context>") and "</hook_context>" in prompt:
        return prompt.partition("</hook_context>")[2].lstrip("\n")
    return prompt
