"""Find the part of a session that has not been distilled yet, and what work it holds."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jouet.agents.transcript import Header, Interrupt, Prompt, Say, ToolCall
from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.notes import dependencies
from jouet.sessions import corrections, hook_results, reading
from jouet.sessions.reading import Use

SAID_CHARACTERS = 3000
SEARCHED_CHARACTERS = 1000
"""Of a command, for the files and skills that it names."""

FAILURES = ("failed", "denied")
# This only decides what is worth a model's look, so it may err towards yes.
LASTING = re.compile(r"\b(?:always|never|remember|from now on)\b", re.I)
QUEUE_CALL = re.compile(r"work_(?:next|answer)$|\bjouet work (?:next|answer)\b")
ECHOED_LEASE = re.compile(r"Lease: [0-9a-f]{24}\b")
SKILL_TOOLS = ("skill", "activate_skill")
SKILL_FILE = re.compile(r"(?<![\w.-])([\w.-]++)/SKILL\.md")
SKILL_BY_HAND = re.compile(r"[/$]([\w:.-]+)")


@dataclass(frozen=True)
class Stretch:
    header: Header
    after: int
    """It is the transcript's lines after this one."""
    through: int
    ended: float | None
    first_request: Prompt | None
    """Of the whole session."""
    prompts: list[Prompt]
    interrupts: list[Interrupt]
    says: list[Say]
    uses: list[Use]
    """Without the calls that served the queue, which are about other sessions and changes."""
    served_the_queue: bool

    @classmethod
    def read(
        cls, caller: Caller, path: Path, after: int = 0, through: int | None = None
    ) -> Stretch:
        from jouet.recall import refuse_forgotten

        session = reading.read(path, said=SAID_CHARACTERS)
        refuse_forgotten(caller, session.header.id)
        hook_results.fill_in(caller, session)
        steps = (*session.prompts, *session.says, *(use.call for use in session.uses))
        through = through or max((step.line for step in steps), default=0)
        lines = range(after + 1, through + 1)
        says = [say for say in session.says if say.line in lines]
        uses = [use for use in session.uses if use.call.line in lines]
        own = [use for use in uses if not _serves_the_queue(use.call)]
        return cls(
            header=session.header,
            after=after,
            through=through,
            ended=session.ended,
            first_request=next(iter(session.prompts), None),
            prompts=[prompt for prompt in session.prompts if prompt.line in lines],
            interrupts=[stop for stop in session.interrupts if stop.line in lines],
            says=says,
            uses=own,
            served_the_queue=len(own) < len(uses) or any(ECHOED_LEASE.search(s.text) for s in says),
        )

    @property
    def is_empty(self) -> bool:
        return self.through <= self.after

    @property
    def only_served_the_queue(self) -> bool:
        return self.served_the_queue and all(use.call.tool == "other" for use in self.uses)

    def is_quiet(self, few_calls: int) -> bool:
        """Whether nothing happened that could teach, whatever it was served."""
        endings = {use.result.ending for use in self.uses if use.result}
        return not (
            len(self.uses) >= few_calls
            or self.interrupts
            or endings.intersection((*FAILURES, "refused"))
            or any(use.call.tool == "edit" for use in self.uses)
            or any(map(teaches, self.prompts))
        )

    @cached_property
    def root(self) -> str:
        """Where the session's worktree was, with a slash at the end, or nothing."""
        cwd = self.header.cwd or ""
        worktree = Worktree.around(Path(cwd)) if os.path.isdir(cwd) else None
        root = os.path.join(worktree.root if worktree else cwd, "")
        return "" if root == "/" else root

    def paths(self) -> list[str]:
        """What may be files that it touched, from the root: those edited first, then the latest."""
        calls = sorted((use.call for use in reversed(self.uses)), key=lambda c: c.tool != "edit")
        named = (
            os.path.normpath(os.path.join(call.cwd or self.header.cwd or "", path))
            for call in calls
            for path in call.paths or dependencies.files((call.command or "")[:SEARCHED_CHARACTERS])
        )
        return [path.removeprefix(self.root) for path in dict.fromkeys(named)]

    def skills(self) -> set[str]:
        """The names of those that it invoked, or whose files it read."""
        return {name.rpartition(":")[2] for name in self._skills()}

    def _skills(self) -> Iterator[str]:
        for prompt in self.prompts:
            if typed := SKILL_BY_HAND.match(prompt.text):
                yield typed[1]
        for call in (use.call for use in self.uses if use.call.tool != "edit"):
            if call.name.lower() in SKILL_TOOLS:
                yield from re.findall(r"[\w:.-]+", call.subject or "")
            for text in (*call.paths, (call.command or "")[:SEARCHED_CHARACTERS]):
                yield from SKILL_FILE.findall(text)


def teaches(prompt: Prompt) -> bool:
    """Whether it may correct the agent, or tell it something to keep."""
    correction = corrections.kind(prompt.text, asked=False, just_did="")
    return bool(correction or LASTING.search(prompt.text[: corrections.OPENING]))


def receipt_key(header: Header) -> str:
    return f"{header.harness} {header.id}"


def _serves_the_queue(call: ToolCall) -> bool:
    return bool(QUEUE_CALL.search(call.command or call.name))
