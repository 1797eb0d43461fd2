"""Show a symbol or a note with the code around it, for `notes find` and `notes drilldown`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from jouet.base.errors import NotFound, Usage
from jouet.base.text import count, printable, some
from jouet.notes import answer, freshness
from jouet.notes.answer import Answer, Served
from jouet.notes.call_graph import Defined, Found, Located, Surroundings, parts
from jouet.notes.index import Index, using
from jouet.notes.record import Note, Place
from jouet.store.checkout import Checkout

MAX_SYMBOL = 500
MAX_DEFINITIONS = 8
MAX_NOTES = 5
CODE_CHARACTERS = 6000  # Shared among the definitions.

POINTER = re.compile(r"(?:(?P<file>[^:]+):(?!:))?(?P<symbol>.+)")


def find(checkout: Checkout, symbol: str) -> Found:
    """Each definition of `symbol`, or of `path:symbol`."""
    typed = symbol.strip().removesuffix("()")
    pointer = len(typed) <= MAX_SYMBOL and typed.isprintable() and POINTER.fullmatch(typed)
    if not pointer:
        raise Usage(f"a symbol is one line of 1 to {MAX_SYMBOL} characters, like Class.method")

    def search(index: Index) -> Found:
        surroundings = Surroundings(checkout, index.code)
        located = surroundings.definitions(pointer["symbol"], pointer["file"])
        if not located:
            raise NotFound(
                f"found no definition of {typed}", hint=" ".join(surroundings.left_out) or None
            )
        return _around(index, surroundings, located)

    return using(checkout.caller, search)


def drilldown(checkout: Checkout, id: str) -> Found:
    """A note, which comes first in `notes`, and all that it rests on, wherever that now is."""

    def search(index: Index) -> Found:
        note, code = _served(index, index.get(id)), index.code
        located: list[Located] = []
        missing = []
        for dep in note.deps:
            definition = code.definition(dep.path, dep.symbol) if dep.symbol else None
            if definition or (not dep.symbol and code.outline(dep.path)):
                located.append((dep.path, definition))
            else:
                missing.append(dep)
        found = _around(index, Surroundings(checkout, code), located, note)
        return replace(found, missing=tuple(missing))

    return using(checkout.caller, search)


def _around(
    index: Index, surroundings: Surroundings, located: Sequence[Located], *first: Served
) -> Found:
    shown, rest = located[:MAX_DEFINITIONS], located[MAX_DEFINITIONS:]
    notes = {note.id: note for note in first}
    definitions = []
    for path, definition in shown:
        defined = surroundings.describe(path, definition, CODE_CHARACTERS // len(shown))
        on_it = {note.id: note for note in _notes_on(index, defined)}
        notes |= on_it
        definitions.append(replace(defined, notes=tuple(on_it)))
    names = dict.fromkeys(parts(one.symbol)[-1] for one in definitions if one.symbol)
    near = [path for path, _ in shown]
    callers = [site for name in names for site in surroundings.callers(name, near)]

    left_out = list(surroundings.left_out)
    if rest:
        pointers = [f"{path}:{one.name}" if one else path for path, one in rest]
        left_out.append(f"{count(len(rest), 'more definition')}: {some(pointers)}.")
    if ids := list(notes)[MAX_NOTES:]:
        left_out.append(f"{count(len(ids), 'more note')}: {some(ids)}.")
    kept = tuple(notes.values())[:MAX_NOTES]
    return Found(tuple(definitions), tuple(callers), kept, left_out=tuple(left_out))


def _notes_on(index: Index, defined: Defined) -> list[Served]:
    """Those still served come first. A dep of this name in another file may have moved here."""
    query = "SELECT row FROM deps WHERE path = ? OR symbol = ?"
    rows = [row for (row,) in index.db.execute(query, (defined.path, defined.symbol))]
    likely = (
        _served(index, note)
        for note in index.by_rows(rows).values()
        if any(_nested(dep.symbol, defined.symbol) for dep in note.deps)
    )
    on_it = [note for note in likely if any(_covers(dep, defined) for dep in note.deps)]
    return sorted(on_it, key=lambda note: bool(note.archived or note.retired))


def _covers(dep: Place, defined: Defined) -> bool:
    return dep.path == defined.path and _nested(dep.symbol, defined.symbol)


def _nested(one: str | None, other: str | None) -> bool:
    """Whether they are the same, or one is a member of the other."""
    if one is None or other is None:
        return one == other
    return f"{one}.".startswith(f"{other}.") or other.startswith(f"{one}.")


def _served(index: Index, note: Note) -> Served:
    return Served.of(note, freshness.judge(index.code, note))


def render(found: Found) -> str:
    sections = [
        *map(_definition, found.definitions),
        (f"{place.pointer} is no longer there." for place in found.missing),
        _callers(found),
        (f"Left out: {sentence}" for sentence in found.left_out),
    ]
    code = ("\n".join(map(printable, lines)) for lines in sections)
    return "\n\n".join(filter(None, [answer.render(Answer(found.notes)), *code]))


def _definition(defined: Defined) -> Iterator[str]:
    spans = ", ".join(f"{first}-{last}" for first, last in defined.lines)
    yield f"## {defined.pointer}" + (f" (lines {spans})" if spans else "")
    if defined.text:
        yield from (f"    {line.expandtabs(4)}".rstrip() for line in defined.text.split("\n"))
    if defined.lines_left_out:
        yield f"({count(defined.lines_left_out, 'line')} left out)"
    if defined.callees:
        yield f"Calls: {', '.join(defined.callees)}"
    if defined.notes:
        yield f"Notes: {', '.join(defined.notes)}"


def _callers(found: Found) -> Iterator[str]:
    for name, sites in groupby(found.callers, key=lambda site: site.name):
        yield f"Calls of anything named {name}:"
        for site in sites:
            yield f"  {site.path}:{site.line}" + (f" in {site.within}" if site.within else "")
