from __future__ import annotations

from typing import TYPE_CHECKING

from jouet.cli import here
from jouet.cli.output import progress, show, warn
from jouet.cli.selectors import Project, Since
from jouet.text import count

if TYPE_CHECKING:
    from jouet.wind.importing import Imported


def import_sessions(since: Since = None, project: Project = None) -> None:
    """Add the shapes of past sessions' commands to the ledger, once each."""
    from jouet.sessions import catalog
    from jouet.wind import importing

    caller = here.caller()
    transcripts = catalog.find(caller, since=since, project=project, subagents=True)
    done = importing.run(caller, transcripts, progress)
    show(done, report(done))


def report(done: Imported) -> str:
    """Warn of what was left out, and return the summary."""
    warn(*done.problems)
    if not done.transcripts:
        return "There are no transcripts to import."
    parts = [f"Imported {count(done.added, 'call')} from {count(done.transcripts, 'transcript')}"]
    parts += [f"{done.known} already in the ledger"] * bool(done.known)
    parts += [f"{done.not_run} refused, denied or unfinished"] * bool(done.not_run)
    return "; ".join(parts) + "."
