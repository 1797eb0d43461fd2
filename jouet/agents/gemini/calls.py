"""The tool calls in Gemini CLI's chats, and how they ended."""

from __future__ import annotations

import re

from jouet.agents.gemini.dialect import TOOLS
from jouet.agents.gemini.exits import exit_code
from jouet.agents.gemini.records import Call, Record, parts
from jouet.agents.payload import PATH_FIELDS, folder_of_call, text
from jouet.agents.transcript import Ending, Header, Purpose, Result, ToolCall, epoch

ENDED = ("success", "error", "cancelled")
PURPOSES: dict[str, Purpose] = {
    "glob": "search",
    "grep_search": "search",
    "search_file_content": "search",
    "list_directory": "search",
    "read_many_files": "search",
    "web_fetch": "web",
    "google_web_search": "web",
    "invoke_agent": "subagent",
    "delegate_to_agent": "subagent",
    "codebase_investigator": "subagent",
    "read_background_output": "wait",
}
SUBJECT_FIELDS = ("pattern", "query", "prompt", "objective", "dir_path")
DENIALS = ("Tool execution blocked", "Tool execution denied", "Command rejected")
REFUSALS = ("User denied", "User did not allow")

# Older versions write every label, and so does the end of an output that was cut short.
FULL_STATUS = re.compile(
    r"\nExit Code: (\d{1,3})(?:\n(?:Signal: \(none\)|Background PIDs: .*))*"
    r"\nProcess Group PGID: .*\Z"
)
STATUS_LINES = re.compile(
    r"(?:\n(?:Error: \(none\)|(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*)){1,5}\Z"
)


def call(found: Call, message: Record, header: Header, line: int) -> ToolCall:
    name, args = found.name, found.args
    tool = TOOLS.get(name, "mcp" if name.startswith("mcp_") else "other")
    at = epoch(message.timestamp if found.status in ENDED else found.timestamp)
    made = ToolCall(line, at, found.id, tool, name, message.id, cwd=header.cwd)
    made.subagent, made.purpose = bool(header.parent), PURPOSES.get(name)
    made.input = args
    if tool == "shell":
        made.command = text(args, "command")
        made.cwd = folder_of_call(header.cwd, text(args, "dir_path") or text(args, "directory"))
    elif tool in ("read", "edit"):
        made.paths = tuple(filter(None, (text(args, k) for k in (*PATH_FIELDS, "absolute_path"))))
    else:
        made.subject = next(filter(None, (text(args, key) for key in SUBJECT_FIELDS)), None)
    return made


def result(found: Call, line: int) -> Result:
    given = _given(found)
    # A hook's warning comes after the tool's own words.
    output = given.rpartition("<hook_context>")[0] if given.endswith("</hook_context>") else given
    output = output.rstrip().removeprefix("<untrusted_context>\n")
    output = output.removesuffix("\n</untrusted_context>")
    ending, code = _ending(found.status, output), None
    if ending == "refused":
        output = ""
    elif ending == "ok" and TOOLS.get(found.name) == "shell":
        code = exit_code({"llmContent": output, "returnDisplay": found.result_display})
        if code is None and (status := FULL_STATUS.search(output)):
            code = int(status[1])
        ending = "unknown" if code is None else "failed" if code else "ok"
        output = STATUS_LINES.sub("", output.partition("Output: ")[2] or output)
        output = output.removeprefix("(empty)")
    return Result(line, epoch(found.timestamp), found.id, ending, code, output, len(given))


def _given(found: Call) -> str:
    """What the model was told."""
    said = []
    for part in parts(found.result):
        response = part.function_response.response if part.function_response else None
        said.append(text(response, "error") or text(response, "output") or part.text)
    return "\n".join(said)


def _ending(status: str, output: str) -> Ending:
    if status == "cancelled":
        return "refused" if any(words in output for words in REFUSALS) else "cancelled"
    if status == "error":
        return "denied" if output.startswith(DENIALS) else "failed"
    return "ok"
