"""Read and answer Claude Code's hooks, where they go beyond the common format."""

from __future__ import annotations

import re

from jouet.agents.events import Call, Kind, Outcome
from jouet.agents.hook_format import HookFormat
from jouet.agents.payload import field, milliseconds, text
from jouet.base.documents import Json, dig

# What Claude Code and its editor extensions add to a prompt.
NOT_TYPED = r"(?ms)^<(system-reminder|ide_opened_file|ide_selection)>.*?(?:</\1>\s*|\Z)"


class ClaudeFormat(HookFormat):
    def ignores(self, kind: Kind, payload: Json) -> bool:
        # Cursor runs Claude Code's hooks as well as its own, which have judged the call already.
        if "cursor_version" in payload:
            return True
        # The end of a background task arrives as a prompt, though nobody typed it.
        prompt = text(payload, "prompt") or ""
        return kind == "prompt" and prompt.startswith("<task-notification>")

    def other_sender(self, payload: Json) -> str | None:
        """Copilot dates its payloads, and has no transcript among Claude Code's projects."""
        above = (text(payload, "transcript_path") or "").split("/")[-3:-2]
        return "copilot" if "timestamp" in payload and above != ["projects"] else None

    def as_typed(self, prompt: str) -> str:
        return re.sub(NOT_TYPED, "", prompt) if "</" in prompt else prompt

    def outcomes(self, kind: Kind, call: Call, payload: Json) -> tuple[Outcome, ...]:
        return (_outcome(kind, call.id, payload),)

    def output(self, payload: Json) -> str | None:
        response = payload.get("tool_response")
        found = (dig(response, "stdout"), dig(response, "file", "content"), payload.get("error"))
        return next((output for output in found if isinstance(output, str)), None)

    def replace_output(self, output: str, payload: Json) -> Json:
        """Claude Code ignores a replacement that lacks the shape of the tool's own response."""
        response = field(payload, "tool_response", dict) or {}
        if "stdout" in response:
            return {"updatedToolOutput": response | {"stdout": output}}
        if file := field(response, "file", dict):
            return {"updatedToolOutput": response | {"file": file | {"content": output}}}
        return {}


def _outcome(kind: Kind, call_id: str | None, payload: Json) -> Outcome:
    arguments, response = payload.get("tool_input"), payload.get("tool_response")
    # A command that outlasts its timeout is moved to the background too.
    if text(response, "backgroundTaskId") or field(arguments, "run_in_background", bool):
        return Outcome(call_id)
    if field(payload, "is_interrupt", bool) or field(response, "interrupted", bool):
        exit_code = None
    elif kind == "tool-failure":
        exit_code = _failed_with(text(payload, "error") or "")
    else:
        # A status that Claude Code finds harmless, such as grep's 1, comes without its number.
        exit_code = None if text(response, "returnCodeInterpretation") else 0
    return Outcome(call_id, exit_code, milliseconds(payload, "duration_ms"))


def _failed_with(error: str) -> int | None:
    """Only the first line is Claude Code's own. The rest is the command's output."""
    label, _, number = error.partition("\n")[0].rpartition(" ")
    return int(number) if label == "Exit code" and number.isdecimal() else None
