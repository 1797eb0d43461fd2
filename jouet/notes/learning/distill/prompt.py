"""Build the prompt for part of a session, within a fixed size."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.records import Record
from jouet.base.text import count
from jouet.llm.prompts import bounded, fill, quoted
from jouet.llm.runner import tokens_in
from jouet.notes import freshness, usage, word_index
from jouet.notes.code import Code
from jouet.notes.index import Index, using
from jouet.notes.learning import proposals
from jouet.notes.learning.distill import condense_session
from jouet.notes.learning.distill.condense_session import clipped, size
from jouet.notes.learning.distill.undistilled import Stretch
from jouet.notes.learning.skills import cards
from jouet.notes.learning.skills.find_skills import path_of
from jouet.notes.record import Dep, Note

MOST_COMMENT_BYTES = 3000
COMMENT_BYTES = 400
MOST_TRIED = 60


def of(code: Code, definitions: Iterable[Dep]) -> str:
    """The leading comment and docstring of each, as far as they fit."""
    # A class that has no docstring is given its first member's, which then takes it over.
    owners = {
        manual: dep
        for dep in islice(definitions, MOST_TRIED)
        for manual in map(str.strip, word_index.of_code([dep], code).manuals)
        if manual
    }
    lines, room = [], MOST_COMMENT_BYTES
    for manual, dep in owners.items():
        line = " ".join(clipped(f"{dep.pointer}: {manual}", COMMENT_BYTES).split())
        if size(line) < room:
            room -= size(line) + 1
            lines.append(line)
    return "\n".join(lines)


TEMPLATE = Path(__file__).with_name("prompt.md")

MOST_BYTES = 42_000
"""With the lines that a door adds, that is under 15,000 tokens."""
SERVED_BYTES = 9000
RELATED_BYTES = 5000
FILES_BYTES = 3000
FILE_BYTES = 300
OPENING_BYTES = 600
BODY_CHARACTERS = 1500
MOST_FILES = 30
MOST_PATHS_TRIED = 2000


class Shown(Record, frozen=True):
    """What a prompt showed, for checking its reply."""

    served: tuple[str, ...]
    extendable: tuple[str, ...]
    notes: dict[str, str]
    """The `digest` of each."""
    files: dict[str, str | None]
    """The hash of each."""


class Briefing(Record, frozen=True):
    prompt: str
    shown: Shown

    @property
    def tokens(self) -> int:
        return tokens_in(self.prompt)


def brief(caller: Caller, stretch: Stretch) -> Briefing:
    return using(caller, lambda index: _brief(index, stretch))


def digest(note: Note) -> str:
    return sha256(f"{note.title}\0{note.body}".encode()).hexdigest()[:16]


def _brief(index: Index, stretch: Stretch) -> Briefing:
    code = index.code
    paths = list(islice(filter(code.exists, stretch.paths()[:MOST_PATHS_TRIED]), MOST_FILES))
    served, served_text = _listed(code, _to_assess(index, stretch), SERVED_BYTES)
    near = proposals.related(index, paths, "\n".join(each.text for each in stretch.prompts))
    related, related_text = _listed(code, [n for n in near if n not in served], RELATED_BYTES)
    fixed = {
        "rules": proposals.RULES.read_text("utf-8").strip(),
        "served": _fenced("served", served_text),
        "related": _fenced("related", related_text),
    }
    budget = MOST_BYTES - size(fill(TEMPLATE, trace="", files="", comments="", **fixed))
    budget -= FILES_BYTES + (MOST_COMMENT_BYTES if paths else 0)
    while True:
        steps = _opening(stretch) + condense_session.condensed(stretch, budget)
        named = _named(code, paths, steps)
        definitions = (Dep(path, name) for path, names in named.items() for name in names)
        prompt = fill(
            TEMPLATE,
            trace=_fenced("trace", steps),
            files=_fenced("files", _files(named)),
            comments=_fenced("comments", of(code, definitions)),
            **fixed,
        )
        if size(prompt) <= MOST_BYTES or budget <= 0:
            break
        budget = budget * 3 // 4  # Escaping what looks like a closing tag has lengthened it.
    shown = Shown(
        served=tuple(note.id for note in served),
        extendable=tuple(n.id for n in served + related if len(n.body) <= BODY_CHARACTERS),
        notes={note.id: digest(note) for note in served + related},
        files={path: code.hash(path) for path in paths},
    )
    return Briefing(prompt, shown)


def _to_assess(index: Index, stretch: Stretch) -> list[Note]:
    """The cards of the skills that it used, and the notes that it has given no verdict on."""
    found = {card.id: card for card in _cards(index, stretch)}
    caller, session = index.caller, stretch.header.id
    own = (entry for entry in usage.entries(caller) if entry.session == session)
    assessed = {entry.id for entry in own if isinstance(entry, usage.Assessed)}
    for id in usage.served_in(caller, session):
        with suppress(Failed):  # It may have been removed since.
            if id not in assessed and (note := index.get(id)).id == id:
                found[id] = note
    return list(found.values())


def _cards(index: Index, stretch: Stretch) -> Iterable[Note]:
    names = stretch.skills()
    for card in cards.named(index, names) if names else ():
        with suppress(OSError):
            # A session says nothing of a text that was written after it.
            written = (index.code.worktree.root / path_of(card)).stat().st_mtime
            if stretch.ended is None or written <= stretch.ended:
                yield card


def _listed(code: Code, notes: list[Note], room: int) -> tuple[list[Note], str]:
    """Those that fit, and a line of JSON for each."""
    fitting, lines = [], []
    for note in notes:
        fields = {
            "id": note.id,
            "kind": note.kind,
            "title": note.title,
            "body": bounded(note.body, BODY_CHARACTERS),
            "deps": bounded(", ".join(dep.pointer for dep in note.deps), FILE_BYTES),
        }
        if freshness.judge(code, note, follow=False).changed:
            fields["caution"] = "its code has changed since, so it may be out of date"
        if len(note.body) > BODY_CHARACTERS:
            fields["extendable"] = "no"
        line = json.dumps(fields, ensure_ascii=False)
        if size(line) < room:
            room -= size(line) + 1
            fitting.append(note)
            lines.append(line)
    if rest := len(notes) - len(fitting):
        lines.append(f"[{count(rest, 'note')} left out]")
    return fitting, "\n".join(lines)


def _named(code: Code, paths: list[str], steps: str) -> dict[str, list[str]]:
    """Each file with those of its definitions that the trace names."""
    words = set(re.findall(r"[\w$]+", steps))
    named = {}
    for path in paths:
        names = outline.definitions if (outline := code.outline(path)) else ()
        named[path] = [name for name in names if name.split(".")[-1] in words]
    return named


def _files(named: dict[str, list[str]]) -> str:
    lines, room = [], FILES_BYTES
    for path, names in named.items():
        line = path
        for place, name in enumerate(names):
            if size(longer := f"{line}{',' if place else ':'} {name}") > FILE_BYTES:
                break
            line = longer
        if size(line) < room:
            room -= size(line) + 1
            lines.append(line)
    return "\n".join(lines)


def _opening(stretch: Stretch) -> str:
    if not (stretch.after and stretch.first_request):
        return ""
    began = clipped(stretch.first_request.text, OPENING_BYTES)
    return f"[The session was resumed. Its earlier part is dealt with, and began: {began}]\n"


def _fenced(tag: str, text: str) -> str:
    return quoted(tag, text or "(none)", MOST_BYTES)
