"""Read Copilot CLI's transcripts, which are logs of events."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from jouet.agents.description import Env, describe
from jouet.agents.events import Tool
from jouet.agents.json_lines import Lines
from jouet.agents.payload import field, text
from jouet.agents.plain_steps import RECORD, Place, counts
from jouet.agents.transcript import (
    Compaction,
    Header,
    Interrupt,
    Prompt,
    Request,
    Result,
    Say,
    Step,
    Tokens,
    epoch,
)
from jouet.base.documents import Json

# Its hooks are given Claude Code's names for these tools.
KINDS: dict[str | None, Tool] = {"bash": "shell", "view": "read", "edit": "edit", "create": "edit"}
COUNTS = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")


def files(env: Env) -> Iterator[Path]:
    return (describe("copilot").folder(env) / "session-state").glob("*/events.jsonl")


def header(lines: Lines) -> Header | None:
    for _, record in lines.records(RECORD, 1):
        data = field(record, "data", dict) or {}
        if record.get("type") == "session.start" and (id := text(data, "sessionId")):
            context, started = data.get("context"), epoch(text(data, "startTime"))
            version, commit = text(data, "copilotVersion"), text(context, "headCommit")
            return Header(id, "copilot", text(context, "cwd"), started, None, version, commit)
    return None


def steps(lines: Lines, header: Header) -> Iterator[Step]:
    request = None
    for line, record in lines.records(RECORD):
        place = Place(header, line, epoch(text(record, "timestamp")))
        data = field(record, "data", dict) or {}
        content = text(data, "content")
        match record.get("type"):
            # A message that has a source, or is for a subagent, wasn't typed.
            case "user.message" if content and not (data.get("source") or record.get("agentId")):
                yield Prompt(line, place.at, content)
            case "assistant.message":
                request = text(data, "apiCallId")
                if content:
                    yield Say(line, place.at, content)
            case "session.usage_record":
                yield _request(place, data.get("usage"))
            case "tool.execution_start":
                id, name = text(data, "toolCallId"), text(data, "toolName")
                call = place.call(id, name, data.get("arguments"), KINDS.get(name))
                call.request = request
                yield call
            case "tool.execution_complete":
                yield _result(place, data)
            case "session.compaction_complete":
                yield Compaction(line, place.at)
            case "abort":
                yield Interrupt(line, place.at)


def _request(place: Place, usage: object) -> Request:
    read, cached, stored, written = counts(usage, *COUNTS)
    tokens = Tokens(max(read - cached - stored, 0), cached, stored, written)
    return place.request(text(usage, "apiCallId"), text(usage, "model"), tokens)


def _result(place: Place, data: Json) -> Result:
    output = text(data.get("result"), "content") or text(data.get("error"), "message") or ""
    code = field(data.get("shellExecution"), "exitCode", int)
    return place.result(text(data, "toolCallId"), output, failed=not data.get("success"), code=code)
