"""Read the code in a worktree, uncommitted edits included."""

from __future__ import annotations

import os
import stat
import time
from typing import Any, Literal

import msgspec

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.notes import symbols
from jouet.notes.code_cache import CodeCache
from jouet.notes.record import Dep
from jouet.notes.symbols import Definition, Outline

MAX_FILE_BYTES = 32 << 20
SECOND = 10**9
# How long a file's times can stand still, on file systems with and without fractions of a second.
FINE_TICK = SECOND // 20
COARSE_TICK = 2 * SECOND

How = Literal["changed", "symbol_not_found", "file_removed", "unparsed", "unreadable"]
Located = tuple[str, os.stat_result]
"""A regular file's real path, and its status."""


class Seen(msgspec.Struct, array_like=True):
    stamp: str
    outline: Outline


def stamp(status: os.stat_result) -> str | None:
    """What any later edit of a file will change.

    A file that was written within the clock's last tick has none yet, because another write
    could leave its times as they are. This is the system's clock, since the file's times are.
    """
    written = max(status.st_mtime_ns, status.st_ctime_ns)
    if abs(time.time_ns() - written) < (FINE_TICK if written % SECOND else COARSE_TICK):
        return None
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def is_plain(path: str) -> bool:
    """Whether `path` is spelled as git spells a file in a worktree."""
    return "\0" not in path and {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))


def text_in(data: bytes, definition: Definition | None) -> str:
    """Of a definition, or else of the whole file."""
    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    if definition is None:
        return text
    lines = text.split("\n")
    return "\n".join("\n".join(lines[first - 1 : last]) for first, last in definition.spans)


class Code:
    """Make one for each request: it outlines a file once, and doesn't look at it again.

    A path may come from anyone's note. One that leads out of the worktree, into `.git`, or to
    anything but a regular file reads as missing.
    """

    def __init__(self, caller: Caller) -> None:
        if caller.worktree is None:
            raise Precondition(f"{caller.cwd} is not in a git repository")
        self.caller = caller
        self.worktree = caller.worktree
        self.cache = CodeCache(caller.places.cache / "code.sqlite")
        self._root = os.path.join(os.path.realpath(self.worktree.root), "")
        self._folders: dict[str, str] = {}
        self._located: dict[str, Located | None] = {}
        self._outlines: dict[str, Outline | None] = {}
        self.helpers: dict[type, Any] = {}
        """Objects that remember something about this same state of the code, by their class."""

    def exists(self, path: str) -> bool:
        return self._locate(path) is not None

    def stamp(self, path: str) -> str | None:
        found = self._locate(path)
        return stamp(found[1]) if found else None

    def data(self, path: str) -> bytes | None:
        """None for a file that is missing, can't be read or is over `MAX_FILE_BYTES`."""
        found = self._look_up(path)
        if found is None or found[1].st_size > MAX_FILE_BYTES:
            return None
        try:
            # The flags are for a file that has just been replaced by a link or a pipe.
            with open(os.open(found[0], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                return file.read()
        except OSError:
            return None

    def outline(self, path: str) -> Outline | None:
        if path not in self._outlines:
            self._outlines[path] = self._outline(path)
        return self._outlines[path]

    def outline_of(self, path: str, data: bytes) -> Outline:
        """The outline of any version of a file."""
        key = _content_key(path, data)
        if (outline := self.cache.get(key, Outline)) is None:
            outline = symbols.outline(path, data)
            self.cache.put(key, outline)
        return outline

    def definition(self, path: str, symbol: str) -> Definition | None:
        """None if `symbol` names nothing there, or more than one thing."""
        outline = self.outline(path)
        found = outline.find(symbol) if outline else []
        return found[0] if len(found) == 1 else None

    def hash(self, path: str, symbol: str | None = None) -> str | None:
        """None if it is missing, or the parser failed on it."""
        if not symbol:
            outline = self.outline(path)
            return outline.hash if outline else None
        definition = self.definition(path, symbol)
        return definition.hash if definition and definition.believed else None

    def text(self, path: str, symbol: str | None = None) -> str | None:
        if (data := self.data(path)) is None:
            return None
        definition = self.definition(path, symbol) if symbol else None
        return None if symbol and definition is None else text_in(data, definition)

    def save(self) -> None:
        """Keep what was worked out for the next process, if the cache can be written."""
        self.cache.save()

    def _outline(self, path: str) -> Outline | None:
        if (found := self._locate(path)) is None:
            return None
        # The stamp is taken before the file is read, so an edit in between makes it miss.
        now = stamp(found[1])
        key = f"file {symbols.VERSION} {self._root}{path}"
        if (seen := self.cache.get(key, Seen)) and seen.stamp == now:
            return seen.outline
        if (data := self.data(path)) is None:
            return None
        outline = self.outline_of(path, data)
        if now:
            self.cache.put(key, Seen(now, outline))
        return outline

    def _locate(self, path: str) -> Located | None:
        if path not in self._located:
            self._located[path] = self._look_up(path)
        return self._located[path]

    def _look_up(self, path: str) -> Located | None:
        if not is_plain(path):
            return None
        folder, _, name = path.rpartition("/")
        try:
            if folder not in self._folders:
                self._folders[folder] = os.path.realpath(self._root + folder)
            real = os.path.join(self._folders[folder], name)
            status = os.lstat(real)
            if stat.S_ISLNK(status.st_mode):
                real = os.path.realpath(real)
                status = os.lstat(real)
        except (OSError, ValueError):
            return None
        inside = real.startswith(self._root) and is_plain(real.removeprefix(self._root))
        return (real, status) if inside and stat.S_ISREG(status.st_mode) else None


def _content_key(path: str, data: bytes) -> str:
    import hashlib

    # One language can have a grammar for each suffix.
    kind = f"{symbols.language_of(path)}{os.path.splitext(path)[1]}"
    return f"outline {symbols.VERSION} {kind} {hashlib.sha256(data).hexdigest()[:32]}"


def difference(code: Code, dep: Dep, path: str) -> How | None:
    """How what is at `path` differs from every verified version of `dep`, if it does."""
    if (outline := code.outline(path)) is None:
        return "unreadable" if code.exists(path) else "file_removed"
    if not dep.symbol:
        return None if outline.hash in dep.hashes else "changed"
    # Only the exact name will do, or a method could stand in for a function that was removed.
    if (definition := outline.definitions.get(dep.symbol)) is None:
        return "symbol_not_found"
    if definition.hash in dep.hashes:
        return None
    return "changed" if definition.believed else "unparsed"


def version(outline: Outline | None, symbol: str | None) -> str:
    """The hash of a definition or a whole file, or nothing if it is missing."""
    if outline is None:
        return ""
    if not symbol:
        return outline.hash
    if (definition := outline.definitions.get(symbol)) is None:
        return ""
    return definition.hash


def holds(code: Code, dep: Dep, path: str) -> bool:
    """Whether some version of `dep` is at `path`."""
    if dep.symbol and (outline := code.outline(path)):
        return dep.symbol in outline.definitions
    return code.exists(path)
