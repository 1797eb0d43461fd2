"""Make notes of what a repository's documents already say about its code, with no model.

Each paragraph or list item that names code becomes one note, so that it is checked like any other.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from jouet import agents
from jouet.base.documents import FRONT_MATTER, HEADING, front_matter, markdown_blocks, split_bom
from jouet.base.errors import Precondition
from jouet.base.redact import redact
from jouet.base.text import count, shorten
from jouet.notes import dependencies, index, links, store, validate
from jouet.notes.draft import Draft
from jouet.notes.learning.behaviors import design_documents
from jouet.notes.project_files import Project, Unfit
from jouet.notes.record import Archival, Note, Source
from jouet.notes.symbols import language_of

RULE_FILE = re.compile(
    r"(?:^|/)\.\w+/(?:rules|instructions|steering)/.+\.mdc?$|^\.\w+rules$|^\.github/\w+-instructions\.md$"
)
OUTDATED = re.compile(r"(?im)^[\W_]*status[\W_]*(?:superseded|deprecated|rejected|proposed)")
BINDS = re.compile(r"(?i)\b(?:must|never|always|don't|do not|should|avoid)\b")
BULLET = re.compile(r"^(?:[-*+>|]|\d+[.)])\s+")
FEWEST_WORDS = 4
LONGEST_CLAIM = 1200
"""In characters. A longer one would take half of a prompt's budget."""
TITLE_CHARACTERS = 100
GONE = "its document no longer says it"


class Document(NamedTuple):
    name: str
    """Its path from the top of the worktree, or for a memory a name that shows no folder."""
    text: str
    loaded_by: tuple[str, ...] = ()


class Remark(NamedTuple):
    document: str
    text: str


@dataclass
class Plan:
    documents: int
    new: list[Note] = field(default_factory=list)
    known: int = 0
    outdated: list[Note] = field(default_factory=list)
    """Notes of an earlier import whose text is gone from their document."""
    returned: list[Note] = field(default_factory=list)
    """Notes that were archived as outdated, and whose text is back."""
    missing: list[Remark] = field(default_factory=list)
    """Code that a document names and that is not there."""
    skipped: list[Remark] = field(default_factory=list)


def documents(project: Project) -> list[Document]:
    """The instruction files, rule files and decision records that git tracks."""
    tracked = project.checkout.repository.git("ls-files", "-z").decode(errors="replace").split("\0")
    names = {agent.instructions for agent in agents.every()}
    paths = [p for p in tracked if PurePosixPath(p).name in names or RULE_FILE.search(p)]
    designs = design_documents.found(project.checkout, project.code)
    paths += [each.path for each in designs if not OUTDATED.search(each.text)]
    found: dict[str, Document] = {}
    for path in paths:
        with suppress(Precondition):
            each = document(project, str(project.checkout.root / path))
            found[each.name] = each
    return list(found.values())


def document(project: Project, typed: str) -> Document:
    """`typed` is from the caller's folder. A link counts as the file that it leads to."""
    path, text = design_documents.named(project, typed)
    readers = tuple(agent.name for agent in agents.every() if _loads(project, agent, path, text))
    return Document(path, text, readers)


def _loads(project: Project, agent: agents.Agent, path: str, text: str) -> bool:
    """Whether the agent reads this file by itself, at the start or as it comes to the code."""
    if agent.folder_name in PurePosixPath(path).parts:
        return front_matter(text).get("alwaysApply") != "false"
    folder = PurePosixPath(path).parent
    for name in filter(None, (agent.instructions, agent.private_instructions)):
        for own, spelling in ((str(folder / name), PurePosixPath(path).name), (name, path)):
            with suppress(Unfit):
                own = project.inside(own)
                if own == path or f"@{spelling}" in (project.code.text(own) or ""):
                    return True
    return False


def plan(project: Project, found: Sequence[Document]) -> Plan:
    """Nothing is stored. A claim that was imported before keeps its note, stale or not."""
    made = Plan(len(found))
    stored = {note.id: note for note in index.every_note(project.checkout.caller)}
    present: set[str] = set()
    for each in found:
        for heading, claim in _claims(each.text):
            id = _id_of(each.name, claim)
            if id in present:
                continue
            present.add(id)
            made.missing += (Remark(each.name, name) for name in _missing(project, claim))
            if not (note := stored.get(id)):
                _draft(project, made, each, heading, claim)
            elif note.archived and note.archived.why == GONE:
                made.returned.append(note)
            else:
                made.known += 1
    names = {each.name for each in found}
    made.outdated = [
        note
        for note in stored.values()
        if note.source.ref in names and note.id not in present and not note.archived
        if note.id == _id_of(note.source.ref or "", note.body)  # Nobody has rewritten it.
    ]
    project.code.save()
    return made


def apply(project: Project, made: Plan) -> None:
    checkout, now = project.checkout, project.checkout.now()
    neighbours = links.Neighbours([*index.every_note(checkout.caller), *made.new])

    def changes(stored: store.Notes) -> store.Changes:
        new = {n.id: replace(n, links=neighbours.of(n)) for n in made.new if n.id not in stored}
        return new | {
            note.id: replace(stored[note.id], archived=archival, updated_at=now)
            for notes, archival in ((made.outdated, Archival(now, GONE)), (made.returned, None))
            for note in notes
            if note.id in stored
        }

    store.change(checkout, changes, f"Import {count(len(made.new), 'note')}")


def _claims(text: str) -> Iterator[tuple[str, str]]:
    """Each paragraph, list item or row of a table, after the heading that it is under."""
    text, heading = split_bom(text)[1], ""
    front = re.match(FRONT_MATTER, text)
    for block in markdown_blocks(text[front.end() :] if front else text):
        block = " ".join(block.split())
        if re.match(HEADING, block):
            heading = block.strip("# ")
        elif len((claim := BULLET.sub("", block).rstrip("| ")).split()) >= FEWEST_WORDS:
            yield heading, claim


def _draft(project: Project, made: Plan, source: Document, heading: str, claim: str) -> None:
    try:
        deps = dependencies.anchor(project, (), claim)
    except Precondition:
        return
    # A pointer to another document is no claim about the code.
    code = [dep.pointer for dep in deps if not dep.path.endswith(design_documents.SUFFIXES)]
    if not code:
        return
    title = _title(heading, redact(claim))
    kind = "rule" if BINDS.search(claim) else "map"
    draft = Draft(kind, title, claim, deps=tuple(code), id=_id_of(source.name, claim))
    try:
        if len(claim) > LONGEST_CLAIM:
            raise Precondition(f"it is longer than {LONGEST_CLAIM:,} characters")
        note = validate.prepare(project, draft, Source("doc", source.name))
    except Precondition as refusal:
        made.skipped.append(Remark(source.name, f"{title}: {refusal.message}"))
    else:
        made.new.append(replace(note, loaded_by=source.loaded_by))


def _title(heading: str, claim: str) -> str:
    sentence = re.split(r"(?<=[.!?]) (?=[A-Z`])", claim, maxsplit=1)[0].removesuffix(".")
    title = f"{redact(heading)}: {sentence}" if heading else sentence
    return shorten(re.sub(r"`|\*\*", "", title), TITLE_CHARACTERS)


def _missing(project: Project, claim: str) -> Iterator[str]:
    """The files of code that it names by a path, and that the worktree lacks."""
    for word in dependencies.files(claim):
        if "/" in word.strip("./") and language_of(word) and not word.startswith(("/", "..")):
            try:
                project.file(word)
            except Unfit as problem:
                if str(problem).startswith("there is no file"):
                    yield redact(word)


def _id_of(name: str, claim: str) -> str:
    """Every clone derives the same one."""
    return sha256(f"import\0{name}\0{claim}".encode(errors="replace")).hexdigest()[:10]
