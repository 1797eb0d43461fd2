"""Suggest reviewing a session that went badly, but not too often."""

from __future__ import annotations

import json
from datetime import UTC, datetime
from pathlib import Path

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.locks import locked
from jouet.base.settings import WIND_REVIEW_CORRECTIONS, WIND_REVIEW_EVERY
from jouet.base.text import count
from jouet.sessions import reading
from jouet.wind import digest
from jouet.wind.digest.record import Digest
from jouet.wind.note import Note, key_of
from jouet.wind.notebook import Notebook
from jouet.wind.review import TURNS, queueing, shown_to_reviewer, transcript_versions
from jouet.wind.review.transcript_versions import Receipts

FAILED_RETRIES = 6
POLLING_SECONDS = 600
POLLING = ("ci_polling", "process_polling")
PATIENCE_SECONDS = 1


def consider(caller: Caller, transcript: Path) -> Note | None:
    from jouet.recall import is_forgotten

    version = transcript_versions.of(transcript)
    shown_to_reviewer.drop_old(caller, caller.places.state / TURNS)
    if is_forgotten(caller, version.session) or not _has_its_turn(caller, version.session):
        return None
    session = reading.read(transcript)
    trouble = _trouble(caller, digest.of(caller, session))
    if not trouble or Receipts(caller).has(version):
        return None
    now = datetime.fromtimestamp(caller.clock(), UTC)
    note = Note(
        key=key_of("review", version.session),
        kind="review",
        noticed=f"session {version.session[:8]} ({now.astimezone():%Y-%m-%d}) had {trouble}",
        created=now,
        repository=transcript_versions.repository_at(version.project),
        review=version.session,
    )
    with locked(_pace(caller).with_suffix(".flock"), PATIENCE_SECONDS):
        if not (_is_time(caller, _since(caller)) and Notebook(caller, daily_cap=None).add([note])):
            return None
        files.replace(_pace(caller), json.dumps([version.session]).encode())
        queueing.add(caller, version)
    return note


def _trouble(caller: Caller, found: Digest) -> str | None:
    corrections = sum(not each.after_interrupt for each in found.corrections)
    retries = sum(each.failed for each in found.failures if each.attempts > 1)
    polling = sum(each.seconds for each in found.categories if each.name in POLLING)
    enough = max(caller.settings[WIND_REVIEW_CORRECTIONS], 1)
    if corrections < enough and retries < FAILED_RETRIES and polling < POLLING_SECONDS:
        return None
    figures = (
        corrections and count(corrections, "user correction"),
        retries and count(retries, "failed retry", "failed retries"),
        polling >= 60 and f"{count(int(polling // 60), 'minute')} of polling",
    )
    return ", ".join(figure for figure in figures if isinstance(figure, str))


def _has_its_turn(caller: Caller, session: str) -> bool:
    """Count the session among those since the last suggestion, and say if they are enough."""
    with locked(_pace(caller).with_suffix(".flock"), PATIENCE_SECONDS):
        since = _since(caller)
        if not _is_time(caller, since) and session not in since:
            since.append(session)
            files.replace(_pace(caller), json.dumps(since).encode())
    return since[:1] != [session] and _is_time(caller, since)


def _is_time(caller: Caller, since: list[str]) -> bool:
    return not since or len(since) > caller.settings[WIND_REVIEW_EVERY]


def _since(caller: Caller) -> list[str]:
    """The session that was last suggested, and then those seen after it."""
    try:
        return list(json.loads(_pace(caller).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return []


def _pace(caller: Caller) -> Path:
    return caller.places.state / "wind-reviews" / "pace.json"
