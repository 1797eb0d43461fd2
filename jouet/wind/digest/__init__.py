"""A session reduced to what a reviewer needs. A digest is returned, and never stored."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from jouet import redact
from jouet.caller import Caller
from jouet.sessions import reading
from jouet.sessions.session import Session
from jouet.wind.digest import corrections, effort, failures, itself, repeats, timeline
from jouet.wind.digest.calls import Calls
from jouet.wind.digest.model import NAME, PROMPT, Digest, Report
from jouet.wind.digest.shared import shared
from jouet.wind.privacy import Privacy


def report(caller: Caller, transcripts: Iterable[Path]) -> Report:
    digests = [of(caller, reading.read(path)) for path in transcripts]
    return Report(shared(digests), digests)


def of(caller: Caller, session: Session) -> Digest:
    with redact.for_folder(session.header.cwd):
        made = _digest(session, Privacy(caller.places.home, session.header.cwd))
        redact.require_rules()
    return made


def _digest(session: Session, privacy: Privacy) -> Digest:
    header, calls = session.header, Calls(session, privacy)
    categories, patterns = effort.costs(session)
    return Digest(
        id=privacy.quote(header.id, PROMPT),
        harness=privacy.quote(header.harness, NAME),
        transcript=privacy.local(session.path),
        folder=privacy.quote(header.cwd or "", PROMPT * 2),
        redacted_with=privacy.rules(),
        lines=session.lines,
        passed_over=session.passed_over,
        seconds=effort.between(header.started, session.ended),
        prompts=len(session.prompts),
        calls=len(session.uses),
        requests=len(session.requests),
        compactions=len(session.compactions),
        tokens=session.tokens,
        cache_split=effort.cache_split(session),
        jouet=itself.find(calls),
        corrections=corrections.find(calls),
        failures=failures.find(calls),
        long_calls=effort.long_calls(calls),
        categories=categories,
        patterns=patterns,
        rereads=repeats.rereads(calls),
        retyped=repeats.retyped(calls),
        timeline=timeline.phases(calls),
    )
