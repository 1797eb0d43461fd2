"""Choose the sessions that need a review, and queue each for one reviewer at a time.

A session is one item, so it has one reviewer at a time.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from jouet import agents
from jouet.agents.json_lines import TOO_LONG, UNKNOWN, Lines
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.llm.queue import Item, Lease, Queue, item_id
from jouet.sessions import catalog, reading
from jouet.wind.review import transcript_versions
from jouet.wind.review.transcript_versions import Receipts, Version

SESSION_BYTES = 32 << 20
PLAN_BYTES = 256 << 20

Obstacle = Literal["reviewed", "unavailable", "mixed_project", "inspection_limited"]


class Candidate(msgspec.Struct):
    snapshot: str
    session: str
    harness: str
    transcript: str
    project: str | None


class Plan(msgspec.Struct):
    candidates: list[Candidate]
    reviewed: int = 0
    claimed: int = 0
    unavailable: int = 0
    mixed_project: int = 0
    inspection_limited: int = 0
    past_limit: int = 0


def plan(caller: Caller, roots: Sequence[Path], limit: int, claimed: set[str]) -> Plan:
    """The most recently written first. `claimed` are the sessions that someone is reviewing."""
    inspector, candidates, counts = Inspector(caller), list[Candidate](), Counter[str]()
    for version in under(caller, roots):
        if inspector.receipts.has(version):
            counts["reviewed"] += 1
        elif version.session in claimed:
            counts["claimed"] += 1
        elif len(candidates) >= limit:
            counts["past_limit"] += 1
        elif obstacle := inspector.obstacle(version):
            counts[obstacle] += 1
        else:
            facts = (version.session, version.harness, version.transcript, version.project)
            candidates.append(Candidate(version.snapshot, *facts))
    return Plan(candidates, **counts)


def under(caller: Caller, roots: Sequence[Path]) -> Iterator[Version]:
    """The latest transcript of each session whose project is under a root."""
    from jouet.recall import is_forgotten

    folders = [(caller.cwd / root).resolve() for root in roots]
    for folder in folders:
        if not folder.is_dir():
            raise NotFound(f"{folder} is not a folder")
    # Only where each turn's folder is recorded can a session be shown to be about one project.
    able = [agent.name for agent in agents.every() if agent.turn_folder]
    found = [each for harness in able for each in catalog.find(caller, harness=harness)]
    seen = set()
    for each in sorted(found, key=lambda each: -each.modified):
        if each.header.id in seen or is_forgotten(caller, each.header.id):
            continue
        seen.add(each.header.id)
        with suppress(NotFound):
            version = transcript_versions.of(each.path, each.header)
            project = version.project and os.path.isabs(version.project) and version.project
            if project and any(map(Path(os.path.realpath(project)).is_relative_to, folders)):
                yield version


class Inspector:
    """Reads whole transcripts, until it has read its share of bytes."""

    def __init__(self, caller: Caller, allowance: int = PLAN_BYTES) -> None:
        self.receipts = Receipts(caller)
        self._allowance = allowance

    def obstacle(self, version: Version) -> Obstacle | None:
        if self.receipts.has(version):
            return "reviewed"
        if version.length > min(SESSION_BYTES, self._allowance):
            return "inspection_limited"
        try:
            return self._inspect(version)
        except (NotFound, Precondition):
            return "unavailable"

    def _inspect(self, version: Version) -> Obstacle | None:
        transcript, turns = Path(version.transcript), set[str | None]()
        reader, header = reading.identify(transcript)
        agent = agents.find(header.harness)
        if not (agent and (folder_of := agent.turn_folder)):
            return "unavailable"
        most = min(SESSION_BYTES, self._allowance)
        lines = Lines(transcript, lambda _, record: turns.add(folder_of(record)), most)
        try:
            session = reading.gather(reader, header, lines, texts=False)
        except Precondition:
            return "inspection_limited" if lines.size > most else "unavailable"
        finally:
            self._allowance -= lines.size
        if lines.passed_over.keys() - {UNKNOWN}:
            return "inspection_limited" if lines.passed_over[TOO_LONG] else "unavailable"
        calls = {use.call.cwd for use in session.uses}
        project = Path(version.project or "")
        return _straying(project, set(filter(None, turns)), set(filter(None, calls)))


def _straying(project: Path, turns: set[str], calls: set[str]) -> Obstacle | None:
    """A turn must be in the project. A call may also run where no worktree is, such as /tmp."""
    present = set(filter(os.path.isdir, turns | calls))
    for folder in present:
        worktree = transcript_versions.worktree_at(folder)
        if worktree and worktree.root != project:
            return "mixed_project"
        if not worktree and folder in turns and not Path(folder).is_relative_to(project):
            return "mixed_project"
    return None if project.is_dir() and present == turns | calls else "inspection_limited"


NAME = "review"
ESTIMATED_TOKENS = 6000  # The instructions, a digest at its budget, and a reply.


class Claim(msgspec.Struct):
    lease: str
    session: str
    transcript: str
    project: str | None
    expires: float


def add(caller: Caller, version: Version) -> Item:
    subject = msgspec.to_builtins(version)
    return Queue(caller).add(
        NAME, version.session, subject, project=version.project, estimated_tokens=ESTIMATED_TOKENS
    )


def forget(caller: Caller, session: str) -> None:
    Queue(caller).remove(item_id(NAME, session))


def claimed(caller: Caller) -> set[str]:
    held = (entry.item for entry in Queue(caller).entries() if entry.held(caller.clock()))
    return {subject_of(item).session for item in held if item.kind == NAME}


def claim(caller: Caller, snapshot: str, roots: Sequence[Path]) -> Claim:
    version = next((v for v in under(caller, roots) if v.snapshot == snapshot), None)
    if version is None:
        hint = "its transcript may have grown; run `jouet wind plan` again"
        raise NotFound(f"no transcript in these folders is at the version {snapshot}", hint=hint)
    if obstacle := Inspector(caller).obstacle(version):
        raise Precondition(f"session {version.session} is {obstacle.replace('_', '-')}")
    id, subject = item_id(NAME, version.session), msgspec.to_builtins(version)
    lease = Queue(caller).take(Item(id, NAME, subject, version.project, ESTIMATED_TOKENS))
    return Claim(lease.token, version.session, version.transcript, version.project, lease.expires)


def lease(caller: Caller, token: str) -> Lease:
    found = Queue(caller).lease(token)
    if found.item.kind != NAME:
        raise Precondition(f"that lease is for a {found.item.kind}, and not for a review")
    return found


def release(caller: Caller, token: str) -> None:
    Queue(caller).release(lease(caller, token).token)


def subject_of(item: Item) -> Version:
    try:
        return msgspec.convert(item.subject, Version)
    except msgspec.ValidationError as error:
        raise NotFound(f"review {item.id} names no transcript: {error}") from error


def latest(caller: Caller, item: Item) -> Version:
    """The item's transcript as it is now, and wherever its agent has moved it."""
    return transcript_versions.of(subject_of(item).locate(caller))
