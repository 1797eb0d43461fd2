"""From a file to a `Session`, whichever agent wrote it."""

from __future__ import annotations

import os
from pathlib import Path

from jouet import agents
from jouet.agents.lines import Lines
from jouet.agents.transcript import Header
from jouet.errors import NotFound, Precondition
from jouet.sessions.gathering import SAY, Gathering
from jouet.sessions.session import Session


def identify(path: Path) -> tuple[agents.Reader, Header]:
    """Tell the format from the first records, and never from the file's name or place."""
    if not os.path.exists(path):
        raise NotFound(f"{path} does not exist")
    if not os.path.isfile(path):
        raise Precondition(f"{path} is not a transcript: it is not a regular file")
    if not os.path.getsize(path):
        raise Precondition(f"{path} is not a transcript: it is empty")
    for reader in agents.readers().values():
        if header := reader.header(Lines(path)):
            return reader, header
    raise Precondition(
        f"{path} is not a transcript of any agent that jouet reads",
        hint="`jouet sessions` lists those that are",
    )


def read(path: Path, *, texts: bool = True, said: int = SAY) -> Session:
    """Without `texts`, the outputs and what the agent said are left empty, which is quicker.

    `said` is how many characters are kept of each thing that it said.
    """
    reader, header = identify(path)
    lines = Lines(path)
    found = Gathering(reader.steps(lines, header), texts=texts, said=said)
    return Session(
        path=path,
        header=header,
        prompts=found.prompts,
        interrupts=found.interrupts,
        says=found.says,
        compactions=found.compactions,
        requests=list(found.requests.values()),
        # A reader may learn of a call only when it ends.
        uses=sorted(found.uses.values(), key=lambda use: use.call.line),
        lines=lines.count,
        ended=found.ended,
        passed_over=dict(lines.passed_over + found.passed_over),
    )
