"""Have a model draft behaviors from a design document."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.records import Record
from jouet.base.text import count
from jouet.llm import prompts, replies
from jouet.llm.queue import Item
from jouet.llm.runner import tokens_in
from jouet.notes import index, store, validate
from jouet.notes.code import Code
from jouet.notes.draft import Draft, Pointer, refusal
from jouet.notes.learning import items, proposals, untold_counts
from jouet.notes.learning.behaviors import design_documents
from jouet.notes.learning.behaviors.design_documents import Document
from jouet.notes.learning.items import Receipts
from jouet.notes.learning.proposals import check_pointers
from jouet.notes.project_files import Project
from jouet.notes.record import Note
from jouet.store.checkout import Checkout

NAME = "draft"
TEMPLATE = Path(__file__).with_name("drafting.md")
MOST_DOCUMENTS = 20
MOST_DRAFTS = 8
DOCUMENT_CHARACTERS = 40_000
DEFINITION_CHARACTERS = 1000
TITLES_CHARACTERS = 4000
ID_DIGITS = 10


class Drafted(Record, frozen=True, forbid_unknown_fields=True):
    title: str
    body: str
    deps: tuple[str, ...]
    answers: tuple[str, ...] = ()


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    behaviors: tuple[Drafted, ...]


class Plan(NamedTuple):
    items: list[Item]
    skipped: dict[str, str]
    """Why each of these documents was not queued."""


def queue(checkout: Checkout, typed: Sequence[str] = (), *, dry_run: bool = False) -> Plan:
    """The documents named, or else the design documents, unless they have been read as they are."""
    project = Project.of(checkout)
    chosen = [design_documents.named(project, path) for path in typed]
    receipts, plan = _receipts(checkout), Plan([], {})
    for document in dict.fromkeys(chosen or design_documents.found(checkout, project.code)):
        if document.ref in receipts:
            if chosen:
                plan.skipped[document.path] = "it hasn't changed since it was read"
        elif len(plan.items) == MOST_DOCUMENTS:
            plan.skipped[document.path] = f"only {MOST_DOCUMENTS} are queued at a time"
        elif offered := _offered(project, document):
            size = min(len(document.text), DOCUMENT_CHARACTERS) + sum(map(len, offered.values()))
            tokens = tokens_in(size + TEMPLATE.stat().st_size)
            key = f"{checkout.root}\0{document.path}"
            subject = {"document": document.path, "version": document.ref}
            plan.items.append(items.queue(checkout, NAME, key, subject, tokens, dry_run=dry_run))
        else:
            plan.skipped[document.path] = "it names no code that a behavior could rest on"
    project.code.save()
    return plan


class Drafting(items.Kind):
    def prompt(self, caller: Caller, item: Item) -> str:
        project, document, offered = _open(caller, item)
        items.shown(caller, item, _fingerprint(project.code, document, offered))
        titles = "\n".join(
            note.title for note in _behaviors(project.checkout.caller) if not note.proposed
        )
        project.code.save()
        return prompts.fill(
            TEMPLATE,
            most=MOST_DRAFTS,
            document=prompts.quoted(
                "document", f"{document.path}\n\n{document.text}", DOCUMENT_CHARACTERS
            ),
            definitions="\n".join(offered.values()),
            existing=prompts.quoted("existing", titles or "none", TITLES_CHARACTERS),
        )

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        project, document, offered = _open(caller, item)
        items.check_unchanged(caller, item, _fingerprint(project.code, document, offered))
        drafted = replies.read(reply_text, Reply).behaviors
        if len(drafted) > MOST_DRAFTS:
            raise refusal(
                "behaviors", f"has {len(drafted)} entries, and the limit is {MOST_DRAFTS}"
            )
        drafts = []
        for place, each in enumerate(drafted):
            with proposals.within(f"behaviors[{place}]"):
                drafts.append(_prepared(project, document, offered, each))
        saved = _save(project.checkout, document, drafts)
        _receipts(project.checkout).leave(document.ref)
        untold_counts.add(
            project.checkout.caller, "drafted (`jouet notes behavior propose`)", saved
        )
        cut = ", whose middle was too long to show" * (len(document.text) > DOCUMENT_CHARACTERS)
        return f"drafted {count(saved, 'behavior')} from {document.path}{cut}"


KIND = Drafting()


def _receipts(checkout: Checkout) -> Receipts:
    return Receipts(checkout, NAME, shared=True)


def _open(caller: Caller, item: Item) -> tuple[Project, Document, dict[Pointer, str]]:
    checkout = items.checkout_of(caller, item)
    project = Project.of(checkout)
    path = item.subject["document"]
    if (document := design_documents.read(project.code, path)) is None:
        raise NotFound(f"{path} is gone")
    if document.ref in _receipts(checkout):
        raise NotFound(f"{path} has been read already")
    if not (offered := _offered(project, document)):
        raise NotFound(f"{path} no longer names any code")
    return project, document, offered


def _offered(project: Project, document: Document) -> dict[Pointer, str]:
    """The definitions that a draft may rest on, as the prompt shows each."""
    shown = prompts.bounded(document.text, DOCUMENT_CHARACTERS)
    return {
        each: prompts.quoted(
            "definition",
            f"{each.pointer}\n{project.code.text(each.path, each.symbol)}",
            DEFINITION_CHARACTERS,
        )
        for each in design_documents.definitions(project, shown)
    }


def _fingerprint(code: Code, document: Document, offered: dict[Pointer, str]) -> str:
    hashes = [code.hash(each.path, each.symbol) for each in offered]
    return sha256(ascii((document.ref, hashes)).encode()).hexdigest()


def _behaviors(caller: Caller) -> list[Note]:
    return [note for note in index.every_note(caller) if note.kind == "behavior"]


def _prepared(
    project: Project, document: Document, offered: dict[Pointer, str], drafted: Drafted
) -> Note:
    if not drafted.deps:
        raise refusal("deps", "is empty")
    for place, dep in enumerate(drafted.deps):
        if Pointer.of(dep) not in offered:
            raise refusal(f"deps[{place}]", "must be a definition that the prompt showed")
    draft = Draft("behavior", drafted.title, drafted.body, drafted.answers, drafted.deps)
    note = validate.prepare(project, draft, document.source)
    check_pointers(project, note.body)
    id = sha256(f"{document.path}\0{note.title}".encode()).hexdigest()[:ID_DIGITS]
    return replace(note, id=id, proposed=True)


def _save(checkout: Checkout, document: Document, drafts: Sequence[Note]) -> int:
    """They replace the document's earlier drafts, but none that a person has touched."""
    known = _behaviors(checkout.caller)
    earlier = [note.id for note in known if design_documents.path_in(note.source) == document.path]
    taken = {note.title.casefold() for note in known if not note.proposed}
    saved: dict[str, Note] = {}

    def change(stored: store.Notes) -> store.Changes:
        saved.clear()
        for draft in drafts:
            old = stored.get(draft.id)
            if old is None or _is_untouched(old):
                saved.update({} if draft.title.casefold() in taken else {draft.id: draft})
            elif old.proposed and not old.archived:
                saved[old.id] = replace(old, source=draft.source, updated_at=draft.updated_at)
        outdated = (id for id in earlier if id in stored and _is_untouched(stored[id]))
        return {**dict.fromkeys(outdated), **saved}

    store.change(checkout, change, f"Draft {count(len(drafts), 'behavior')}")
    return len(saved)


def _is_untouched(note: Note) -> bool:
    return note.proposed and not (note.history or note.archived)
