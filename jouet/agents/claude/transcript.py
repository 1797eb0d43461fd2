"""Read Claude Code's transcripts, which have one record a line, and one for each message block."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Raw, ValidationError

from jouet.agents.claude.records import (
    ARGUMENTS,
    ATTACHMENT,
    BOOKKEEPING,
    RECORD,
    Arguments,
    Block,
    Details,
    Message,
    Origin,
    Record,
    Usage,
    blocks_of,
)
from jouet.agents.description import describe
from jouet.agents.json_lines import OPENING_LINES, UNKNOWN, Lines
from jouet.agents.plain_steps import is_our_denial
from jouet.agents.transcript import (
    Branch,
    Compaction,
    Ending,
    Header,
    Interrupt,
    Prompt,
    Purpose,
    Recent,
    Request,
    Result,
    Say,
    Step,
    Title,
    Tokens,
    ToolCall,
    epoch,
)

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


def tool_call(block: Block, record: Record, line: int, at: float | None) -> ToolCall:
    try:
        given = ARGUMENTS.decode(block.input or b"{}")
    except (ValidationError, UnicodeDecodeError):
        given = Arguments()
    name = block.name
    tool = describe("claude").tools.get(name) or ("mcp" if name.startswith("mcp__") else "other")
    made = ToolCall(line, at, block.id, tool, name, cwd=record.cwd, subagent=record.is_sidechain)
    made.input = block.input or Raw(b"{}")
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
    if DENIED.match(text) or is_our_denial(text):
        return "denied", None, text
    # Some versions give the user's answer to a plan bare, as if it were the tool's error.
    return "refused" if name == "ExitPlanMode" and text == whole else "failed", None, text


SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A message's own usage leaves out the tokens of these kinds of iteration.
BILLED_APART = ("advisor_message", "compaction")
INTERRUPTION = "[Request interrupted by user"
# The user's own words may follow one of these.
PREAMBLE = re.compile(r"(?s)(?:\s*<(system-reminder|ide_\w+)>.*?</\1>)*+\s*")
NOT_TYPED = re.compile(
    r"<(?:(?:local-)?command-\w+|bash-\w+|task-notification|teammate-message|system-reminder"
    r"|user-memory-input|[\w-]+-hook|tick)[ >]"
    r"|This session is being continued from a previous|Caveat: The messages below were generated"
    r"|Base directory for this skill:|\w+ hook feedback:|\[Image[: ][^\n\]]*\]$"
)


def files(env: Mapping[str, str]) -> Iterator[Path]:
    projects = describe("claude").folder(env) / "projects"
    yield from projects.glob("*/*.jsonl")
    yield from projects.glob("*/*/subagents/**/agent-*.jsonl")


def header(lines: Lines) -> Header | None:
    if not any(_is_ours(record) for _, record in lines.records(RECORD, OPENING_LINES)):
        return None
    name = lines.path.name.partition(".")[0]
    said = (record for _, record in lines.records(RECORD) if record.message and record.session_id)
    first = next(said, None)
    if first is None:
        return Header(name, "claude")
    started = epoch(first.timestamp)
    if first.is_sidechain and (first.agent_id or name.startswith("agent-")):
        own = f"agent-{first.agent_id}" if first.agent_id else name
        return Header(own, "claude", first.cwd, started, parent=first.session_id)
    # A resumed session begins with copies of records that bear the earlier session's id.
    own = name if SESSION_ID.fullmatch(name) else first.session_id or name
    version = first.version if isinstance(first.version, str) else None
    return Header(own, "claude", first.cwd, started, version=version)


def steps(lines: Lines, header: Header) -> Iterator[Step]:
    tools: Recent[str] = Recent()
    counted = branch = None
    for line, record in lines.records(RECORD):
        if record.type in BOOKKEEPING:
            if title := record.custom_title or record.ai_title:
                yield Title(line, None, title, bool(record.custom_title))
            continue
        if record.type == "progress":
            nested = record.data.message if record.data else None
            if not (record.data and isinstance(nested, Record)):
                continue
            nested.is_sidechain, nested.agent_id = True, record.data.agent_id
            nested.cwd, record = nested.cwd or record.cwd, nested
        inline = record.is_sidechain and not header.parent
        if inline and _has_own_file(record.agent_id, lines.path):
            continue
        if record.git_branch and record.git_branch != branch and not inline:
            branch = record.git_branch
            yield Branch(line, None, branch)
        kind, message = record.type, record.message
        if kind == "assistant" and message:
            # Most blocks only repeat the usage of the block before.
            if message.id and (message.id, message.usage) == counted:
                message.usage = None
            else:
                counted = message.id, message.usage
            yield from _from_model(record, message, line, tools, speaks=not inline)
        elif kind == "user" and message:
            yield from _to_model(record, message, line, tools)
        elif kind == "attachment":
            try:
                yield from _queued(record, line)
            except (ValidationError, UnicodeDecodeError):
                lines.passed_over[UNKNOWN] += 1
        elif kind == "system":
            if record.subtype == "compact_boundary" and not inline:
                yield Compaction(line, epoch(record.timestamp))
        else:
            lines.passed_over[UNKNOWN] += 1


def turn_folder(record: Record) -> str | None:
    return record.cwd


def _is_ours(record: Record) -> bool:
    if record.type in ("user", "assistant"):
        return bool(record.session_id and record.message and record.message.parts is None)
    known = record.type in BOOKKEEPING and bool(record.session_id or record.leaf_uuid)
    return known or record.type == "file-history-snapshot"


def _has_own_file(agent: str | None, path: Path) -> bool:
    """A subagent's own file has the whole of what its parent's shows a part of."""
    folders = (path.parent / path.name.partition(".")[0] / "subagents", path.parent)
    return bool(agent) and any(os.path.exists(f"{at}/agent-{agent}.jsonl") for at in folders)


def _from_model(
    record: Record, message: Message, line: int, tools: Recent[str], *, speaks: bool
) -> Iterator[Step]:
    if message.model == "<synthetic>":
        return
    at = epoch(record.timestamp)
    request = message.id or record.uuid or f"{record.session_id}:{line}"
    if usage := message.usage:
        yield _request(request, message.model, usage, record, line, at)
        for number, inner in enumerate(usage.iterations or ()):
            if inner.type in BILLED_APART:
                model = inner.model or (message.model if inner.type == "compaction" else None)
                aside = _request(f"{request}:{number}", model, inner, record, line, at)
                aside.aside = True
                yield aside
    for block in blocks_of(message.content):
        if block.type == "tool_use":
            tools[block.id] = block.name
            call = tool_call(block, record, line, at)
            call.request = request
            yield call
        elif block.text and speaks:
            yield Say(line, at, block.text)


def _request(
    id: str, model: str | None, usage: Usage, record: Record, line: int, at: float | None
) -> Request:
    tokens = Tokens(
        usage.input_tokens or 0,
        usage.cache_read_input_tokens or 0,
        usage.cache_creation_input_tokens or 0,
        usage.output_tokens or 0,
    )
    cache_reported = usage.cache_read_input_tokens is not None
    made = Request(line, at, id, model, tokens, cache_reported, record.is_sidechain)
    if writes := usage.cache_creation:
        made.cache_write_1h = writes.ephemeral_1h_input_tokens or 0
    if usage.speed and usage.speed != "standard":
        made.speed = usage.speed
    return made


def _to_model(record: Record, message: Message, line: int, tools: Recent[str]) -> Iterator[Step]:
    at, blocks = epoch(record.timestamp), blocks_of(message.content)
    has_text = False
    for block in blocks:
        if block.type == "tool_result":
            yield result(block, record, tools.get(block.tool_use_id, ""), line, at)
        elif block.text:
            has_text = True
    if has_text and not (record.is_sidechain or record.is_meta or record.is_compact_summary):
        yield from _typed(blocks, record.origin, line, at)


def _queued(record: Record, line: int) -> Iterator[Step]:
    """What the user types while the agent works reaches it as an attachment."""
    sent = ATTACHMENT.decode(record.attachment or b"null")
    if not sent or sent.type != "queued_command" or sent.command_mode != "prompt":
        return
    if not (sent.is_meta or record.is_sidechain):
        yield from _typed(blocks_of(sent.prompt), sent.origin, line, epoch(record.timestamp))


def _typed(
    blocks: list[Block], origin: Origin | None, line: int, at: float | None
) -> Iterator[Step]:
    if origin and origin.kind != "human":
        return
    typed = []
    for text in [block.text for block in blocks if block.text]:
        preamble = PREAMBLE.match(text)
        text = text[preamble.end() if preamble else 0 :].rstrip()
        if text.startswith(INTERRUPTION):
            yield Interrupt(line, at)
            text = text.partition("]")[2].lstrip()
        if text and not NOT_TYPED.match(text):
            typed.append(text)
    if typed:
        yield Prompt(line, at, "\n".join(typed))
