"""Check every memory's claims, and make a wind note of those that no longer hold."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import gitstate
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.records import Record
from jouet.base.redact import redact
from jouet.base.settings import SHARE_CONTRIBUTE
from jouet.base.text import code, unicode
from jouet.github.remotes import Remotes
from jouet.store.checkout import Checkout
from jouet.wind import own_faults
from jouet.wind.memories import claims, listing
from jouet.wind.memories.claims import Claim, Command, claims_in, lacking
from jouet.wind.memories.github_references import Answers, Known, Place
from jouet.wind.memories.listing import Memory
from jouet.wind.note import Note, key_of
from jouet.wind.notebook import Notebook

LOSSES = {"file": claims.files, "task": claims.tasks}


class Finding(Record, frozen=True):
    name: str
    path: str
    claim: str
    subject: str
    says: str
    """What is wrong, as a sentence whose subject is the memory."""
    project: str | None = None


class Report(NamedTuple):
    memories: int
    projects: int
    asked: int
    findings: list[Finding]
    skipped: list[str]


def check(caller: Caller, jouet: Command) -> Report:
    """`jouet` is the command line, which only its own door can describe."""
    memories, skipped = listing.everything(caller)
    origin = cache(partial(_origin, caller))
    claims: list[tuple[Memory, Claim]] = []
    for memory in memories:
        try:
            claims += [(memory, c) for c in claims_in(memory.text, partial(origin, memory.project))]
        except Failed as error:
            skipped.append(f"{memory.path} was skipped: {error.message}")
    answers = Answers(caller)
    answers.update(
        {claim.reference for _, claim in claims if claim.reference},
        {claim.reference for _, claim in claims if claim.reference and claim.kind == "release"},
    )
    projects = {memory.project for memory in memories if memory.project}
    lost: set[tuple[Path | None, Claim]] = set()
    for project in sorted(projects):
        named = [claim for memory, claim in claims if memory.project == project]
        try:
            lost.update((project, claim) for claim in _lost(caller, project, named))
        except Failed as error:
            skipped.append(f"claims about the tasks of {project} were skipped: {error.message}")

    def verdict(memory: Memory, claim: Claim) -> str | None:
        if claim.reference:
            return _settled(claim, answers[claim.reference])
        if claim.kind == "command":
            missing = lacking(jouet, claim.subject)
            return missing and f"uses {code(missing)}, which this jouet doesn't have"
        if claim.kind == "rule":
            return f"works around the built-in rule {code(claim.subject)}, which is a jouet bug"
        gone = f"names the {claim.kind} {code(claim.subject)}, which the repository no longer has"
        return gone if (memory.project, claim) in lost else None

    findings = [_finding(m, claim, says) for m, claim in claims if (says := verdict(m, claim))]
    skipped += answers.problems
    return Report(len(memories), len(projects), len(answers.asked), findings, skipped)


def record(caller: Caller, findings: list[Finding]) -> list[str]:
    """Note what was never noted, while the day has room, and return the notes' ids."""
    notebook, now = Notebook(caller), datetime.fromtimestamp(caller.clock(), UTC)
    # A note that no session would be shown must not use up the day's room.
    shown = [f for f in findings if not f.project or _checkout(caller, Path(f.project))]
    by_key = {key_of("memory", f.path, f.claim, f.subject): f for f in shown}
    contributes = caller.settings[SHARE_CONTRIBUTE]
    added = notebook.add(_note(key, f, now, contributes) for key, f in by_key.items())
    for finding in (by_key[note.key] for note in added):
        if contributes and finding.claim == "rule":
            title = f"The built-in rule {finding.subject} gets in an agent's way"
            text = f"An agent keeps a memory that says how to get past {code(finding.subject)}."
            own_faults.record(caller, title=title, text=text, source=finding.path)
    return list(map(notebook.id_of, added))


def _note(key: str, finding: Finding, now: datetime, contributes: bool) -> Note:
    noticed = f"memory {code(finding.name)} {finding.says}"
    if finding.claim == "rule":
        noticed += ": tell the user" + " (`jouet share --idea` drafts a report)" * contributes
    return Note(
        key=key,
        kind="memory",
        noticed=noticed,
        created=now,
        repository=finding.project,
        memory=finding.path,
    )


def _finding(memory: Memory, claim: Claim, says: str) -> Finding:
    name, subject, says = map(redact, (memory.name, claim.subject, says))
    project = unicode(memory.project) if memory.project else None
    return Finding(name, unicode(memory.path), claim.kind, subject, says, project)


def _settled(claim: Claim, known: Known) -> str | None:
    state, release = known.state, known.release
    if not (state and state.closed):
        return None
    if claim.kind == "wait" or state.merged is False:
        end = {True: "merged", False: "closed without a merge", None: "closed"}[state.merged]
        return f"waits on {claim.subject}, which was {end}{_day(state.closed_at)}"
    if not release:
        return None
    version = release.tag_name + _day(release.published_at)
    return f"waits for a release with {claim.subject}, and {version} has it"


def _day(moment: datetime | None) -> str:
    return f" ({moment:%Y-%m-%d})" if moment else ""


def _lost(caller: Caller, project: Path, claims: list[Claim]) -> Iterator[Claim]:
    if any(claim.kind in LOSSES for claim in claims) and (checkout := _checkout(caller, project)):
        for kind, find in LOSSES.items():
            named = {claim.subject: claim for claim in claims if claim.kind == kind}
            yield from (named[name] for name in find(checkout, named))


def _origin(caller: Caller, project: Path | None) -> Place | None:
    checkout = _checkout(caller, project) if project else None
    try:
        origin = Remotes(checkout).fetched.get("origin") if checkout else None
    except Failed:
        return None
    return (origin.host.name, str(origin).lower()) if origin else None


def _checkout(caller: Caller, project: Path) -> Checkout | None:
    try:
        checkout = Checkout.of(caller.at(project))
    except gitstate.GitStateError:
        return None
    return checkout if checkout.repository.worktree == project else None
