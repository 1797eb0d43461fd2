"""Build what a reviewer reads: the instructions, the digests and then the memories."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.base.settings import SHARE_CONTRIBUTE
from jouet.base.text import code
from jouet.llm.prompts import fill
from jouet.llm.queue import Item
from jouet.sessions import reading
from jouet.sessions.reading import Session
from jouet.wind import digest
from jouet.wind.digest import shared, text
from jouet.wind.digest.record import PROMPT, Digest, Report
from jouet.wind.memories import listing
from jouet.wind.notebook import Notebook
from jouet.wind.redacted_quotes import Privacy
from jouet.wind.review import queueing, shown_to_reviewer, transcript_versions
from jouet.wind.review.shown_to_reviewer import Shown, Sitting
from jouet.wind.review.transcript_versions import Receipts, Version

BUDGET = 4000
MEMORIES_LISTED = 100
MEMORIES_SHOWN = 3
MEMORY_CHARACTERS = 4000


class Prompt(NamedTuple):
    text: str
    sitting: Sitting
    digests: list[Digest]


def review(
    caller: Caller,
    transcripts: Sequence[Path],
    budget: int = BUDGET,
    *,
    project: Path | None = None,
    lease: str | None = None,
) -> Prompt:
    """For a subagent, or for a pipe into `jouet wind propose`."""
    chosen = [transcript_versions.of(path) for path in transcripts]
    if lease:
        claimed = queueing.subject_of(queueing.lease(caller, lease).item)
        if [version.session for version in chosen] != [claimed.session]:
            raise Precondition(f"that lease is for session {claimed.session} alone")
    options = ["--lease", lease] if lease else []
    options += ["--project", str(caller.cwd / project)] if project and not lease else []
    command = code(shlex.join(["jouet", "wind", "propose", *options]))
    prompt = compose(caller, chosen, budget, _prose("delivery.md", command=command))
    if lease:
        shown_to_reviewer.keep(caller, prompt.sitting, lease)
    else:
        with suppress(OSError):  # A sandbox may let us read the state folder but not write it.
            shown_to_reviewer.keep(caller, prompt.sitting)
    return prompt


def for_item(caller: Caller, item: Item) -> str:
    version = queueing.latest(caller, item)
    if Receipts(caller).has(version):
        raise NotFound(f"session {version.session} has nothing left to review")
    prompt = compose(caller, [version])
    shown_to_reviewer.keep(caller, prompt.sitting, item.id)
    return prompt.text


def compose(
    caller: Caller, chosen: Sequence[Version], budget: int = BUDGET, delivery: str = ""
) -> Prompt:
    """Each version was taken before its transcript is read, so no later line counts as reviewed."""
    from jouet.recall import refuse_forgotten

    for version in chosen:
        refuse_forgotten(caller, version.session)
    sessions = [reading.read(Path(version.transcript)) for version in chosen]
    digests = [digest.of(caller, each) for each in sessions]
    projects = {version.project for version in chosen if version.project}
    memories = listing.for_projects(caller, projects, {version.harness for version in chosen})
    privacy = Privacy(caller.places.home, None)
    telling = _telling(caller, memories, sessions)
    memories.sort(key=lambda memory: memory not in telling)
    instructions = _prose(
        "prompt.md",
        session=json.dumps(digests[0].id),
        contribute=_prose("contribute.md") if caller.settings[SHARE_CONTRIBUTE] else "",
        delivery=delivery,
    )
    parts = (
        instructions.strip(),
        text.of(Report(shared(digests), digests), budget),
        "\n".join(_memories(memories, telling[:MEMORIES_SHOWN], privacy)),
    )
    sitting = Sitting(
        tuple(Shown(v, session.lines) for v, session in zip(chosen, sessions, strict=True)),
        tuple(privacy.local(memory.path) for memory in memories[:MEMORIES_LISTED]),
    )
    return Prompt("\n\n".join(filter(None, parts)), sitting, digests)


def _prose(name: str, **values: str) -> str:
    return fill(Path(__file__).with_name(name), **values)


def _telling(
    caller: Caller, memories: list[listing.Memory], sessions: list[Session]
) -> list[listing.Memory]:
    """Those that a session read, or that a pending note doubts."""
    if not memories:
        return []
    calls = [use.call for session in sessions for use in session.uses]
    mentions = [text for call in calls for text in (*call.paths, call.command or "")]
    notes = Notebook(caller).all(everywhere=True)
    mentions += [note.memory for note in notes if note.memory and note.state == "pending"]
    said = "\n".join(mentions).replace("~/", f"{caller.places.home}/")
    return [memory for memory in memories if str(memory.path) in said]


def _memories(
    memories: list[listing.Memory], whole: list[listing.Memory], privacy: Privacy
) -> Iterator[str]:
    if memories:
        yield f"# Memories ({len(memories)})"
    for memory in memories[:MEMORIES_LISTED]:
        about = ": ".join(filter(None, (memory.name, memory.description)))
        yield f"- {privacy.local(memory.path)} — {privacy.quote(about, PROMPT * 2)}"
        if memory in whole:
            yield f"  > {privacy.quote(memory.text, MEMORY_CHARACTERS)}"
    if len(memories) > MEMORIES_LISTED:
        yield f"… and {len(memories) - MEMORIES_LISTED} more, which are not listed."
