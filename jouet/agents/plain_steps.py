"""Build transcript steps from untyped JSON, for agents whose description names their tools."""

from __future__ import annotations

from typing import Any, NamedTuple

from msgspec.json import Decoder

from jouet.agents.description import describe
from jouet.agents.events import Call, Tool
from jouet.agents.payload import at_path, field, folder_of_call, patched, paths, renamed, text
from jouet.agents.transcript import (
    EARLIEST,
    LATEST,
    Ending,
    Header,
    Purpose,
    Request,
    Result,
    Tokens,
    ToolCall,
)

RECORD = Decoder(dict[str, Any])
PURPOSES: dict[str, Purpose] = {
    **dict.fromkeys(("grep", "glob", "find", "grep_search", "search_codebase"), "search"),
    **dict.fromkeys(("web_fetch", "webfetch", "websearch", "fetch_web_content"), "web"),
    **dict.fromkeys(("task", "agent", "spawn_agent"), "subagent"),
}
SUBJECT_FIELDS = ("pattern", "query", "url", "description")
OUR_DENIALS = ("jouet denied this", "jouet needs the user's consent", "jouet asks (")
DENIAL_WITHIN = 80  # Characters, since an agent may put a few words of its own first.


def is_our_denial(output: str) -> bool:
    """Whether a call's error is jouet's own message, in which case the call never ran."""
    return any(words in output[:DENIAL_WITHIN] for words in OUR_DENIALS)


class Place(NamedTuple):
    """Where a record is, and when it was written."""

    header: Header
    line: int
    at: float | None

    def call(
        self, id: str | None, name: str | None, given: object, kind: Tool | None = None
    ) -> ToolCall:
        """`kind` is for a tool that has another name in transcripts than in hooks."""
        agent, name = describe(self.header.harness), name or ""
        is_mcp = name.startswith(agent.mcp_prefix)
        tool = kind or agent.tools.get(name, "mcp" if is_mcp else "other")
        made = ToolCall(self.line, self.at, id or f"{self.header.id}:{self.line}", tool, name)
        made.cwd, made.subagent = self.header.cwd, bool(self.header.parent)
        made.input = given = renamed(given, agent.input_fields)
        if tool == "shell":
            made.command = text(given, "command")
            if agent.call_folder_field:
                made.cwd = folder_of_call(made.cwd, text(given, agent.call_folder_field))
        elif tool in ("read", "edit"):
            made.paths = patched(given) or paths(Call(tool, input=given))
        else:
            made.purpose = PURPOSES.get(name)
            made.subject = next(filter(None, (text(given, key) for key in SUBJECT_FIELDS)), None)
        return made

    def result(
        self, id: str | None, output: str, *, failed: bool, code: int | None = None
    ) -> Result:
        ending: Ending = "failed" if failed or code else "ok"
        if failed and not code and is_our_denial(output):
            ending = "denied"
        return Result(self.line, self.at, id or "", ending, code, output, len(output))

    def request(self, id: str | None, model: str | None, tokens: Tokens) -> Request:
        id = id or f"{self.header.id}:{self.line}"
        return Request(self.line, self.at, id, model, tokens, subagent=bool(self.header.parent))


def counts(holder: object, *names: str) -> list[int]:
    """Return the number at each path, or 0."""
    found = (at_path(holder, name) for name in names)
    return [value if type(value) is int and value > 0 else 0 for value in found]


def items(holder: object, name: str) -> list[Any]:
    return field(holder, name, list) or []


def said(content: object) -> str:
    """Return the text of a message's content, which is a string or a list of parts."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = (text(part, "text") for part in content if text(part, "type") in (None, "text"))
    return "\n".join(filter(None, texts))


def from_milliseconds(value: object) -> float | None:
    if isinstance(value, int) and EARLIEST * 1000 < value < LATEST * 1000:
        return value / 1000
    return None
