"""An error says what happened and what to do, and its class decides the exit code."""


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
