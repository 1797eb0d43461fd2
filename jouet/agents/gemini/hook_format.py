"""Read and answer Gemini CLI's hooks. Its calls have no id, and it reports no durations.

An exit code is only in the text that it sends to the model. That text is the command's output and
then a line for each of `LABELS` that applies. Nothing marks where the output ends, but the copy
shown to the user has the output alone.
"""

from __future__ import annotations

from jouet.agents.events import Call, Event, Kind, Outcome, Reply
from jouet.agents.hook_format import HookFormat
from jouet.agents.payload import field, text
from jouet.base.documents import Json

LABELS = ("Exit Code", "Signal", "Background PIDs", "Process Group PGID")


class GeminiFormat(HookFormat):
    replaced_input_field = "tool_input"

    def ignores(self, kind: Kind, payload: Json) -> bool:
        # An "auto" PreCompress comes before every request to the model, compaction or not.
        return kind == "pre-compact" and text(payload, "trigger") == "auto"

    def as_typed(self, prompt: str) -> str:
        """Gemini puts what the session-start hooks said in front of the user's first prompt."""
        if prompt.startswith("<hook_context>") and "</hook_context>" in prompt:
            return prompt.partition("</hook_context>")[2].lstrip("\n")
        return prompt

    def outcomes(self, kind: Kind, call: Call, payload: Json) -> tuple[Outcome, ...]:
        return (Outcome(call.id, exit_code(payload.get("tool_response"))),)

    def output(self, payload: Json) -> str | None:
        return field(payload.get("tool_response"), "llmContent", str)

    def answer(self, event: Event, reply: Reply, payload: Json) -> Json | None:
        if event.kind == "pre-tool" and (denial := reply.denial(event)):
            return {"decision": "deny", "reason": denial}
        return super().answer(event, reply, payload)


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
