"""Search a worktree and its history for a definition or file that has moved.

To have moved, it must have arrived since it left: a copy that was there before is not it.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import gitstate
from jouet.base.text import unicode
from jouet.notes import project_files, symbols
from jouet.notes.code import Code, difference, version
from jouet.notes.record import Dep

MAX_COMMITS = 20
"""Of those that touch a line with the name on it, how many are read for the one that removed it."""
RENAMED_AT = 0.5
"""The share of lines that a new file must have in common with a removed one."""
TRIVIAL_WORDS = 12
"""Code with fewer words may well be written twice by chance."""
FILES_IN_MEMORY = 2048

LOG = ("log", "--format=%H", "--no-patch", "--no-renames", "--no-textconv")


class Departure(NamedTuple):
    before: str | None
    """The last commit in which it was in its place, as far as is known."""
    commit: str | None = None
    """The commit that took it away, if one did."""


class Tracer:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._git = cache(self._ask)
        self._blob = cache(self._file_at)
        self._commit = cache(self._known)
        self._data = lru_cache(FILES_IN_MEMORY)(code.data)
        self._lines = lru_cache(FILES_IN_MEMORY)(lambda path: _lines(self._data(path)))
        self._differing = cache(self._differing_from)

    def trace(self, dep: Dep, verified_commit: str | None) -> str | None:
        left = self._departure(dep) or Departure(self._commit(verified_commit))
        language = symbols.language_of(dep.path)
        candidates = {
            path: is_new
            for path, is_new in self._differing(left.before).items()
            if path != dep.path and symbols.language_of(path) == language
        }
        renamed = self._renamed(dep.path, left, [path for path in candidates if candidates[path]])
        if renamed and not difference(self._code, dep, renamed):
            return renamed
        name = _name(dep).encode()
        for path, is_new in candidates.items():
            likely = name in (self._data(path) or b"") if dep.symbol else is_new
            if likely and not difference(self._code, dep, path) and self._arrived(dep, path, left):
                return path
        return renamed

    def watched(self) -> list[bytes]:
        """Every file that a search may read, and every folder in which one may appear."""
        root = os.fsencode(self._code.worktree.root)
        listing = ("ls-files", "-z", "--exclude-standard")
        files = self._paths(*listing, "--cached", "--others")
        if not files:
            return []  # git failed, and what follows from that is not worth keeping.
        skipped = {*files, *self._paths(*listing, "--others", "--ignored", "--directory")}
        folders = [b""]
        for folder in folders:
            try:
                with os.scandir(os.path.join(root, folder)) as entries:
                    names = [e.name for e in entries if e.is_dir(follow_symlinks=False)]
            except OSError:
                continue
            inner = (folder + name for name in sorted(names) if name != b".git")
            folders += [path + b"/" for path in inner if skipped.isdisjoint((path, path + b"/"))]
        return folders + files

    def _departure(self, dep: Dep) -> Departure | None:
        if self._was_at("HEAD", dep):
            return Departure("HEAD")
        mentions = [f"-G{_name(dep)}"] if _name(dep) else []
        log = self._git(*LOG, f"-{MAX_COMMITS}", *mentions, "HEAD", "--", dep.path) or b""
        for commit in log.decode().split():
            if self._was_at(f"{commit}^", dep):
                return Departure(f"{commit}^", commit)
        return None

    def _renamed(self, path: str, left: Departure, new_files: list[str]) -> str | None:
        """git would find a rename only once both of its names are in the index."""
        if self._code.exists(path) or not (old := _lines(self._blob(left.before, path))):
            return None

        def likeness(file: str) -> tuple[float, bool]:
            new = self._lines(file)
            same_name = os.path.basename(file) == os.path.basename(path)
            return 2 * len(old & new) / (len(old) + len(new)), same_name

        # What came only after the commit that removed the file has to be more than a look-alike.
        trivial = _is_trivial(b" ".join(old).decode(errors="replace"))
        best = max(new_files, key=likeness, default=None)
        if best is None or likeness(best)[0] < RENAMED_AT:
            return None
        return None if trivial and left.commit and not self._blob(left.commit, best) else best

    def _arrived(self, dep: Dep, path: str, left: Departure) -> bool:
        if self._was_verified_at(left.before, dep, path):
            return False
        if not _is_trivial(self._code.text(path, dep.symbol) or ""):
            return True
        # Something trivial must have come in the very step in which the original went.
        if left.commit:
            return self._was_verified_at(left.commit, dep, path)
        return not self._was_verified_at("HEAD", dep, path)

    def _was_at(self, commit: str, dep: Dep) -> bool:
        if (data := self._blob(commit, dep.path)) is None:
            return False
        return not dep.symbol or dep.symbol in self._code.outline_of(dep.path, data).definitions

    def _was_verified_at(self, commit: str | None, dep: Dep, path: str) -> bool:
        if (data := self._blob(commit, path)) is None:
            return False
        return version(self._code.outline_of(path, data), dep.symbol) in dep.hashes

    def _differing_from(self, commit: str | None) -> dict[str, bool]:
        """The files that may differ from `commit`, and whether each is new since."""
        new = self._paths("ls-files", "-z", "--others", "--exclude-standard")
        edited: list[bytes] = []
        if commit:
            # `git diff` would write the index.
            diff = ("diff-index", "-z", "--name-only", "--no-renames")
            new += self._paths(*diff, "--diff-filter=A", commit, "--")
            edited = self._paths(*diff, "--diff-filter=MTU", commit, "--")
        else:
            new += self._paths("ls-files", "-z", "--cached")
        files = dict.fromkeys(new, True) | dict.fromkeys(edited, False)
        return {unicode(os.fsdecode(path)): is_new for path, is_new in files.items()}

    def _known(self, commit: str | None) -> str | None:
        """A note may come from another clone, so its commit may be anything at all."""
        with suppress(gitstate.GitStateError):
            if commit and project_files.is_id(commit):
                return project_files.named(self._repository, commit)
        return None

    def _file_at(self, commit: str | None, path: str) -> bytes | None:
        with suppress(gitstate.GitStateError):
            return project_files.file_at(self._repository, commit, path) if commit else None
        return None

    def _paths(self, *args: str) -> list[bytes]:
        return (self._git(*args) or b"").split(b"\0")[:-1]

    def _ask(self, *args: str) -> bytes | None:
        try:
            done = self._repository.attempt("--literal-pathspecs", *args)
        except gitstate.GitStateError:
            return None
        return None if done.returncode else done.stdout

    @cached_property
    def _repository(self) -> gitstate.Repository:
        return gitstate.Repository.find(self._code.worktree.root, self._code.caller.env).offline()


def _name(dep: Dep) -> str:
    """A word that any file defining the symbol has in it."""
    words: list[str] = re.findall(r"\w+", dep.symbol or "")
    return words[-1] if words else ""


def _lines(data: bytes | None) -> frozenset[bytes]:
    return frozenset(filter(None, map(bytes.strip, (data or b"").splitlines())))


def _is_trivial(text: str) -> bool:
    return len(re.findall(r"\w+", text)) < TRIVIAL_WORDS
