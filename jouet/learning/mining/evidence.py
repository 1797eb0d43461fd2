"""What a change did, and what has become of the code that it touched."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitstate import Repository
from jouet.learning.mining.change import Change
from jouet.learning.prompts import bounded
from jouet.notes.code import Code
from jouet.notes.record import Place
from jouet.symbols import Definition
from jouet.text import count

MAX_FILES = 12
MAX_PRESENT = 8
DIFF_CHARACTERS = 11_000
PRESENT_CHARACTERS = 6000
POINTER_CHARACTERS = 2500
# Git takes a file over this size for binary, and so never prints it.
DIFF = ("-c", "core.bigFileThreshold=1m", "--literal-pathspecs", "diff-tree", "-p", "--full-index")
BLOBS = re.compile(r"^index (\w+)\.\.(\w+)", re.M)
SUPPORTING = re.compile(r"(^|[/._])(tests?|specs?|docs?|fixtures?)[/._]|\.(md|rst|txt)$", re.I)


class Evidence(NamedTuple):
    paths: list[str]
    diff: str
    pointers: str
    """What a note can rest on today, and whether it is as the change left it."""
    present: str
    """The text of what has changed since."""


class _Touched(Place, frozen=True):
    changed_since: bool = False


def of(repository: Repository, code: Code, change: Change) -> Evidence:
    ranked = sorted(change.paths, key=lambda p: (not code.exists(p), bool(SUPPORTING.search(p))))
    paths = ranked[:MAX_FILES]
    base = change.base or repository.git("hash-object", "-t", "tree", "--stdin").decode().strip()
    diffs = []
    touched: list[_Touched] = []
    gone: list[_Touched] = []
    for path in paths:
        patch = repository.git(*DIFF, base, change.commits[0], "--", path).decode(errors="replace")
        header, at, hunks = patch.partition("\n@@")
        diffs.append(f"=== {path}{at}{hunks or ' (binary, very large, or the same text)'}")
        for one in _touched(repository, code, path, header) if hunks else ():
            (touched if code.hash(one.path, one.symbol) else gone).append(one)
    lines = [one.pointer + " (changed since)" * one.changed_since for one in touched]
    lines += [f"{one.pointer} (gone: don't name it)" for one in gone]
    changed = [one for one in touched if one.changed_since]
    texts = [f"=== {it.pointer}\n{code.text(it.path, it.symbol)}" for it in changed[:MAX_PRESENT]]
    return Evidence(
        paths,
        diff=_within(diffs, DIFF_CHARACTERS) + _left_out(ranked[MAX_FILES:], "more file"),
        pointers=bounded("\n".join(lines), POINTER_CHARACTERS),
        present=_within(texts, PRESENT_CHARACTERS) + _left_out(changed[MAX_PRESENT:], "other"),
    )


def _touched(repository: Repository, code: Code, path: str, header: str) -> Iterator[_Touched]:
    """The innermost definitions that the change wrote, or the file if there are none."""
    if not (blobs := BLOBS.search(header)):
        return
    before, after = (
        code.outline_of(path, repository.git("cat-file", "blob", id) if id.strip("0") else b"")
        for id in blobs.groups()
    )
    written = [
        definition
        for name, definition in after.definitions.items()
        if name not in before.definitions or before.definitions[name].hash != definition.hash
    ]
    innermost = _innermost(written)
    for definition in innermost:
        yield _Touched(path, definition.name, code.hash(path, definition.name) != definition.hash)
    if not any(code.hash(path, definition.name) for definition in innermost):
        yield _Touched(path, None, code.hash(path) != after.hash)


def _innermost(definitions: list[Definition]) -> list[Definition]:
    outer = {definition.name.rpartition(".")[0] for definition in definitions}
    return [definition for definition in definitions if definition.name not in outer]


def _within(texts: Sequence[str], budget: int) -> str:
    """Each text gets an equal share, and what a short one leaves goes to the longer ones."""
    shares = {}
    for done, index in enumerate(sorted(range(len(texts)), key=lambda i: len(texts[i]))):
        shares[index] = min(len(texts[index]), budget // (len(texts) - done))
        budget -= shares[index]
    return "\n".join(bounded(text, shares[index]) for index, text in enumerate(texts))


def _left_out(rest: Sequence[object], noun: str) -> str:
    return f"\n[{count(len(rest), noun)} left out]" if rest else ""
