"""Define a reviewer's reply, and the checks that each of its proposals must pass."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Collection
from typing import Literal, NamedTuple

from msgspec import Struct

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.redact import holds_secret
from jouet.base.settings import SHARE_CONTRIBUTE
from jouet.base.text import printable, shorten

MAX_TITLE = 120
MAX_WHY = 2000
MAX_DRAFT = 16_000
MAX_SPANS = 20
SPAN = re.compile(r"L([1-9][0-9]{0,8})(?:-L?([1-9][0-9]{0,8}))?")

_USER_FIRST = ("user", "project")
SCOPES = {  # The first is the default.
    "task": ("local", "project", "global"),
    "routine": _USER_FIRST,
    "rule": _USER_FIRST,
    "agents_md": ("project",),
    "project_change": ("project",),
    "memory": _USER_FIRST,
    "memory_update": _USER_FIRST,
    "memory_delete": _USER_FIRST,
    "jouet": ("user",),
}
IN_A_PROJECT = ("local", "project")
ABOUT_A_MEMORY = ("memory_update", "memory_delete")


class Proposed(Struct):
    kind: Literal[
        "task",
        "routine",
        "rule",
        "agents_md",
        "project_change",
        "memory",
        "memory_update",
        "memory_delete",
        "jouet",
        "nothing",
    ]
    title: str | None = None
    why: str | None = None
    draft: str | None = None
    evidence: list[str] = []
    scope: str | None = None
    target: str | None = None
    session: str | None = None
    """Whose lines the evidence names, when several sessions were reviewed together."""


class Reply(Struct):
    proposals: list[Proposed]
    session: str | None = None


class Grounds(NamedTuple):
    """What a proposal is held against."""

    caller: Caller
    lines: int
    memories: Collection[str]


def refusal(field: str, reason: str) -> Precondition:
    return Precondition(
        f"the reply is refused: `{field}` {shorten(printable(reason), 400)}",
        hint="nothing was recorded; correct it and send it again",
    )


def check(proposed: Proposed, grounds: Grounds, at: str) -> None:
    for field, find_fault in CHECKS:
        if fault := find_fault(proposed, grounds):
            raise refusal(f"{at}.{field}", fault)


def scope_of(proposed: Proposed) -> str:
    return proposed.scope or SCOPES[proposed.kind][0]


Check = Callable[[Proposed, Grounds], str | None]


def _offered(proposed: Proposed, grounds: Grounds) -> str | None:
    if proposed.kind == "jouet" and not grounds.caller.settings[SHARE_CONTRIBUTE]:
        return "is `jouet`, which needs the setting share.contribute"
    return None


def _text(field: str, most: int) -> tuple[str, Check]:
    def fault(proposed: Proposed, _: Grounds) -> str | None:
        text = (getattr(proposed, field) or "").strip()
        if not text:
            return "is missing"
        if len(text) > most:
            return f"is over {most} characters"
        return "looks like it holds a secret" if holds_secret(text) else None

    return field, fault


def _scope(proposed: Proposed, _: Grounds) -> str | None:
    scopes = SCOPES[proposed.kind]
    if scope_of(proposed) not in scopes:
        return f"must be {' or '.join(scopes)} for the kind {proposed.kind}"
    return None


def _evidence(proposed: Proposed, grounds: Grounds) -> str | None:
    if proposed.kind == "project_change" and not proposed.evidence:
        return "needs a span of the transcript for the kind project_change"
    if len(proposed.evidence) > MAX_SPANS:
        return f"has more than {MAX_SPANS} spans"
    for text in proposed.evidence:
        if not (span := SPAN.fullmatch(text)):
            return "must hold only spans such as L120-188"
        if not int(span[1]) <= int(span[2] or span[1]) <= grounds.lines:
            return f"names {text}, which is no span of the transcript's {grounds.lines} lines"
    return None


def _target(proposed: Proposed, grounds: Grounds) -> str | None:
    if proposed.kind in ABOUT_A_MEMORY and proposed.target not in grounds.memories:
        return "must be the path of a memory, as the review listed it"
    return None


def _rule(proposed: Proposed, grounds: Grounds) -> str | None:
    if proposed.kind != "rule":
        return None
    from jouet.rules import examples, reading, schema

    try:
        document = tomllib.loads(proposed.draft or "")
        schema.only(document, ("rule",))
        match document.get("rule"):
            case [dict(table)]:
                rule = schema.rule(table)
            case _:
                return "must hold exactly one [[rule]]"
    except (ValueError, RecursionError, schema.Invalid) as error:
        return f"is a rule that doesn't load: {error}"
    if table.get("mode") != "warn":
        return 'is a rule that must say mode = "warn"'
    if rule.script and reading.SCRIPT_FILE.fullmatch(rule.script):
        return "is a rule that must hold its script, and not the name of a file"
    reason = examples.shortfall(examples.check(rule, grounds.caller))
    return reason and f"is a rule that isn't proven: {reason}"


CHECKS: tuple[tuple[str, Check], ...] = (
    ("kind", _offered),
    _text("title", MAX_TITLE),
    _text("why", MAX_WHY),
    _text("draft", MAX_DRAFT),
    ("scope", _scope),
    ("evidence", _evidence),
    ("target", _target),
    ("draft", _rule),
)
