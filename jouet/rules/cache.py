"""Cache the rules in force, so that a hook builds only the few that a call could match.

It is valid for as long as the files that it came from, and the code that read them, are unchanged.
The file holds that key, then pieces that are read only when a call needs them: the rules, an index
for each program, and last the list of those indexes.
"""

from __future__ import annotations

import marshal
import os
import sys
from binascii import crc32
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import FileIO
from operator import attrgetter
from pathlib import Path
from struct import Struct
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
EVERY_WORD = "\0"
MAX_PIECE = 64 << 20  # So that a damaged size asks for no more memory than there is.
# A rule about what commands do is filed under a name that no program can have.
EFFECT = "/"
EFFECT_KEYS = ("deletes", "query", "reveals", "writes", "sets", "unparsed")

VERSION = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")
EMPTY = (0, 0, 0)
PIECE = Struct("III")

Version = tuple[int, int, int, int]
Piece = tuple[int, int, int]
"""Where a value is in the cache file: its offset, size and checksum."""
Index = dict[str, list[Piece]]
"""The rules about one program, under a word or a flag that each requires."""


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


def _version(path: str | Path, folder: int | None = None) -> Version:
    try:
        return VERSION(os.stat(path, dir_fd=folder))
    except OSError:
        return 0, 0, 0, 0


def _stamp(folder: str | Path) -> tuple[int, int, int]:
    """Return when a file in the folder last changed, and digests of their names and versions."""
    try:
        opened = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return EMPTY
    try:
        names = [name for name in os.listdir(opened) if name != "__pycache__"]
        latest = digest = 0
        for name in names:
            version = _version(name, opened)
            digest = hash((digest, version))  # That of numbers is the same in every process.
            if version[0] > latest:
                latest = version[0]
        return latest, crc32(os.fsencode("\0".join(names))), digest
    finally:
        os.close(opened)


def _installed_code() -> int:
    package = os.path.dirname(os.path.dirname(__file__))
    parts = ("rules", "rules/builtin", "lua", "shell")
    stamps = [_stamp(f"{package}/{part}") for part in parts]
    return crc32(ascii((sys.hexversion, package, stamps)).encode())


CODE = _installed_code()


class Cache:
    """Make it before reading the rules, so that an edit during the reading outdates the result."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        name, folder = "user", user_folder(caller)
        places: list[object] = [str(folder)]
        self.stamps: list[tuple[int, ...]] = [_stamp(folder)]
        """Each starts with the time of a change."""
        if worktree := trust_location.worktree_of(caller):
            folder = repository_folder(worktree)
            theirs = _stamp(folder)
            pointers = _version(f"{worktree.common_dir}/{trust_location.POINTERS}")
            # A repository that was trusted may have rules in force whose files are gone.
            if theirs != EMPTY or pointers[0] or not caller.worktree:
                name = f"{crc32(os.fsencode(folder)):08x}"
                places += [str(folder), branch_of(worktree)]
                self.stamps += [theirs, pointers, _version(trust_location.trust_folder(caller))]
        self.path = f"{caller.places.cache}/rules/{name}"
        self.key = ascii((CODE, places, self.stamps, user_wrappers.current())).encode()

    def candidates(self, line: Line | None) -> list[Rule] | None:
        """The rules that could match, without their examples. None if the cache is of no use."""
        with suppress(OSError, LookupError), open(self.path, "rb", buffering=0) as file:
            indexes, _ = self._contents(file)
            found: set[Piece] = set()
            for program, words in _programs_and_words(line).items():
                if program in indexes:
                    index: Index = _read(file, indexes[program])
                    filed = index if EVERY_WORD in words else words & index.keys()
                    found.update(*(index[word] for word in filed))
            return [_unpack(*_read(file, piece)) for piece in sorted(found)]
        return None

    def notices(self) -> list[Notice] | None:
        with suppress(OSError, LookupError), open(self.path, "rb", buffering=0) as file:
            return list(map(Notice._make, _read(file, self._contents(file)[1])))
        return None

    def _contents(self, file: FileIO) -> tuple[dict[str, Piece], Piece]:
        """Return where each program's index is, and where the notices are."""
        start = file.read(len(self.key) + PIECE.size)
        if len(start) != len(self.key) + PIECE.size or not start.startswith(self.key):
            raise LookupError("the cache is out of date")
        indexes, notices = _read(file, PIECE.unpack(start[-PIECE.size :]))
        return indexes, notices

    def store(self, rules: Sequence[Rule], notices: Sequence[Notice]) -> None:
        now = self.caller.clock()
        if any(abs(now - stamp[0] / 1e9) < SETTLING_SECONDS for stamp in self.stamps):
            return
        pieces = bytearray()

        def add(value: Any) -> Piece:
            offset, data = len(self.key) + PIECE.size + len(pieces), marshal.dumps(value)
            pieces.extend(data)
            return offset, len(data), crc32(data)

        indexes: dict[str, Index] = {}
        for rule in rules:
            piece = add(_pack(rule))
            for program, word in _requirements(rule):
                indexes.setdefault(program, {}).setdefault(word, []).append(piece)
        said = add([tuple(notice) for notice in notices])
        contents = add(({program: add(index) for program, index in indexes.items()}, said))
        with suppress(OSError):
            files.replace(Path(self.path), self.key + PIECE.pack(*contents) + pieces)


def _read(file: FileIO, piece: Piece) -> Any:
    offset, size, checksum = piece
    data = os.pread(file.fileno(), min(size, MAX_PIECE), offset)
    if not data or crc32(data) != checksum:
        raise LookupError("the cache is damaged")
    return marshal.loads(data)


def _requirements(rule: Rule) -> Iterator[tuple[str, str]]:
    for match in rule.match or (Match(),):
        by_effect = [f"{EFFECT}{key}" for key in EFFECT_KEYS if getattr(match, key)][:1]
        for phrase in match.command or match.with_ or by_effect or (ANY_PROGRAM,):
            program, _, subcommands = phrase.partition(" ")
            for word in _required_flags(match) or [subcommands.rpartition(" ")[2]]:
                yield program, word


def _required_flags(match: Match) -> list[str]:
    """Return names of which a command must have one. Short flags are too varied to tell."""
    are_long = all(flag.startswith("--") for flag in match.flags)
    if not (match.command and are_long) or match.value_flags:
        return []
    return [flag.partition("=")[0].lstrip("-") for flag in match.flags]


def _programs_and_words(line: Line | None) -> dict[str, set[str]]:
    """Return each name under which a rule about this line may be filed, with its words."""
    found = {name: {""} for name in (ANY_PROGRAM, *(EFFECT + k for k in _possible_effects(line)))}
    for command in line.commands if line else ():
        words = {"", *command.argv, *command.subcommands}
        wrappers = (flag for launcher in command.launchers for flag in launcher.flags)
        flags = (*command.options, *command.flags, *wrappers)
        words.update(flag.name.lstrip("-") for flag in flags)
        words.update(word.partition("=")[0].lstrip("-") for word in command.argv)
        for program in {command.program, unversioned(command.program)}:
            found.setdefault(program, set()).update(words)
        for wrapper in command.wrappers:
            found.setdefault(wrapper.partition(" ")[0], set()).add(EVERY_WORD)
    return found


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


def _pack(rule: Rule) -> tuple[tuple[Any, ...], list[tuple[Any, ...]]]:
    return tuple(rule._replace(match=(), examples=())), [tuple(match) for match in rule.match]


def _unpack(fields: tuple[Any, ...], matches: list[tuple[Any, ...]]) -> Rule:
    return Rule._make(fields)._replace(match=tuple(map(Match._make, matches)))
