"""Cache the rules in force, so that a hook builds only the few that a call could match.

It is valid for as long as the files that it came from, and the code that read them, are unchanged.
"""

from __future__ import annotations

import marshal
import os
import sys
from binascii import crc32
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from jouet.base import files, user_wrappers
from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.rules import trust_location
from jouet.rules.rule import Match, Notice, Rule
from jouet.shell import effects, queries
from jouet.shell.model import Line
from jouet.shell.programs import unversioned

# A file's times move in ticks, so a second edit this soon after the first may leave them as is.
SETTLING_SECONDS = 0.05
ANY_PROGRAM = ""
# A rule about what commands do is filed under a name that no program can have.
EFFECT = "/"
EFFECT_KEYS = ("deletes", "query", "reveals", "writes", "sets", "unparsed")

Stat = tuple[str, int, int, int, int]
"""A path, with its change time, modification time, size and inode."""
Index = dict[str, list[tuple[str, int]]]
"""For each program, the position of each rule about it, after a word that the rule requires."""


def user_folder(caller: Caller) -> Path:
    return caller.places.config / "rules"


def repository_folder(worktree: Worktree) -> Path:
    return worktree.root / ".jouet/rules"


def branch_of(worktree: Worktree) -> str | None:
    """None for a detached HEAD, and in a reftable repository, where only git can tell."""
    try:
        with open(f"{worktree.git_dir}/HEAD", "rb", buffering=0) as file:
            head = os.fsdecode(file.read().strip())
    except OSError:
        return None
    return head if head.startswith("ref: ") and not head.endswith("/.invalid") else None


def _stats(folder: str | Path) -> list[Stat]:
    try:
        with os.scandir(folder) as entries:
            # A folder's date moves with what is made in it, such as Python's `__pycache__`.
            paths = [entry.path for entry in entries if not entry.is_dir()]
    except OSError:
        return []
    return [_stat(path) for path in paths]


def _stat(path: str) -> Stat:
    try:
        stat = os.stat(path)
    except OSError:
        return path, 0, 0, 0, 0
    return path, stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, stat.st_ino


def _installed_code() -> int:
    package = os.path.dirname(os.path.dirname(__file__))
    parts = ("rules", "rules/builtin", "lua", "shell")
    stats = [_stats(f"{package}/{part}") for part in parts]
    return crc32(ascii((sys.hexversion, stats)).encode())


CODE = _installed_code()


class Cache:
    """Make it before reading the rules, so that an edit during the reading outdates the result."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.stats = _stats(user_folder(caller))
        name = "user"
        if worktree := trust_location.worktree_of(caller):
            folder = repository_folder(worktree)
            theirs = _stats(folder)
            pointers = _stat(f"{worktree.common_dir}/{trust_location.POINTERS}")
            # A repository that was trusted may have rules in force whose files are gone.
            if theirs or pointers[1] or not caller.worktree:
                name = f"{crc32(os.fsencode(folder)):08x}"
                self.stats += [*theirs, pointers, _stat(str(trust_location.trust_folder(caller)))]
                self.stats.append((branch_of(worktree) or "", 0, 0, 0, 0))
        self.path = f"{caller.places.cache}/rules/{name}"
        # Version 2 is the last that writes equal values as equal bytes.
        self.key = marshal.dumps((CODE, self.stats, ascii(user_wrappers.current())), 2)

    def candidates(self, line: Line | None) -> list[Rule] | None:
        """The rules that could match, without their examples. None if the cache is of no use."""
        if (stored := self._read()) is None:
            return None
        index, packed, _ = stored
        return [_unpack(packed[place]) for place in sorted(set(_look_up(index, line)))]

    def notices(self) -> list[Notice] | None:
        stored = self._read()
        return None if stored is None else list(map(Notice._make, marshal.loads(stored[2])))

    def _read(self) -> tuple[Index, list[bytes], bytes] | None:
        try:
            with open(self.path, "rb", buffering=0) as file:
                data = memoryview(file.read())
        except OSError:
            return None
        start = 4 + len(self.key)
        if data[4:start].tobytes() != self.key or data[:4] != _checksum(data[start:]):
            return None
        index, packed, notices = marshal.loads(data[start:])
        return index, packed, notices

    def store(self, rules: Sequence[Rule], notices: Sequence[Notice]) -> None:
        now = self.caller.clock()
        if any(abs(now - stat[1] / 1e9) < SETTLING_SECONDS for stat in self.stats):
            return
        index: Index = {}
        for place, rule in enumerate(rules):
            for program, word in _requirements(rule):
                index.setdefault(program, []).append((word, place))
        said = marshal.dumps([tuple(notice) for notice in notices])
        body = marshal.dumps((index, [_pack(rule) for rule in rules], said))
        with suppress(OSError):
            files.replace(Path(self.path), _checksum(body) + self.key + body)


def _requirements(rule: Rule) -> Iterator[tuple[str, str]]:
    for match in rule.match or (Match(),):
        by_effect = [f"{EFFECT}{key}" for key in EFFECT_KEYS if getattr(match, key)][:1]
        for phrase in match.command or match.with_ or by_effect or (ANY_PROGRAM,):
            program, _, subcommands = phrase.partition(" ")
            yield program, subcommands.rpartition(" ")[2]


def _look_up(index: Index, line: Line | None) -> Iterator[int]:
    yield from (place for _, place in index.get(ANY_PROGRAM, ()))
    for key in _possible_effects(line):
        yield from (place for _, place in index.get(EFFECT + key, ()))
    for command in line.commands if line else ():
        words = {"", *command.argv, *command.subcommands}
        for program in {command.program, unversioned(command.program)}:
            yield from (place for word, place in index.get(program, ()) if word in words)
        for wrapper in command.wrappers:
            yield from (place for _, place in index.get(wrapper.partition(" ")[0], ()))


def _possible_effects(line: Line | None) -> Iterator[str]:
    if line is None:
        yield from ("reveals", "writes")
        return
    if line.unparsed:
        yield "unparsed"
    for command in line.commands:
        if any(effects.deletions(command, line.commands)):
            yield "deletes"
        if any(effects.written(command, line.commands)):
            yield "writes"
        if any(effects.revealed(command, line.commands)):
            yield "reveals"
        if command.program in queries.CLIENTS:
            yield "query"
        if command.assignments or command.variables:
            yield "sets"


def _pack(rule: Rule) -> bytes:
    fields: tuple[Any, ...] = tuple(rule._replace(match=(), examples=()))
    return marshal.dumps((fields, [tuple(match) for match in rule.match]))


def _unpack(data: bytes) -> Rule:
    fields, matches = marshal.loads(data)
    return Rule._make(fields)._replace(match=tuple(map(Match._make, matches)))


def _checksum(data: bytes | memoryview) -> bytes:
    return crc32(data).to_bytes(4)
