"""What a Codex call asks for, in each of the forms that its tools have had."""

from __future__ import annotations

import re
import shlex

from msgspec import DecodeError, Raw, json

from jouet.agents.codex.records import ARGUMENTS, Arguments, Payload
from jouet.agents.payload import folder_of_call, text
from jouet.agents.transcript import Purpose, ToolCall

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
    if not isinstance(payload.arguments, str):
        return payload.action or Arguments(input=payload.input)
    try:
        return ARGUMENTS.decode(payload.arguments)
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
