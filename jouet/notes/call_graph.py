"""Find the callers and callees of some definitions, within limits that are reported."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence

from jouet.base.errors import Failed
from jouet.base.records import Record
from jouet.base.text import count, unicode
from jouet.notes import symbols
from jouet.notes.answer import Served
from jouet.notes.code import Code
from jouet.notes.record import Place
from jouet.notes.symbols import Call, Definition, Span, language_of
from jouet.store.checkout import Checkout


class Defined(Place, frozen=True):
    lines: tuple[Span, ...] = ()
    text: str = ""
    lines_left_out: int = 0
    """From the end of `text`."""
    callees: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """The ids of the notes on it."""


class CallSite(Record, frozen=True):
    name: str
    """What is called, which may be any definition of that name."""
    path: str
    line: int
    within: str | None = None


class Found(Record, frozen=True):
    definitions: tuple[Defined, ...] = ()
    callers: tuple[CallSite, ...] = ()
    notes: tuple[Served, ...] = ()
    missing: tuple[Place, ...] = ()
    """What a note rests on that is no longer there."""
    left_out: tuple[str, ...] = ()
    """A sentence for each limit that was reached."""


GREP = ("grep", "-lIFz", "--no-color", "--no-recurse-submodules")
# What often comes before a name that is being defined. The last is a Go method's receiver.
DEFINERS = ("def", "class", "function", "func", "fn", "struct", "enum", "trait", "type", ")")


def holding(checkout: Checkout, words: Iterable[str]) -> list[str]:
    """The files that hold every one of these whole words."""
    return _files(checkout, words, "--word-regexp", "--all-match")


def definers_first(checkout: Checkout, paths: Sequence[str], name: str) -> list[str]:
    likely = set(_files(checkout, (f"{word} {name}" for word in DEFINERS), "--word-regexp"))
    return sorted(paths, key=lambda path: path not in likely)


def callers_first(checkout: Checkout, paths: Sequence[str], name: str) -> list[str]:
    likely = set(_files(checkout, [f"{name}("]))
    return sorted(paths, key=lambda path: path not in likely)


def _files(checkout: Checkout, texts: Iterable[str], *options: str) -> list[str]:
    patterns = [arg for text in texts for arg in ("-e", text)]
    paths: set[str] = set()
    # With `--untracked`, git passes over a tracked file that an ignore rule matches.
    for scope in ("--no-untracked", "--untracked"):
        done = checkout.repository.attempt(*GREP, scope, *options, *patterns)
        if done.returncode not in (0, 1):
            raise Failed(f"git grep failed: {os.fsdecode(done.stderr).strip()}")
        paths.update(os.fsdecode(done.stdout).split("\0"))
    return sorted(filter(language_of, paths))


MAX_FILES = 60  # For each name, once for its definitions and once for its callers.
MAX_CALLERS = 20
MAX_CALLEES = 40

Located = tuple[str, Definition | None]
"""A path, and a definition in it or None for the whole file."""


def parts(symbol: str) -> list[str]:
    return [part for part in re.split(r"::|[.#]", symbol) if part] or [symbol]


class Surroundings:
    def __init__(self, checkout: Checkout, code: Code) -> None:
        self._checkout = checkout
        self._code = code
        self._calls: dict[str, list[Call]] = {}
        self.left_out: list[str] = []

    def definitions(self, symbol: str, file: str | None) -> list[tuple[str, Definition]]:
        """`file` is a path, or the end of one."""
        paths = holding(self._checkout, parts(symbol))
        if file:
            paths = [path for path in paths if f"/{path}".endswith(f"/{file}")]
        if len(paths) > MAX_FILES:
            paths = definers_first(self._checkout, paths, parts(symbol)[-1])
            rest = count(len(paths) - MAX_FILES, "more file")
            self.left_out.append(f"{rest} with that name were not read; PATH:SYMBOL reads one.")
        outlines = ((path, self._code.outline(path)) for path in paths[:MAX_FILES])
        return [
            (path, one) for path, outline in outlines if outline for one in outline.find(symbol)
        ]

    def describe(self, path: str, definition: Definition | None, characters: int) -> Defined:
        symbol = definition.name if definition else None
        whole = (self._code.text(path, symbol) or "").rstrip("\n")
        text = whole if len(whole) <= characters else whole[: characters + 1].rpartition("\n")[0]
        cut = _length(whole) - _length(text)
        if definition is None:
            return Defined(unicode(path), text=text, lines_left_out=cut)
        callees = self._callees(path, definition)
        return Defined(unicode(path), symbol, definition.spans, text, cut, callees)

    def callers(self, name: str, near: Sequence[str]) -> list[CallSite]:
        """The calls of anything of that name, those in the files `near` first."""
        paths = holding(self._checkout, [name])
        if len(paths) > MAX_FILES:
            paths = callers_first(self._checkout, paths, name)
        paths.sort(key=lambda path: path not in near)
        sites: list[CallSite] = []
        read = 0
        while read < min(len(paths), MAX_FILES) and len(sites) < MAX_CALLERS:
            path = paths[read]
            calls = (call for call in self._calls_in(path) if call.name.lstrip("#") == name)
            sites += (CallSite(name, unicode(path), call.line, call.within) for call in calls)
            read += 1
        if len(sites) > MAX_CALLERS:
            self.left_out.append(f"{count(len(sites) - MAX_CALLERS, 'more call')} of {name}.")
        if read < len(paths):
            self.left_out.append(f"{count(len(paths) - read, 'more file')} that may call {name}.")
        return sites[:MAX_CALLERS]

    def _callees(self, path: str, definition: Definition) -> tuple[str, ...]:
        names = dict.fromkeys(
            call.name
            for call in self._calls_in(path)
            if any(first <= call.line <= last for first, last in definition.spans)
        )
        if len(names) > MAX_CALLEES:
            rest = count(len(names) - MAX_CALLEES, "more callee")
            self.left_out.append(f"{rest} of {definition.name}.")
        return tuple(names)[:MAX_CALLEES]

    def _calls_in(self, path: str) -> list[Call]:
        if path not in self._calls:
            self._calls[path] = symbols.calls(path, self._code.data(path) or b"")
        return self._calls[path]


def _length(text: str) -> int:
    return text.count("\n") + 1 if text else 0
