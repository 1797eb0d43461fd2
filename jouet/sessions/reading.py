"""Read a transcript into a `Session` within a fixed amount of memory, whichever agent wrote it."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from sys import getsizeof, intern
from typing import Any

from msgspec import Struct

from jouet import agents
from jouet.agents.json_lines import Lines
from jouet.agents.transcript import (
    Branch,
    Compaction,
    Header,
    Interrupt,
    Prompt,
    Request,
    Result,
    Say,
    Step,
    Title,
    Tokens,
    ToolCall,
)
from jouet.base.errors import NotFound, Precondition
from jouet.base.text import shorten, unicode


class Use(Struct, gc=False):
    """A call with its result. Only a call that didn't end well keeps much of its output."""

    header: Header
    call: ToolCall
    result: Result | None = None

    @property
    def session(self) -> str:
        """A subagent's calls count as its parent's, as they do for the hooks."""
        return self.header.parent or self.header.id

    @property
    def cwd(self) -> str:
        return self.call.cwd or self.header.cwd or ""

    @property
    def command(self) -> str:
        """Empty unless it is a shell's call."""
        return self.call.command or ""

    @property
    def seconds(self) -> float | None:
        if self.result is None or self.result.seconds is not None:
            return self.result.seconds if self.result else None
        start, end = self.call.at, self.result.at
        return None if start is None or end is None else max(end - start, 0)


class Session(Struct):
    """Each list is in the transcript's order."""

    path: Path
    header: Header
    prompts: list[Prompt]
    interrupts: list[Interrupt]
    says: list[Say]
    compactions: list[Compaction]
    requests: list[Request]
    uses: list[Use]
    lines: int
    ended: float | None
    passed_over: dict[str, int]
    """How many lines were not read, by reason."""
    branches: list[Branch] = []
    name: Title | None = None

    @property
    def title(self) -> str:
        """The name that it was given, or else the start of its first request, redacted."""
        text = self.name.text if self.name else self.prompts[0].text if self.prompts else ""
        return " ".join(redacted_beginning(text, TITLE).split())

    def branch_at(self, line: int) -> str:
        """Empty if the transcript names no branch."""
        later = bisect_right(self.branches, line, key=lambda branch: branch.line)
        return self.branches[max(later - 1, 0)].name if self.branches else ""

    @property
    def tokens(self) -> Tokens:
        return sum((request.tokens for request in self.requests), Tokens())

    @property
    def shell_calls(self) -> list[Use]:
        """Those whose command was kept whole."""
        return [use for use in self.uses if use.command and not use.call.shortened]

    @property
    def missing_calls(self) -> str | None:
        """What to tell the user, if there were more calls than `shell_calls`."""
        if LEFT_OUT in self.passed_over or any(use.call.shortened for use in self.uses):
            return f"{unicode(self.path)} is too large for all its calls to be read"
        return None


GAP = "…"
PLAIN_WORDS = re.compile(r"(?:[\w./=:@+-]++ ++)*+", re.ASCII)
OPENS_A_BLOCK = re.compile(r"(?:if|for|while|until|case|select|function|time|coproc) ")


def beginning(text: str, most: int) -> str:
    return text if len(text) <= most else _head(text, most) + GAP


def redacted_beginning(text: str, most: int) -> str:
    """A text with no space to cut at, as in Chinese, has to be redacted whole before it is cut."""
    from jouet.base.redact import redact

    start = beginning(text, most)
    return redact(start) if len(start) > most // 2 else shorten(redact(text), most)


def ends(text: str, most: int) -> str:
    """The first and the last lines, where an output says what it did and how that went."""
    if len(text) <= most:
        return text
    return f"{_head(text, most // 2)}\n{GAP}\n{_tail(text, most // 2)}"


def first_words(command: str, most: int) -> str:
    """Enough of a command to tell what it runs, and still a command."""
    plain = PLAIN_WORDS.match(command, 0, most)
    words = plain[0] if plain and not OPENS_A_BLOCK.match(command) else ""
    return f"{words or ': '}# {GAP}"


def _head(text: str, most: int) -> str:
    """Whole lines if there are enough of them, or else whole words outside quotes."""
    end = text.rfind("\n", 0, most)
    if end > most // 2:
        return text[:end]
    start = end + 1
    line = text[start : max(text.rfind(" ", start, most), start)]
    for quote in "\"'":
        opened = line.rfind(quote)
        # After a letter it is an apostrophe.
        if line.count(quote) % 2 and not line[opened - 1 : opened].isalnum():
            line = line[:opened]
    return text[:start] + line


def _tail(text: str, most: int) -> str:
    """Whole lines only, since a value can't be told from a secret once its name is cut off."""
    start = text.find("\n", len(text) - most)
    if start >= 0 and (key := text.rfind("-----BEGIN ", 0, start)) >= 0:
        closed = text.find("-----END ", key)
        start = max(start, closed - 1) if closed >= 0 else -1
    return text[start + 1 :] if start >= 0 else ""


# The characters that are kept of each kind of text.
PROMPT = 4000
SAY = 1000
SUBJECT = 300
TITLE = 80
OUTPUT = 600
ERROR = 4000
BRIEF = 160

ROOMY_BYTES = 24 << 20
"""Once this much is held, every text is kept `BRIEF`."""
FULL_BYTES = 56 << 20
"""Once this much is held, steps are only counted, and their tokens summed."""
STEP_BYTES = 240
"""What a step takes without its texts."""

SHORTENED = "kept in part"
LEFT_OUT = "past the memory limit"


class Gathering:
    def __init__(self, header: Header, steps: Iterable[Step], *, texts: bool, said: int) -> None:
        self._header = header
        self._texts = texts
        self._said = said
        self.prompts: list[Prompt] = []
        self.interrupts: list[Interrupt] = []
        self.says: list[Say] = []
        self.compactions: list[Compaction] = []
        self.requests: dict[str, Request] = {}
        self.uses: dict[str, Use] = {}
        self.branches: list[Branch] = []
        self.name: Title | None = None
        self.ended: float | None = None
        self.passed_over: Counter[str] = Counter()
        self._held = 0
        self._surplus: Request | None = None
        self._summed = Tokens()

        takers: dict[type, Callable[[Any], None]] = {
            Prompt: self._prompt,
            Interrupt: self.interrupts.append,
            Say: self._say,
            Branch: self.branches.append,
            Title: self._title,
            Compaction: self.compactions.append,
            Request: self._request,
            ToolCall: self._call,
            Result: self._result,
        }
        for step in steps:
            if step.at and step.at > (self.ended or 0):
                self.ended = step.at
            if self._held < FULL_BYTES:
                self._held += STEP_BYTES
                takers[type(step)](step)
            else:
                self._overflow(step)
        if self._surplus:
            self._surplus.tokens += self._summed
            self.requests[self._surplus.id] = self._surplus

    def _prompt(self, prompt: Prompt) -> None:
        prompt.text = self._kept(beginning, prompt.text, PROMPT)
        self.prompts.append(prompt)

    def _say(self, say: Say) -> None:
        say.text = self._kept(ends, say.text, self._said) if self._texts else ""
        self.says.append(say)

    def _title(self, title: Title) -> None:
        if title.by_user or not (self.name and self.name.by_user):
            self.name = title

    def _request(self, request: Request) -> None:
        if earlier := self.requests.get(request.id):
            earlier.tokens, earlier.speed = request.tokens, request.speed or earlier.speed
            earlier.cache_write_1h = request.cache_write_1h or earlier.cache_write_1h
            self._held -= STEP_BYTES
        else:
            request.model = request.model and intern(request.model)
            self.requests[request.id] = request
            self._held += getsizeof(request.id) + len(request.model or "")

    def _call(self, call: ToolCall) -> None:
        if call.id in self.uses:
            return
        call.input = None
        command = call.command or ""
        if len(command) > BRIEF and self._held + getsizeof(command) > ROOMY_BYTES:
            call.command, call.shortened = first_words(command, BRIEF), True
            self.passed_over[SHORTENED] += 1
        if call.subject:
            call.subject = self._kept(beginning, call.subject, SUBJECT)
        fields = (call.id, call.name, call.request, call.command, call.cwd, *call.paths)
        self._held += sum(map(getsizeof, fields))
        self.uses[call.id] = Use(self._header, call)

    def _result(self, result: Result) -> None:
        use = self.uses.get(result.call)
        if use is None:
            return
        if earlier := use.result:
            earlier.size = result.size = max(earlier.size, result.size)
            if result.ending == "unknown" and earlier.ending != "unknown":
                return
            if result.seconds is None and earlier.ending != "unknown":
                result.seconds = earlier.seconds
            if result.ending != "refused":
                result.output = result.output or earlier.output
        result.call = use.call.id
        most = OUTPUT if result.ending == "ok" else ERROR
        result.output = self._kept(ends, result.output, most) if self._texts else ""
        use.result = result

    def _kept(self, shorten: Callable[[str, int], str], text: str, most: int) -> str:
        if self._held > ROOMY_BYTES and len(text) > BRIEF:
            most = BRIEF
            self.passed_over[SHORTENED] += 1
        text = shorten(text, most)
        self._held += getsizeof(text)
        return text

    def _overflow(self, step: Step) -> None:
        """The requests that don't fit become one, so that the session's total stays right."""
        if not isinstance(step, Request):
            self.passed_over[LEFT_OUT] += 1
        elif earlier := self.requests.get(step.id):
            earlier.tokens = step.tokens
        else:
            if self._surplus and self._surplus.id != step.id:
                self._summed += self._surplus.tokens
            self._surplus = step


def identify(path: Path) -> tuple[agents.Reader, Header]:
    """Tell the format from the first records, and never from the file's name or place."""
    if not os.path.exists(path):
        raise NotFound(f"{path} does not exist")
    if not os.path.isfile(path):
        raise Precondition(f"{path} is not a transcript: it is not a regular file")
    if not os.path.getsize(path):
        raise Precondition(f"{path} is not a transcript: it is empty")
    for reader in agents.transcript_readers().values():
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
    return gather(reader, header, Lines(path), texts=texts, said=said)


def gather(
    reader: agents.Reader,
    header: Header,
    lines: Lines,
    *,
    texts: bool,
    said: int = SAY,
    through: Callable[[Iterable[Step]], Iterable[Step]] = iter,
) -> Session:
    """As `read`, for someone who has called `identify` and wants to watch or limit the lines.

    `through` passes the steps on, and sees each before any of it is cut.
    """
    found = Gathering(header, through(reader.steps(lines, header)), texts=texts, said=said)
    return Session(
        path=lines.path,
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
        branches=found.branches,
        name=found.name,
    )
