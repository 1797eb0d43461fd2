"""Explain that the chosen dates contain no model calls."""

from __future__ import annotations

from datetime import date
from pathlib import Path

from jouet.base.caller import Caller

NO_SESSIONS = (
    "No sessions yet. Work for a while with Claude Code, Codex or Gemini CLI, which keep the"
    " transcripts that jouet reads, and then look again."
)
NO_USAGE = "The sessions in this window don't record how many tokens they used."


def session_dates(caller: Caller, project: Path | None) -> list[date]:
    """The day on which each session began, in order."""
    from jouet.sessions import catalog

    found = catalog.find(caller, project=project)
    return sorted(date.fromtimestamp(one.header.started or one.modified) for one in found)
