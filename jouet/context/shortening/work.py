"""The work of shortening one section. Replies are kept by the digest of the text they replace."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from jouet import files
from jouet.caller import Caller
from jouet.context import sections
from jouet.context.shortening.checking import fault
from jouet.errors import NotFound, Precondition, Usage
from jouet.learning import prompts
from jouet.records import Record
from jouet.redact import holds_secret
from jouet.text import code
from jouet.work import replies
from jouet.work.queue import Item, Queue

if TYPE_CHECKING:
    from jouet.context.rows.row import Row

PROMPT = Path(__file__).with_name("shorten.md")
MAX_CHARACTERS = 40_000


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    section: str


def queue(caller: Caller, row: Row) -> Item:
    """Asking again for the same section leaves one item."""
    from jouet.work.runner import tokens_in

    if row.kind != "section" or not row.path:
        raise Usage(f"{row.name} is a {row.kind}, and only a section can be shortened")
    text = _text(row.path, row.name)
    if text is None:
        raise NotFound(f"{row.path} has no section {row.name}", hint="run `jouet context` again")
    if holds_secret(text):
        problem = f"{row.name} holds a secret, so it is not sent to a model"
        raise Precondition(problem, hint=f"take the secret out of {row.path}")
    if len(text) > MAX_CHARACTERS:
        problem = f"{row.name} has more than {MAX_CHARACTERS:,} characters"
        raise Precondition(problem, hint="split it under several headings")
    subject = {"key": row.key, "path": row.path, "title": row.name, "digest": _digest(text)}
    tokens = tokens_in(_prompt(text)) + tokens_in(text)
    return Queue(caller).add(
        "shorten", row.key, subject, project=row.project, estimated_tokens=tokens
    )


def ready(caller: Caller, row: Row) -> str | None:
    """The model's shorter text, while the section is as the model saw it."""
    text = _text(row.path, row.name) if row.path else None
    return shorter_than(caller, text) if text else None


def shorter_than(caller: Caller, section: str) -> str | None:
    try:
        return _place(caller, _plain(section)).read_text("utf-8")
    except FileNotFoundError:
        return None


class Shortening:
    def resume(self, caller: Caller, item: Item) -> None:
        return None

    def prompt(self, caller: Caller, item: Item) -> str:
        return _prompt(_unchanged(item))

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        old = _unchanged(item)
        new = _plain(replies.read(reply_text, Reply).section)
        if problem := fault(old, new):
            raise Precondition(f"the reply's section {problem}")
        files.replace(_place(caller, old), new.encode())
        command = code(f"jouet context apply {item.subject['key']} --shorten")
        return f"kept {len(new):,} characters in place of {len(old):,}; {command} shows the diff"


KIND = Shortening()


def _text(path: str, title: str) -> str | None:
    try:
        found = sections.split(files.read_text(Path(path)))
    except FileNotFoundError:
        return None
    return next((_plain(one.text) for one in found if one.title == title), None)


def _unchanged(item: Item) -> str:
    text = _text(item.subject["path"], item.subject["title"])
    if text is None or _digest(text) != item.subject["digest"]:
        raise NotFound("discarded, as its section has changed or gone")
    return text


def _prompt(text: str) -> str:
    return prompts.fill(PROMPT, section=prompts.quoted("section", text, MAX_CHARACTERS))


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").lstrip("\n").rstrip()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _place(caller: Caller, text: str) -> Path:
    return caller.places.state / "shortened" / f"{_digest(text)}.md"
