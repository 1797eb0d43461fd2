"""Define a note as someone types it, and run the checks that need no look at the code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TypeVar, get_args

import msgspec

from jouet.base.errors import Precondition
from jouet.base.records import Record
from jouet.base.redact import holds_secret
from jouet.notes.record import DEFAULT_CONFIDENCE, Dep, Kind, Note, Origin, Place, Source

MAX_LINE_CHARACTERS = 300
"""Of a title, and of each answer."""
MAX_BODY_CHARACTERS = 8000
MAX_POINTER_CHARACTERS = 1000
MAX_ANSWERS = 20
MAX_DEPS = 50

ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}(?:~[0-9a-f]{8})*")
KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
TYPED_KINDS = tuple(kind for kind in KINDS if kind != "skill")
DECISION = "decision"
"""As a draft's kind, a rule that need not name any code."""
FORMER_KINDS: dict[str, Kind] = {
    "location": "map",
    "callpath": "map",
    "overview": "map",
    "invariant": "rule",
    "convention": "rule",
    "gotcha": "rule",
    "rationale": "rule",
    "fix": "rule",
    "cochange": "rule",
}

T = TypeVar("T")


class Pointer(Place, frozen=True, forbid_unknown_fields=True):
    """A place as someone typed it."""

    @classmethod
    def of(cls, typed: Pointer | str) -> Pointer:
        if isinstance(typed, Pointer):
            return typed
        path, _, symbol = typed.partition(":")
        return cls(path, symbol.lstrip(":") or None)


class Draft(Record, frozen=True, forbid_unknown_fields=True):
    kind: str
    title: str
    body: str
    answers: tuple[str, ...] = ()
    deps: tuple[Pointer | str, ...] = ()
    """A string is `path` or `path:Symbol`."""
    confidence: float = DEFAULT_CONFIDENCE
    source: Source | Origin | None = None
    id: str | None = None

    @classmethod
    def of(cls, note: Note) -> Draft:
        """What may be edited of a stored note."""
        deps = tuple(Pointer(dep.path, dep.symbol) for dep in note.deps)
        return cls(note.kind, note.title, note.body, note.answers, deps, note.confidence)


def refusal(field: str, problem: str, hint: str | None = None) -> Precondition:
    return Precondition(f"{field}: {problem}", hint=hint)


def convert(value: object, shape: type[T]) -> T:
    """Decoded JSON as `shape`, or a refusal that names the field."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        field = place.strip(".`")
        if named := re.fullmatch(r"Object (missing|contains) \w+ field `(.*)`", problem):
            field = f"{field}.{named[2]}".lstrip(".")
            problem = "is missing" if named[1] == "missing" else "is not a field of a note"
        raise refusal(field or "note", problem[0].lower() + problem[1:]) from None
    except UnicodeEncodeError:
        raise refusal("note", "holds half of a surrogate pair") from None


def kind_named(name: str) -> Kind:
    if kind := (KINDS | FORMER_KINDS | {DECISION: KINDS["rule"]}).get(name.strip().lower()):
        return kind
    raise refusal("kind", f"must be one of {', '.join(TYPED_KINDS)}")


def check_typed_kind(name: str) -> None:
    if kind_named(name) not in TYPED_KINDS:
        hint = "`jouet notes skills scan` makes a card from each skill's file"
        raise refusal("kind", "a skill's card can't be written by hand", hint)


def tidied(draft: Draft) -> Draft:
    """`draft` with one of today's kinds, plain line ends and no blank space around its texts."""
    answers = (" ".join(answer.split()) for answer in draft.answers)
    return msgspec.structs.replace(
        draft,
        kind=kind_named(draft.kind),
        title=" ".join(draft.title.split()),
        body=draft.body.replace("\r\n", "\n").strip(),
        answers=tuple(dict.fromkeys(filter(None, answers))),
    )


def check(note: Draft | Note) -> None:
    """Refuse what is empty, over a limit or secret. No refusal repeats the text."""
    for field, text in (("title", note.title), ("body", note.body)):
        if not text.strip():
            raise refusal(field, "is empty")
    for field, size, most, unit in _sizes(note):
        if size > most:
            raise refusal(field, f"has {size} {unit}, and the limit is {most}")
    if not 0 <= note.confidence <= 1:
        raise refusal("confidence", "must be from 0 to 1")
    if note.id is not None and not ID.fullmatch(note.id):
        raise refusal("id", "must be up to 64 letters, digits, dots, dashes and underscores")
    for field, text in _texts(msgspec.to_builtins(note)):
        if re.search("[\0\ud800-\udfff]", text):
            raise refusal(field, "is not UTF-8 text")
        if holds_secret(text):
            raise refusal(field, "holds a secret", "say where it is kept, and leave its value out")


def _sizes(note: Draft | Note) -> Iterator[tuple[str, int, int, str]]:
    yield "title", len(note.title), MAX_LINE_CHARACTERS, "characters"
    yield "body", len(note.body), MAX_BODY_CHARACTERS, "characters"
    yield "answers", len(note.answers), MAX_ANSWERS, "entries"
    yield "deps", len(note.deps), MAX_DEPS, "entries"
    for place, answer in enumerate(note.answers):
        yield f"answers[{place}]", len(answer), MAX_LINE_CHARACTERS, "characters"
    deps: tuple[Dep | Pointer | str, ...] = note.deps
    for place, dep in enumerate(deps):
        size = len(dep if isinstance(dep, str) else dep.path + (dep.symbol or ""))
        yield f"deps[{place}]", size, MAX_POINTER_CHARACTERS, "characters"
    if isinstance(note.source, Source):
        yield "source.ref", len(note.source.ref or ""), MAX_POINTER_CHARACTERS, "characters"


def _texts(value: object, field: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield field.lstrip("."), value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _texts(item, f"{field}.{key}")
    elif isinstance(value, list | tuple):
        for place, item in enumerate(value):
            yield from _texts(item, f"{field}[{place}]")
