"""Claude Code's tool calls, and how they ended, which it tells only in words."""

from __future__ import annotations

import re

from msgspec import ValidationError

from jouet.agents.claude.dialect import TOOLS
from jouet.agents.claude.records import ARGUMENTS, Arguments, Block, Details, Record
from jouet.agents.transcript import Ending, Purpose, Result, ToolCall

PURPOSES: dict[str, Purpose] = {
    **dict.fromkeys(("Grep", "Glob", "LS"), "search"),
    **dict.fromkeys(("WebFetch", "WebSearch"), "web"),
    **dict.fromkeys(("Task", "Agent", "SendMessage"), "subagent"),
    **dict.fromkeys(("BashOutput", "TaskOutput", "AgentOutputTool", "Monitor"), "wait"),
}

EXIT_CODE = re.compile(r"(?:Error: )?Exit code (\d{1,3})\b\n?")
REFUSED = re.compile(r"The user doesn't want to proceed|User rejected ")
REASON = re.compile(r"(?:reason for the rejection|the user said):\s*")
AFTER_THE_REASON = "\n\nNote: The user's next message"
ASKED_TO_TALK = "The user wants to clarify these questions"
CANCELLED = re.compile(
    r"Cancelled: |Sibling tool call errored|\[Request interrupted|Interrupted by user"
    r"|The user doesn't want to take this action"
)
DENIED = re.compile(
    r"Permission (?:for this \w+ (?:use )?(?:was|has been)|to use (?s:.*) has been) denied"
    r"|Permission to \w+ .* has been denied|Blocked: |Blocked by hook|Hook PreToolUse"
    r"|PreToolUse:\S+ (?:hook|\[)|\w+ operation blocked by hook|Claude requested permissions"
    r"|This (?:Bash )?command (?:requires approval|contains multiple operations)"
    r"|.{0,400} was blocked\. For security|File is in a directory that is denied"
)


def call(block: Block, record: Record, line: int, at: float | None) -> ToolCall:
    try:
        given = ARGUMENTS.decode(block.input)
    except (ValidationError, UnicodeDecodeError):
        given = Arguments()
    name = block.name
    tool = TOOLS.get(name) or ("mcp" if name.startswith("mcp__") else "other")
    made = ToolCall(line, at, block.id, tool, name, cwd=record.cwd, subagent=record.is_sidechain)
    made.input = block.input
    if tool == "shell":
        made.command = given.command
    elif tool in ("read", "edit"):
        path = given.file_path or given.notebook_path
        made.paths = (path,) if path else ()
    else:
        made.subject = given.pattern or given.url or given.query or given.description or given.skill
        made.purpose = PURPOSES.get(name)
    return made


def result(block: Block, record: Record, name: str, line: int, at: float | None) -> Result:
    """`name` is that of the tool that was called."""
    content = block.content
    text = "\n".join([part.text for part in content]) if isinstance(content, list) else content
    text = text if isinstance(text, str) else ""
    if block.is_error:
        ending, exit_code, output = _error(text, name)
    elif name == "Bash":
        ending, exit_code, output = *_quiet_ending(record.tool_use_result), text
    else:
        ending, exit_code, output = "ok", None, text
    return Result(line, at, block.tool_use_id, ending, exit_code, output, len(text))


def _quiet_ending(details: object) -> tuple[Ending, int | None]:
    if not isinstance(details, Details):
        return "ok", 0
    if details.interrupted:
        return "cancelled", None
    if details.background_task_id:
        return "unknown", None
    # A status that Claude Code finds harmless, such as grep's 1, comes without its number.
    return "ok", None if details.return_code_interpretation else 0


def _error(whole: str, name: str) -> tuple[Ending, int | None, str]:
    text = whole.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    if exited := EXIT_CODE.match(text):
        output = text[exited.end() :]
        stopped = output.startswith("[Request interrupted")
        return "cancelled" if stopped else "failed", int(exited[1]), output
    if REFUSED.match(text):
        said = REASON.search(text)
        reason = text[said.end() :].partition(AFTER_THE_REASON)[0].strip() if said else ""
        return "refused", None, "" if reason.startswith(ASKED_TO_TALK) else reason
    if CANCELLED.match(text):
        return "cancelled", None, text
    if DENIED.match(text):
        return "denied", None, text
    # Some versions give the user's answer to a plan bare, as if it were the tool's error.
    return "refused" if name == "ExitPlanMode" and text == whole else "failed", None, text
