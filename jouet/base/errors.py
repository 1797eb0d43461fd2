"""Define the errors, which say what happened and what to do. The class decides the exit code."""

from typing import NamedTuple

SANDBOX_HINT = "in a sandbox, ask the user to approve running this outside it"


class Failed(Exception):
    code = "failed"
    exit_code = 1

    def __init__(self, message: str, *, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class Usage(Failed):
    code = "usage"
    exit_code = 2


class NotFound(Failed):
    code = "not_found"
    exit_code = 3


class Precondition(Failed):
    code = "precondition"
    exit_code = 4


class Remote(Failed):
    code = "remote"
    exit_code = 5


class TimedOut(Failed):
    code = "timed_out"
    exit_code = 124


class Interrupted(Failed):
    code = "interrupted"
    exit_code = 130


class Problem(NamedTuple):
    """Something to tell the user about, which stops nothing."""

    code: str
    message: str
    fix: str
    """A command to run."""
    agent: str | None = None


def describe(error: BaseException) -> str:
    """An unexpected exception and where it was raised, on one line."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    text = f"{type(error).__name__}: {error}"
    if trace is None:
        return text
    file = "/".join(trace.tb_frame.f_code.co_filename.split("/")[-2:])
    return f"{text} (at {file}:{trace.tb_lineno})"
