"""Ask a model for a shorter section, and check that it kept what matters.

Its reply is only kept: `actions` changes the file.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.records import Record
from jouet.base.redact import holds_secret
from jouet.base.text import code, shorten, some
from jouet.edits import instruction_sections
from jouet.llm import prompts, replies
from jouet.llm.queue import Item, Queue

if TYPE_CHECKING:
    from jouet.context.waste import Row

# What a shorter section must keep, as far as a program can tell. The user reads the rest.

MAX_QUOTED = 60
FOLLOWER = "\n\n# Next\n"


def fault(old: str, new: str) -> str | None:
    """Why `new` can't stand for `old`. Both have Unix line ends, and no blank lines around them."""
    if not new:
        return "is empty"
    if len(new) >= len(old):
        return f"is not shorter: it has {len(new)} characters, and had {len(old)}"
    if holds_secret(new):
        return "holds a secret"
    if any(not char.isprintable() and char not in old for char in set(new) - set("\n\t")):
        return "holds an invisible character"
    if _headings(new) != _headings(old):
        return "must keep its heading, and have no other"
    if _headings(new + FOLLOWER) != _headings(old + FOLLOWER):
        return "leaves a block open, which would swallow the sections below it"
    if any(_headings(new)) and not _has_body(new):
        return "has nothing but its heading"
    kept = set(_code(new))
    if lost := [piece for piece in dict.fromkeys(_code(old)) if piece not in kept]:
        return f"drops {some([code(shorten(piece, MAX_QUOTED)) for piece in lost])}"
    return None


def _headings(text: str) -> list[str]:
    """The first line of each section, which shows its level too. Empty for one with no title."""
    return [
        "" if one.title == instruction_sections.UNTITLED else one.text.partition("\n")[0].strip()
        for one in instruction_sections.split(text)
    ]


def _has_body(text: str) -> bool:
    return bool(text.partition("\n")[2].strip("=-\n "))


def _code(text: str) -> Iterator[str]:
    """Each code span, and each line of a code block."""
    from markdown_it import MarkdownIt

    for block in MarkdownIt("commonmark").parse(text):
        for token in (block, *(block.children or ())):
            if token.type in ("code_inline", "code_block", "fence"):
                yield from filter(None, map(str.strip, token.content.splitlines()))


# The work of shortening one section. Replies are kept by the digest of the text they replace.

PROMPT = Path(__file__).with_name("shorten.md")
MAX_CHARACTERS = 40_000


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    section: str


def queue(caller: Caller, row: Row) -> Item:
    """Asking again for the same section leaves one item."""
    from jouet.llm.runner import tokens_in

    if row.kind != "section" or not row.path:
        raise Usage(f"{row.name} is a {row.kind}, and only a section can be shortened")
    text = _text(row.path, row.name)
    if text is None:
        raise NotFound(f"{row.path} has no section {row.name}", hint="run `jouet context` again")
    if refused := refusal(text):
        raise Precondition(f"{row.name} {refused[0]}", hint=f"{refused[1]} in {row.path}")
    subject = {"key": row.key, "path": row.path, "title": row.name, "digest": _digest(text)}
    tokens = tokens_in(_prompt(text)) + tokens_in(text)
    return Queue(caller).add(
        "shorten", row.key, subject, project=row.project, estimated_tokens=tokens
    )


def refusal(section: str) -> tuple[str, str] | None:
    """Say why a section is not sent to a model, and what to do about it."""
    if holds_secret(section):
        return "holds a secret, so it is not sent to a model", "remove the secret"
    if len(_plain(section)) > MAX_CHARACTERS:
        return f"has more than {MAX_CHARACTERS:,} characters", "split it under several headings"
    return None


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
        found = instruction_sections.split(files.read_text(Path(path)))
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


__all__ = ["KIND", "queue", "ready", "refusal", "shorter_than"]
