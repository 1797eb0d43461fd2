"""The one error handler: any exception becomes a line or a JSON document, and an exit code."""

from __future__ import annotations

import errno
from collections.abc import Sequence
from contextlib import suppress

import typer

import gitstate
from jouet.cli import output, sandbox
from jouet.errors import (
    SANDBOX_HINT,
    Failed,
    Interrupted,
    NotFound,
    Precondition,
    Remote,
    Usage,
    describe,
)

UNUSABLE = (errno.EISDIR, errno.ENOTDIR, errno.EACCES, errno.EPERM, errno.ENOSPC, errno.EDQUOT)


class Crash(Failed):
    """An exception that nothing expected."""


def report(error: BaseException, args: Sequence[str] = ()) -> int:
    failure = classify(error)
    failure.hint = sandbox.with_tool(failure.hint, args)
    if isinstance(failure, Crash):
        _remember(error)
    if output.as_json:
        fields = {"code": failure.code, "message": failure.message, "hint": failure.hint}
        output.print_json({"error": fields})
    else:
        joint = " If not, " if failure.message.endswith("?") else "; "
        output.warn(joint.join(filter(None, [failure.message, failure.hint])))
    return failure.exit_code


def classify(error: BaseException) -> Failed:
    match error:
        case Failed():
            return error
        case KeyboardInterrupt() | typer.Abort():
            return Interrupted("interrupted")
        case typer.TyperException():
            return _misuse(error)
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


def _misuse(error: typer.TyperException) -> Usage:
    context, message = getattr(error, "ctx", None), error.format_message().removesuffix(".")
    if context and message == "Missing command":
        message += f": one of {', '.join(context.command.list_commands(context))}"
    hint = f"see `{context.command_path if context else 'jouet'} --help`"
    return Usage(message, hint=hint)


def _remember(error: BaseException) -> None:
    from jouet import hooklog
    from jouet.caller import Caller

    with suppress(OSError):  # The current folder may be gone.
        hooklog.crash(Caller.this_process(), error)
