"""Turn any exception into a message or a JSON document, and an exit code."""

from __future__ import annotations

import errno
from collections.abc import Sequence
from contextlib import suppress

import typer

import gitstate
from jouet.base.errors import (
    SANDBOX_HINT,
    Failed,
    Interrupted,
    NotFound,
    Precondition,
    Remote,
    Usage,
    describe,
)
from jouet.cli import output
from jouet.cli.commands import guess

TOOL_OF: dict[tuple[str, ...], str] = {
    ("handoff",): "handoff",
    ("wind", "adopt"): "wind_note",
    ("wind", "dismiss"): "wind_note",
    ("task", "apply"): "wind_note",
    ("work", "next"): "work_next",
    ("work", "answer"): "work_answer",
}


def with_tool(hint: str | None, args: Sequence[str]) -> str | None:
    """A sandbox's hint with the tool for this command, if it has one. Any other hint as it is."""
    words = tuple(arg for arg in args if not arg.startswith("-"))
    tool = TOOL_OF.get(words[:2]) or TOOL_OF.get(words[:1])
    if tool and hint and hint.endswith(SANDBOX_HINT):
        return f"{hint}, or use jouet's MCP tool `{tool}`"
    return hint


UNUSABLE = (errno.EISDIR, errno.ENOTDIR, errno.EACCES, errno.EPERM, errno.ENOSPC, errno.EDQUOT)


class Crash(Failed):
    """An exception that nothing expected."""


def report(error: BaseException, args: Sequence[str] = ()) -> int:
    failure = classify(error, args)
    failure.hint = with_tool(failure.hint, args)
    if isinstance(failure, Crash):
        _remember(error)
    if output.as_json:
        fields = {"code": failure.code, "message": failure.message, "hint": failure.hint}
        output.print_json({"error": fields})
    else:
        joint = " If not, " if failure.message.endswith("?") else "; "
        output.warn(joint.join(filter(None, [failure.message, failure.hint])))
    return failure.exit_code


def classify(error: BaseException, args: Sequence[str] = ()) -> Failed:
    match error:
        case Failed():
            return error
        case KeyboardInterrupt() | typer.Abort():
            return Interrupted("interrupted")
        case typer.TyperException():
            return _misuse(error, args)
        case gitstate.GitFailed():
            return Failed(str(error))
        case gitstate.Unreachable():
            return Remote(str(error))
        case gitstate.ReadOnly():
            return Precondition(str(error), hint=SANDBOX_HINT)
        case gitstate.NewerFormat():
            return Precondition(str(error), hint="upgrade jouet")
        case gitstate.GitStateError():
            return Precondition(str(error))
        case OSError(errno=number):
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            if number == errno.ENOENT:
                return NotFound(message)
            if number == errno.EROFS:
                return Precondition(message, hint=SANDBOX_HINT)
            return (Precondition if number in UNUSABLE else Failed)(message)
    return Crash(f"this is a bug in jouet: {describe(error)}")


def _misuse(error: typer.TyperException, args: Sequence[str]) -> Usage:
    context, message = getattr(error, "ctx", None), error.format_message().removesuffix(".")
    if context and (advice := guess(context.command_path.split()[1:], args, message)):
        return Usage(message.partition(". Did you mean")[0], hint=advice)
    if context and message == "Missing command":
        message += f": one of {', '.join(context.command.list_commands(context))}"
    hint = f"see `{context.command_path if context else 'jouet'} --help`"
    return Usage(message, hint=hint)


def _remember(error: BaseException) -> None:
    from jouet.base import hook_log
    from jouet.base.caller import Caller

    with suppress(OSError):  # The current folder may be gone.
        hook_log.crash(Caller.this_process(), error)
