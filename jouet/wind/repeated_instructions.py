"""Notice a correction or an instruction that the user gave in several sessions.

No model reads the prompts. Two clauses count as the same when most of their telling words are.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from jouet import agents
from jouet.base import files, redact
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.settings import WIND, WIND_INSTRUCTIONS
from jouet.base.text import count
from jouet.recall import QUOTED_INSTRUCTIONS, may_quote
from jouet.search.terms import terms
from jouet.sessions import catalog, corrections, reading, store
from jouet.wind import importing
from jouet.wind.note import Note, Proposal, cited, key_of
from jouet.wind.notebook import Notebook
from jouet.wind.redacted_quotes import Privacy

WINDOW_SECONDS = 60 * 86_400
CORRECTION_SESSIONS = 2
INSTRUCTION_SESSIONS = 3
LONGEST_PROMPT = 300
"""A longer prompt describes one task, or holds something that was pasted."""
FEWEST_WORDS, MOST_WORDS = 2, 8
ALIKE = 0.6
MOST_QUOTED = 6
MAX_FILE_CHARACTERS = 256 << 10

CLAUSE_END = re.compile(r"(?i)[,;.!?:](?:\s|$)|\n| - |\b(?:and|then|but)\b")
LEAD_IN = re.compile(
    r"(?i)(?:\W*(?:ok(?:ay)?|yes|no(?:pe)?|please|also|just|again|actually|let'?s"
    r"|(?:can|could|would) (?:you|we)|i (?:already )?(?:said|told you)(?: to)?)\b)*\W*"
)
NOT_AN_ORDER = re.compile(
    r"(?i)(?:i|it|we|you|th(?:at|is|e|ere)|wh\w+|how|is|are|does|did|still|if|so|maybe)\b"
    r"|.*(?:[/@<]|\b(?:this|these|those)\b)"  # It points at one thing, or holds a hidden value.
)
PASTED_ERROR = re.compile(r"(?i)\b(?:error|fatal|panic):|: .*: ")
FORBIDS = re.compile(r"(?i)\b(?:don'?t|not|never|stop|without|avoid)\b")
FOR_GOOD = re.compile(r"(?i)\b(?:always|never|from now on|every time|make sure|remember to)\b")
HOW_TO_WORK = re.compile(
    r"(?i)^(?:use|prefer|keep|only|stick (?:to|with))\b"
    r"|\b(?:instead of|rather than|whenever|(?:before|after) (?:you|each|every|\w+ing))\b"
)
LIGHT = frozenset(terms("make give use try always never stop avoid without sure remember").words)
ROUTINE = frozenset(
    terms(
        "commit push pull open create pr change update readme md run test fix add review check look"
        " take merge rebase go ahead continue work file code build lint linter error issue start"
        " implement plan doc sound good great thanks revert undo main comment"
    ).words
)
"""A clause of only these asks for the next piece of work, and says nothing of how to work."""


class Clause(Struct, frozen=True):
    text: str
    """It has been redacted."""
    words: frozenset[str]
    forbids: bool
    corrects: bool
    line: int
    at: float | None

    @property
    def is_standing(self) -> bool:
        """Whether it is worded as a way to work. A task that is asked for again is not."""
        return self.corrects or self.forbids or bool(HOW_TO_WORK.search(self.text))

    def resembles(self, other: Clause) -> bool:
        shared = len(self.words & other.words) / len(self.words | other.words)
        return self.forbids == other.forbids and shared >= ALIKE


class Said(NamedTuple):
    clause: Clause
    session: str
    repository: str | None


def take_notes(caller: Caller, *_: Path) -> list[Note]:
    """As a background task it is given a session's transcript, but it reads all recent ones."""
    if not caller.settings.all_on(WIND, WIND_INSTRUCTIONS):
        return []
    notes = notice(caller, caller.clock() - WINDOW_SECONDS)
    if not notes:
        return []
    notebook = Notebook(caller)
    # The commonest wording may change as sessions come and go, and with it the key.
    known = [n.proposal.draft for n in notebook.all(everywhere=True) if n.proposal]
    return notebook.add(n for n in notes if n.proposal and not _says(known, n.proposal.draft))


def notice(caller: Caller, since: float | None) -> list[Note]:
    """Those that were said in the most sessions come first."""
    recent = catalog.find(caller, since=since)
    found = {e.path: e.header for e in recent if may_quote(caller, e.header.id, e.header.cwd)}
    home, paths = caller.places.home, list(found)
    read = partial(_clauses, home)
    by_path = store.summaries(
        caller, QUOTED_INSTRUCTIONS, list[Clause], read, paths, store.no_progress, lambda _: None
    )
    said: dict[object, Said] = {}
    for path in sorted(by_path, key=lambda path: found[path].started or 0):
        header = found[path]
        repository = importing.repository_of(header.cwd or "", header.cwd, home)
        for clause in (each for each in by_path[path] if each.is_standing):
            # A resumed session's transcript repeats the prompts of the one that it came from.
            key = clause.text, clause.at or header.id
            said.setdefault(key, Said(clause, header.id, repository))
    notes = (_note(caller, group) for group in _groups(list(said.values())))
    return [note for note in notes if note]


def _clauses(home: Path, transcript: Path) -> list[Clause]:
    session = reading.read(transcript)
    spoken = [(prompt, prompt.text, False) for prompt in session.prompts]
    refusals = (use.result for use in session.uses if use.result and use.result.ending == "refused")
    privacy, found = Privacy(home, session.header.cwd), []
    with redact.for_folder(session.header.cwd):
        for step, text, refused in (*spoken, *((each, each.output, True) for each in refusals)):
            if len(text) > LONGEST_PROMPT or PASTED_ERROR.search(text):
                continue
            corrects = refused or bool(corrections.kind(text, asked=False, just_did=""))
            for order in _orders(privacy.quote(text.replace("\n", "; "), 2 * LONGEST_PROMPT)):
                firm = corrects or bool(FOR_GOOD.search(order))
                words, forbids = _words(order), bool(FORBIDS.search(order))
                fewest = (
                    1 if firm and (forbids or order.lower().startswith("use ")) else FEWEST_WORDS
                )
                if fewest <= len(words) <= MOST_WORDS and (words - ROUTINE or forbids):
                    found.append(Clause(order, words, forbids, firm, step.line, step.at))
        redact.require_rules()
    return found


def _orders(text: str) -> Iterator[str]:
    for piece in CLAUSE_END.split(text.replace("\u2019", "'")):
        order = LEAD_IN.sub("", piece, count=1).strip()
        if len(order.split()) > 1 and not NOT_AN_ORDER.match(order):
            yield order


def _words(text: str) -> frozenset[str]:
    return frozenset(terms(text.lower()).words) - LIGHT


def _groups(said: Sequence[Said]) -> Iterator[list[Said]]:
    """Each starts with the clause that has the most like it. No clause is in two groups."""
    sharing: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for place, each in enumerate(said):
        for key in _keys(each.clause):
            sharing[key].append(place)
    alike = [
        {o for key in _keys(clause) for o in sharing[key] if clause.resembles(said[o].clause)}
        for clause, _, _ in said
    ]
    taken: set[int] = set()
    for place in sorted(
        range(len(said)), key=lambda at: (-len(alike[at]), len(said[at].clause.text))
    ):
        if place not in taken:
            yield [said[at] for at in (place, *sorted(alike[place] - taken - {place}))]
            taken |= alike[place]


def _keys(clause: Clause) -> list[tuple[str, ...]]:
    """Clauses that are alike share two words, unless each has only one."""
    return [*combinations(sorted(clause.words), 2)] or [tuple(clause.words)]


def _note(caller: Caller, group: list[Said]) -> Note | None:
    sessions = {each.session: each for each in group}
    corrected = len({each.session for each in group if each.clause.corrects})
    if corrected < CORRECTION_SESSIONS and len(sessions) < INSTRUCTION_SESSIONS:
        return None
    usual, places = group[0].clause, {each.repository for each in group}
    repository = next(iter(places)) if len(places) == 1 else None
    line = f"- {usual.text[0].upper()}{usual.text[1:]}."
    if _says(_instructions(caller, places), line):
        return None
    quoted = list(sessions.values())[:MOST_QUOTED]
    return Note(
        key=key_of("instruction", str(usual.forbids), *sorted(usual.words)),
        kind="instruction",
        noticed=f'the user said "{usual.text}" or the like in {count(len(sessions), "session")}',
        created=datetime.fromtimestamp(caller.clock(), UTC),
        repository=repository,
        count=len(group),
        sessions=len(sessions),
        proposal=Proposal(
            kind="agents_md",
            scope="repository" if repository else "user",
            why="\n".join(f'{cited(e.session, e.clause.line)}: "{e.clause.text}"' for e in quoted),
            draft=line,
            session=group[0].session,
        ),
    )


def _instructions(caller: Caller, repositories: set[str | None]) -> Iterator[str]:
    """The lines of the files that agents read in those repositories, and everywhere."""
    every = agents.every()
    paths = {Path(top, agent.instructions) for top in repositories if top for agent in every}
    paths |= {path for agent in every for path, _ in agent.settings(caller.env).memory_files()}
    for path in paths:
        with suppress(Failed, OSError):
            yield from files.read_text(path, MAX_FILE_CHARACTERS, errors="replace").splitlines()


def _says(lines: Iterable[str], instruction: str) -> bool:
    words = _words(instruction)
    return any(len(words & _words(line)) >= ALIKE * len(words) for line in lines)
