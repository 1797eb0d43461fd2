"""Tell how a Codex call ended, from the text that the model was given or from an event."""

from __future__ import annotations

import re
import shlex

from msgspec import DecodeError, Raw, Struct, json
from msgspec.json import Decoder

from jouet.agents.codex.records import ARGUMENTS, Arguments, Payload, string_in
from jouet.agents.payload import folder_of_call, text
from jouet.agents.transcript import Ending, Purpose, Result, ToolCall

SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
READS = ("read_file", "view_image")
PURPOSES: dict[str, Purpose] = {
    **dict.fromkeys(("grep_files", "list_dir"), "search"),
    **dict.fromkeys(("spawn_agent", "send_input", "send_message", "followup_task"), "subagent"),
    **dict.fromkeys(("close_agent", "resume_agent"), "subagent"),
    **dict.fromkeys(("write_stdin", "wait", "wait_agent"), "wait"),
    "web_search": "web",
}
PATCHED = re.compile(r"\n\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)")


def arguments(payload: Payload) -> Arguments:
    if (written := string_in(payload.arguments)) is None:
        return payload.action or Arguments(input=string_in(payload.input))
    try:
        return ARGUMENTS.decode(written)
    except (DecodeError, RecursionError):
        return Arguments()


def describe(call: ToolCall, given: Arguments) -> ToolCall:
    """Fill in a call that has only its name."""
    name, argv = call.name, given.command
    if isinstance(argv, list) and argv[:1] == ["apply_patch"]:
        name, given = "apply_patch", Arguments(input=argv[-1])
    if name in SHELLS:
        call.tool, call.command = "shell", given.cmd or script(argv)
        call.cwd = folder_of_call(call.cwd, given.workdir)
    elif name == "apply_patch":
        call.tool, call.paths = "edit", tuple(dict.fromkeys(PATCHED.findall(given.input or "")))
        call.input = given.input
    elif name in READS:
        call.tool, call.paths = "read", tuple(filter(None, [given.file_path or given.path]))
    else:
        call.tool = "mcp" if name.startswith("mcp__") else "other"
        call.purpose = PURPOSES.get(name)
        call.subject = given.pattern or given.query or given.url or given.message
    return call


def as_patch(changes: dict[str, Raw]) -> str:
    """The lines that an event's changes add, in the form that the model wrote them in."""
    lines = []
    for path, raw in changes.items():
        try:
            change = json.decode(raw)
        except (ValueError, DecodeError, RecursionError):
            continue
        lines += [f"*** Update File: {path}", text(change, "unified_diff") or ""]
        if text(change, "type") == "add":
            lines += (f"+{line}" for line in (text(change, "content") or "").split("\n"))
    return "\n".join(lines)


def script(command: list[str] | str | None) -> str | None:
    """The command as the model wrote it, without the shell that Codex put around it."""
    if not isinstance(command, list):
        return command
    if len(command) == 3 and command[0].endswith("sh") and command[1] in ("-c", "-lc"):
        return command[2]
    return shlex.join(command)


# Only what comes before "Output:" is Codex's own. A command could print these lines too.
STATUS = re.compile(
    r"(?m)^(?:Chunk ID: \w+\n)?(?:Exit code: (?P<old>-?\d{1,10})\n)?"
    r"Wall time:? (?P<seconds>\d{1,9}(?:\.\d+)?) seconds\n"
    r"(?:Process exited with code (?P<code>-?\d{1,10})\n"
    r"|Process running with session ID (?P<process>\d+)\n)?"
    r"(?:(?:Original token count|Total output lines): \d+\n)*Output:\n?"
)
WORDS: dict[Ending, re.Pattern[str]] = {
    "refused": re.compile(r"rejected by user"),
    "denied": re.compile(
        r"blocked by PreToolUse hook|SandboxDenied|Sandbox\(Denied|failed in sandbox"
        r"|blocked by policy|Rejected\(|^patch rejected|^approval policy is"
    ),
    "cancelled": re.compile(r"^(?:Wall time: .*\n)?aborted(?: by user|$)"),
    "failed": re.compile(r"^(?:[\w/]+ ){0,2}failed\b|^unsupported (?:custom tool )?call|^error:"),
}
OPENING = 2000
"""How far into an output Codex's own words can be."""


class Metadata(Struct):
    exit_code: int
    duration_seconds: float | None = None


class Wrapped(Struct):
    output: str
    metadata: Metadata


WRAPPED = Decoder(Wrapped)


def from_text(result: Result, *, shell: bool) -> str | None:
    """Fill in the result from its output. Returns the id of a process that is still running."""
    text = result.output
    if text.startswith(("Command: ", "Chunk ID: ", "Exit code: ", "Wall time")) and (
        status := STATUS.search(text)
    ):
        result.output, result.seconds = text[status.end() :], float(status["seconds"])
        if code := status["code"] or status["old"]:
            _exited(result, int(code))
        elif shell:
            result.ending = "unknown"
        return status["process"]
    if wrapped := _unwrapped(text):
        result.output, result.seconds = wrapped.output, wrapped.metadata.duration_seconds
        _exited(result, wrapped.metadata.exit_code)
        return None
    result.ending = in_words(text) or ("unknown" if shell else "ok")
    if result.ending == "refused":
        result.output = ""
    return None


def in_words(text: str) -> Ending | None:
    first = "\n".join(text[:OPENING].split("\n", 2)[: 2 if text.startswith("Wall time") else 1])
    if first.startswith(("{", "[")):
        return None
    return next((ending for ending, words in WORDS.items() if words.search(first)), None)


def from_event(event: Payload, call: str, line: int, at: float | None) -> Result:
    result = Result(line, at, call, "ok", output=event.aggregated_output or "")
    if event.duration:
        result.seconds = event.duration.secs + event.duration.nanos / 1e9
    if event.status == "declined":
        result.ending, result.output = "refused", ""
    elif event.exit_code is not None:
        _exited(result, event.exit_code)
    elif event.status == "failed":
        result.ending = "failed"
    return result


def _exited(result: Result, code: int) -> None:
    # Codex writes -1 for a command that never gave a status.
    if code == -1:
        result.ending = "unknown"
    else:
        result.ending, result.exit_code = "failed" if code else "ok", code


def _unwrapped(text: str) -> Wrapped | None:
    try:
        return WRAPPED.decode(text) if text.startswith("{") else None
    except (DecodeError, RecursionError):
        return None
