"""Condense a session's transcripts, its subagents' included, into one redacted record.

A text is cut only where `sessions.reading` would cut it, so that no secret loses what shows it to
be one, and every cut leaves an ellipsis.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial, reduce
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from jouet import agents
from jouet.agents.call_inputs import TodoList
from jouet.agents.json_lines import Lines
from jouet.agents.transcript import Step, ToolCall
from jouet.base.places import Worktree
from jouet.base.records import redacted
from jouet.base.redact import for_folder, redact
from jouet.base.redact.sources import IN_REPOSITORY
from jouet.recall import written_lines
from jouet.recall.record import Commit, Ran, Remembered, Turn, Written, join
from jouet.sessions import reading
from jouet.sessions.reading import Session, Use, beginning, ends, redacted_beginning

T = TypeVar("T")

# The characters that are kept of each kind of text.
ANSWER = 4000
REMARK = 500
COMMAND = 300
ERROR = 300
TODO = 300
# How many of each a turn keeps. They are the last ones.
MAX_REMARKS = 20
MAX_COMMANDS = 60
MAX_ERRORS = 10
MAX_FILES = 200

COMMITTED = re.compile(r"(?m)^\[[^\n\]]{1,200} ([0-9a-f]{7,64})\] (.*)")
NOT_RUN = ("failed", "refused", "denied", "cancelled")


class Transcripts(NamedTuple):
    """The files of one session."""

    id: str
    paths: tuple[Path, ...]

    def __str__(self) -> str:
        return str(self.paths[0])


class Read(NamedTuple):
    session: Session
    written: dict[str, list[Written]]
    """By the id of the call."""
    todos: list[str]
    recorded: bool


def condense(transcripts: Transcripts) -> Remembered | None:
    """Return None if only subagents' files are left, or nothing happened."""
    every = list(map(_read, transcripts.paths))
    subagents = [one for one in every if one.session.header.parent]
    own = [one for one in every if not one.session.header.parent]
    own.sort(key=lambda one: one.session.ended or 0)
    versions = [_remember(transcripts.id, one, subagents) for one in own]
    found = reduce(join, versions) if versions else None
    if not (found and found.turns):
        return None
    for root in _other_repositories(every):
        with for_folder(root):
            found = redacted(found)
    return found


def _other_repositories(every: list[Read]) -> set[str]:
    """List those with gitleaks rules of their own that the session worked in, from outside."""
    around = cache(lambda folder: Worktree.around(Path(folder)))
    started = {around(one.session.header.cwd or "/") for one in every}
    uses = [use for one in every for use in one.session.uses]
    paths = (written_lines.absolute(path, use.cwd) for use in uses for path in use.call.paths)
    folders = {*map(os.path.dirname, paths), *(use.cwd for use in uses)}
    others = {around(folder) for folder in folders if folder and "\0" not in folder} - started
    return {str(one.root) for one in others if one and (one.root / IN_REPOSITORY).exists()}


def _read(path: Path) -> Read:
    reader, header = reading.identify(path)
    written: dict[str, list[Written]] = {}
    todos = TodoList()

    def watch(steps: Iterable[Step]) -> Iterator[Step]:
        for step in steps:
            if isinstance(step, ToolCall):
                if lines := written_lines.of_call(step, step.cwd or header.cwd or ""):
                    written[step.id] = lines
                if not step.subagent:
                    todos.follow(step)
            yield step

    with for_folder(header.cwd):
        lines = Lines(path)
        session = reading.gather(reader, header, lines, texts=True, said=ANSWER, through=watch)
    return Read(session, written, todos.open, reader is agents.transcript_readers()["recorded"])


class Draft:
    """A turn while its parts are collected. Nothing in it is redacted yet."""

    def __init__(self, at: float, request: str, line: int) -> None:
        self.at, self.request, self.last_line = at, request, line
        self.said: list[str] = []
        self.reports: list[str] = []
        self.uses: list[tuple[Use, list[Written]]] = []
        self.interrupted = False


def _remember(id: str, own: Read, subagents: list[Read]) -> Remembered:
    session, header = own.session, own.session.header
    drafts = _drafts(own)
    times = [draft.at for draft in drafts]
    for subagent in subagents if drafts else ():
        started = subagent.session.header.started or times[-1]
        draft = drafts[max(bisect_right(times, started) - 1, 0)]
        draft.reports += (say.text for say in subagent.session.says[-1:])
        draft.uses += _uses(subagent)
    with for_folder(header.cwd):
        spell = cache(partial(_spelled, cwd=header.cwd or ""))
        return Remembered(
            id,
            redact(header.harness),
            own.recorded,
            redact(header.cwd or ""),
            header.commit or "",
            session.title,
            session.ended or session.path.stat().st_mtime,
            tuple(_turn(draft, session, spell) for draft in drafts),
            tuple(redacted_beginning(item, TODO) for item in own.todos),
        )


def _spelled(path: str, cwd: str) -> str:
    return redact(written_lines.from_top(path, cwd))


def _drafts(own: Read) -> list[Draft]:
    session = own.session
    # A turn is known by its time, so where none is recorded it needs one that never changes.
    at = session.header.started or 0.0
    starts = [(prompt.line, prompt.at, prompt.text) for prompt in session.prompts]
    steps = [*session.says[:1], *(use.call for use in session.uses[:1])]
    first = min(steps, key=lambda step: step.line, default=None)
    if first and (not starts or first.line < starts[0][0]):  # A slash command may have begun it.
        starts.insert(0, (first.line, at or first.at, ""))
    drafts = []
    for line, asked_at, request in starts:
        at = asked_at or at
        drafts.append(Draft(at, request, line))
    lines = [line for line, _, _ in starts]

    def around(line: int) -> Draft:
        draft = drafts[max(bisect_right(lines, line) - 1, 0)]
        draft.last_line = max(draft.last_line, line)
        return draft

    for say in session.says:
        around(say.line).said.append(say.text)
    for use, written in _uses(own):
        around(use.call.line).uses.append((use, written))
    for interrupt in session.interrupts if drafts else ():
        around(interrupt.line - 1).interrupted = True
    return drafts


def _uses(read: Read) -> list[tuple[Use, list[Written]]]:
    return [(use, read.written.get(use.call.id, [])) for use in read.session.uses]


def _turn(draft: Draft, session: Session, spell: Callable[[str], str]) -> Turn:
    endings: dict[str, str] = {}
    errors, read = [], []
    commits: list[tuple[str, str]] = []
    written: dict[str, Written] = {}
    for use, lines in draft.uses:
        ending, output = (use.result.ending, use.result.output) if use.result else ("unknown", "")
        paths = [written_lines.absolute(path, use.cwd) for path in use.call.paths]
        if use.command:
            endings.pop(use.command, None)
            endings[use.command] = ending
            commits += COMMITTED.findall(output) if "git" in use.command else ()
        if ending in ("failed", "denied") and output.strip():
            errors.append(ends(output.strip(), ERROR))
        if use.call.tool == "read":
            read += paths
        # A shell command that fails at its end has still written what came before.
        elif ending not in NOT_RUN or (use.command and ending == "failed"):
            for each in (*map(Written, paths), *lines):
                _add(written, replace(each, path=spell(each.path)))
    left_out = 0

    def last(items: Iterable[T], most: int) -> list[T]:
        nonlocal left_out
        distinct = list(dict.fromkeys(items))
        left_out += max(len(distinct) - most, 0)
        return distinct[-most:]

    remarks = last([*draft.said[:-1], *draft.reports], MAX_REMARKS)
    commands, made = last(endings, MAX_COMMANDS), last(commits, MAX_COMMANDS)
    return Turn(
        draft.at,
        redact(draft.request),
        redact(draft.said[-1]) if draft.said else "",
        tuple(redacted_beginning(remark, REMARK) for remark in remarks),
        redact(session.branch_at(draft.last_line)),
        tuple(Ran(redact(_shortened(command)), endings[command]) for command in commands),
        tuple(map(redact, last(errors, MAX_ERRORS))),
        tuple(last(written.values(), MAX_FILES)),
        tuple(map(spell, last(read, MAX_FILES))),
        tuple(Commit(id, redacted_beginning(subject, COMMAND)) for id, subject in made),
        draft.interrupted,
        left_out,
    )


def _shortened(command: str) -> str:
    """A script's last lines often run the tests."""
    return ends(command, COMMAND) if "\n" in command else beginning(command, COMMAND)


def _add(written: dict[str, Written], new: Written) -> None:
    if earlier := written.get(new.path):
        hashes = (*earlier.hashes, *new.hashes)[-written_lines.MAX_LINES :]
        new = Written(new.path, hashes, whole=earlier.whole or new.whole)
    written[new.path] = new
