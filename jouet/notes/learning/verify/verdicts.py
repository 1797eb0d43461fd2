"""Check a model's verdict on a stale note, and make the note's new version."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import Literal

from msgspec.structs import replace

from jouet.base.records import Record
from jouet.base.redact import holds_secret
from jouet.base.text import printable, some
from jouet.notes import dependencies, editing, feedback, links, validate
from jouet.notes.code import Code
from jouet.notes.draft import Pointer, refusal
from jouet.notes.freshness import judge
from jouet.notes.learning.proposals import check_pointers
from jouet.notes.learning.verify.evidence import GONE
from jouet.notes.project_files import Project
from jouet.notes.record import Note, Retirement, Revision
from jouet.store.checkout import Checkout

VERIFIED = "verified: "
"""How the reason begins, in an entry of history that a model's verdict made."""
CONTRADICTED = "contradicted by session "
CHURN_TIMES = 3
CHURN_PERIOD = timedelta(days=7)
PASSES_KEPT = 10
KEEP_THEIR_WORDS = ("behavior", "skill")


def churns(note: Note, now: datetime) -> bool:
    """Its code is being worked on, so another verdict would soon be out of date too."""
    recent = (past for past in note.history if now - past.at < CHURN_PERIOD)
    return sum(past.why.startswith(VERIFIED) for past in recent) >= CHURN_TIMES


def is_contradicted(note: Note) -> bool:
    """Whether its words are a session's correction, which nobody has checked against the code."""
    for past in reversed(note.history):
        if past.why.startswith(VERIFIED):
            break
        if past.why.startswith(CONTRADICTED):
            return note.kind not in KEEP_THEIR_WORDS and past.at >= note.verified_at
    return False


def passed(note: Note, reason: str) -> Note:
    """`note` with one more verdict that left its words alone. Only the last few are kept."""
    history = (*note.history, Revision(note.verified_at, VERIFIED + reason))
    passes = [
        at
        for at, past in enumerate(history)
        if past.why.startswith(VERIFIED) and not (past.title or past.body)
    ]
    oldest = passes[:-PASSES_KEPT]
    return replace(note, history=tuple(past for at, past in enumerate(history) if at not in oldest))


MAX_REASON_CHARACTERS = 1000


class Claim(Record, frozen=True):
    claim: str = ""
    code: str = ""
    holds: bool | None = None
    """None if the code that was shown says nothing of it."""


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    verdict: Literal["still_valid", "update", "invalid"]
    reason: str
    claims: tuple[Claim, ...] = ()
    title: str | None = None
    body: str | None = None
    deps: tuple[Pointer | str, ...] | None = None


def applied(checkout: Checkout, code: Code, note: Note, reply: Reply) -> Note:
    """`note` after the verdict. Nothing is stored, and a refusal names the field."""
    reply = replace(reply, reason=checked_line("reason", reply.reason))
    return VERDICTS[reply.verdict](checkout, code, note, reply)


def checked_line(field: str, said: str) -> str:
    """A model's sentence, fit to be stored."""
    line = " ".join(said.split())
    if not line:
        raise refusal(field, "is empty")
    if len(line) > MAX_REASON_CHARACTERS:
        raise refusal(field, f"is longer than {MAX_REASON_CHARACTERS} characters")
    if holds_secret(said):
        raise refusal(field, "holds a secret", "say it without the value")
    return printable(line)


def gone(code: Code, note: Note) -> list[str]:
    return [change.pointer for change in judge(code, note).changed if change.how in GONE]


def _still_valid(checkout: Checkout, code: Code, note: Note, reply: Reply) -> Note:
    if any(claim.holds is False for claim in reply.claims):
        raise refusal("verdict", "is still_valid, though one of the claims doesn't hold")
    if reply.body and _unframed(reply.body, note, note.title) != note.body:
        raise refusal("body", "only an update has one")
    if missing := gone(code, note):
        named = {Pointer.of(dep) for dep in reply.deps or ()}
        if named <= {Pointer(dep.path, dep.symbol) for dep in note.deps}:
            hint = "list in `deps` all that the note rests on now, or give another verdict"
            raise refusal("deps", f"the note rests on code that is gone: {some(missing)}", hint)
        new = _rewritten(checkout, code, note, replace(reply, title=None), note.body)
    else:
        new = passed(editing.confirmed(checkout, code, note), reply.reason)
    return replace(new, confidence=feedback.raised(note.confidence))


def _update(checkout: Checkout, code: Code, note: Note, reply: Reply) -> Note:
    body = _unframed(reply.body or "", note, reply.title or note.title)
    if not body:
        raise refusal("body", "an update needs the note's whole new text")
    return _rewritten(checkout, code, note, reply, body)


def _invalid(checkout: Checkout, code: Code, note: Note, reply: Reply) -> Note:
    now = checkout.now()
    return replace(note, retired=Retirement(now, reply.reason), updated_at=now)


VERDICTS = {"still_valid": _still_valid, "update": _update, "invalid": _invalid}


def _rewritten(checkout: Checkout, code: Code, note: Note, reply: Reply, body: str) -> Note:
    check_pointers(Project(checkout, code), body, excused=_never_anchored(note))
    new = validate.rewritten(
        checkout,
        code,
        note,
        why=VERIFIED + reply.reason,
        title=reply.title or None,
        body=body,
        deps=reply.deps or None,
    )
    return links.linked(checkout.caller, new)


def _never_anchored(note: Note) -> str:
    """The note's pointers that were none of its deps, such as those into a library."""
    names = {dep.symbol.rpartition(".")[2] for dep in note.deps if dep.symbol}
    located = dependencies.located(note.body)
    return " ".join(f"{p}:{s}" for p, s in located if re.split(r"\W+", s)[-1] not in names)


def _unframed(body: str, note: Note, title: str) -> str:
    """`body` without the tags or the title that the prompt put around the old one."""
    body = re.sub(r"(?s)\A<title>.*?</title>\s*", "", body.replace("\r\n", "\n").strip())
    body = body.removeprefix("<body>").removesuffix("</body>").strip()
    first, _, rest = body.partition("\n")
    heading = first.strip('#*" ').removeprefix("Title:").strip('*" ')
    echoed = heading in (title, note.title) and not note.body.startswith(f"{first}\n")
    return rest.strip() if echoed and rest.strip() else body
