"""Match Codex's calls with their ends, which come as outputs, as events, or as both."""

from __future__ import annotations

from collections.abc import Iterator
from urllib.parse import unquote

from msgspec import Raw, Struct
from msgspec.structs import replace

from jouet.agents.codex import outputs
from jouet.agents.codex.javascript_calls import Cells
from jouet.agents.codex.records import Payload, string_in, text_of
from jouet.agents.transcript import Recent, Result, Step, ToolCall


class Made(Struct, gc=False):
    """What is remembered of a call until it ends."""

    id: str
    name: str
    at: float | None
    shell: bool
    polls: str | None
    """The process that a `write_stdin` asks after."""
    ended: bool = False
    """An event has told how, which no output's text improves on."""


class Calls:
    def __init__(self) -> None:
        self.made: Recent[Made] = Recent()
        self.running: Recent[Made] = Recent()
        self.cells = Cells()

    def call(self, call: ToolCall, payload: Payload) -> Iterator[Step]:
        """`call` has what the rollout knows, such as its line and folder, and nothing else yet."""
        call.id = payload.call_id or payload.id or call.id
        call.name = payload.name or payload.type.removesuffix("_call")
        if payload.namespace and payload.namespace.startswith("mcp__"):
            call.name = f"{payload.namespace.removesuffix('__')}__{call.name}"
        given = outputs.arguments(payload)
        written = string_in(payload.arguments)
        call.input = None if written is None else Raw(written)
        outputs.describe(call, given)
        polls = str(given.session_id) if call.name == "write_stdin" else None
        self.made[call.id] = Made(call.id, call.name, call.at, call.tool == "shell", polls)
        if call.name == "exec":
            yield from self.cells.start(call, string_in(payload.input) or "")
            return
        yield call
        if payload.type == "web_search_call":
            yield outputs.from_event(payload, call.id, call.line, call.at)

    def output(self, payload: Payload, line: int, at: float | None) -> Iterator[Step]:
        made = self.made.get(payload.call_id or "")
        if made is None:
            return
        text = text_of(payload.output)
        result = Result(line, at, made.id, "ok", output=text, size=len(text))
        if made.name == "exec":
            yield from self.cells.finish(result)
            return
        process = outputs.from_text(result, shell=made.shell)
        if made.polls:
            if result.exit_code is not None:
                yield from self._late_end(made.polls, result)
                result.ending, result.exit_code = "ok", None
        elif process:
            self.running[process] = made
        if not made.shell:
            result.exit_code = None
        yield result

    def event(self, call: ToolCall, item: Payload, began: float | None) -> Iterator[Step]:
        """Something has ended. If the model didn't call it directly, a cell did."""
        if item.source in ("user_shell", "unified_exec_interaction"):
            return
        call.id = item.call_id or item.id or call.id
        result = outputs.from_event(item, call.id, call.line, call.at)
        if began and call.at:
            result.seconds, call.at = max(call.at - began, result.seconds or 0), began
        made = self.made.get(call.id)
        if made and made.name != "exec":
            if made.shell:
                made.ended = True
                yield result
            return
        if item.changes is not None:
            call.tool, call.name, call.paths = "edit", "apply_patch", tuple(item.changes)
            call.input = outputs.as_patch(item.changes)
        elif item.server:
            call.tool, call.name = "mcp", f"mcp__{item.server}__{item.tool}"
        elif item.command:
            call.tool, call.name, call.command = (
                "shell",
                "exec_command",
                outputs.script(item.command),
            )
            call.cwd = _folder(item.cwd) if item.cwd else call.cwd
        else:
            return
        yield from self.cells.event(call, result)

    def _late_end(self, process: str, poll: Result) -> Iterator[Result]:
        made = self.running.pop(process, None)
        if made and not made.ended:
            seconds = max(poll.at - made.at, 0) if poll.at and made.at else None
            yield replace(poll, call=made.id, size=0, seconds=seconds)


def _folder(cwd: str) -> str:
    return unquote(cwd.removeprefix("file://")) if cwd.startswith("file://") else cwd
