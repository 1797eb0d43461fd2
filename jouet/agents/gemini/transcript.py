"""Read Gemini CLI's chats. A message is written again, whole, each time that it changes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from jouet.agents.description import describe
from jouet.agents.gemini import records
from jouet.agents.gemini.hook_format import exit_code
from jouet.agents.gemini.records import RECORD, Call, Record, parts, text_of
from jouet.agents.json_lines import UNKNOWN, Lines
from jouet.agents.payload import PATH_FIELDS, folder_of_call, text
from jouet.agents.transcript import (
    Compaction,
    Ending,
    Header,
    Interrupt,
    Prompt,
    Purpose,
    Request,
    Result,
    Say,
    Step,
    Tokens,
    ToolCall,
    epoch,
)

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


def tool_call(found: Call, message: Record, header: Header, line: int) -> ToolCall:
    name, args = found.name, found.args
    tool = describe("gemini").tools.get(name, "mcp" if name.startswith("mcp_") else "other")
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
    elif ending == "ok" and describe("gemini").tools.get(found.name) == "shell":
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


FOLDER_MARKER = ".project_root"
WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\n +- (.+)")
HOOK_CONTEXT = re.compile(r"(?s)\A(?:\s*<hook_context>.*?</hook_context>)++")
NOT_TYPED = ("<session_context>", "System: ", "[System")
NOTICES = ("info", "warning", "error")


def files(env: Mapping[str, str]) -> Iterable[Path]:
    projects = describe("gemini").folder(env) / "tmp"
    found = [*projects.glob("*/chats/session-*.json*"), *projects.glob("*/chats/*/*.json*")]
    chats = [path for path in found if path.suffix in (".json", ".jsonl")]
    # Gemini leaves the old file behind when it converts a chat, or renames a project's folder.
    chats.sort(key=lambda path: (path.suffix == ".jsonl", _marked_folder(path) is not None))
    return {path.stem: path for path in chats}.values()


def header(lines: Lines) -> Header | None:
    chat = records.description(lines)
    if chat is None or chat.session_id is None:
        return None
    cwd = _marked_folder(lines.path) or next(iter(chat.directories or ()), None) or _told(lines)
    parent = lines.path.parent.name if chat.kind == "subagent" else None
    return Header(chat.session_id, "gemini", cwd, epoch(chat.start_time), parent)


def steps(lines: Lines, header: Header) -> Iterator[Step]:
    # Hashes, because a checkpoint may write the oldest message again and so none can be forgotten.
    seen: set[int] = set()

    def is_new(*what: str | None) -> bool:
        before = len(seen)
        seen.add(hash(what))
        return len(seen) > before

    for line, message in records.messages(lines):
        at, said = epoch(message.timestamp), text_of(message.display_content or message.content)
        if message.type not in ("user", "gemini", *NOTICES):
            lines.passed_over[UNKNOWN] += 1
            continue
        if message.tokens and message.id:
            yield _request(message.id, message.tokens, message, header, line)
        if said and is_new("text", message.id):
            yield from _spoken(message.type, said, header, line, at)
        for call in message.tool_calls or ():
            if is_new("call", call.id):
                yield tool_call(call, message, header, line)
            if call.status in ENDED and is_new("result", call.id):
                yield result(call, line)


def _request(id: str, used: records.Usage, message: Record, header: Header, line: int) -> Request:
    fresh = max(used.input - used.cached, 0) + used.tool
    tokens = Tokens(fresh, used.cached, 0, used.output + used.thoughts)
    at = epoch(message.timestamp)
    return Request(line, at, id, message.model, tokens, subagent=bool(header.parent))


def _spoken(kind: str, said: str, header: Header, line: int, at: float | None) -> Iterator[Step]:
    if kind == "gemini":
        yield Say(line, at, said)
    elif kind in NOTICES:
        if said == "Request cancelled.":
            yield Interrupt(line, at)
    elif said.rstrip("`\n ").endswith("</state_snapshot>"):
        yield Compaction(line, at)
    elif not header.parent:
        typed = HOOK_CONTEXT.sub("", said).strip()
        if typed and not typed.startswith(NOT_TYPED):
            yield Prompt(line, at, typed)


def _marked_folder(chat: Path) -> str | None:
    for chats in chat.absolute().parents[:2]:
        if chats.name == "chats":
            with suppress(OSError):
                return os.fsdecode((chats.parent / FOLDER_MARKER).read_bytes()).strip() or None
    return None


def _told(lines: Lines) -> str | None:
    """The folder that the first message names, for a chat that was copied elsewhere."""
    named = (WORKSPACE.search(text_of(record.content)) for _, record in lines.records(RECORD, 2))
    return next((found[1] for found in named if found), None)
