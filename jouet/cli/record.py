"""Implement `jouet record`."""

import sys
from typing import Annotated

from typer import Argument

from jouet.base.errors import Usage
from jouet.base.text import count, some
from jouet.cli import here
from jouet.cli.output import show, warn
from jouet.sessions import recording


def record(
    session: Annotated[str, Argument(metavar="SESSION", help="Its id. A later call adds to it.")],
) -> None:
    """Keep a transcript for any other agent, from JSON lines on standard input.

    \b
    {"t": "prompt", "text": "run the tests"}
    {"t": "tool", "name": "shell", "input": "make test", "result": "ok", "exit_code": 0}
    {"t": "say", "text": "They pass."}
    """
    if sys.stdin is None or sys.stdin.isatty():
        raise Usage("the events come on standard input", hint="`jouet record --help` shows them")
    done = recording.record(here.caller(), session, sys.stdin.buffer)
    if done.ignored_fields:
        warn(f"unknown fields were not stored: {some(done.ignored_fields)}")
    show(done, f"Recorded {count(done.events, 'event')} in {done.session}.")
