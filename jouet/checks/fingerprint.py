"""Compute a name for a worktree's content, whatever of it is staged or committed.

It is a digest of the index as `git add -A` would leave it. That listing is made in memory, from
the real index and the paths that `git status` reports, so nothing is written.
"""

from __future__ import annotations

import hashlib
import os
import re
import stat
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from gitstate import Repository, Status, read_status

LENGTH = 24
# Past either limit, an unstaged file is known by its size and time in place of its content.
MAX_FILE_BYTES = 32 << 20
MAX_TOTAL_BYTES = 256 << 20

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"


def of(repository: Repository, status: Status | None = None) -> str:
    """`status` is one that the caller has just read."""
    return Tree(repository, status).digest()


def index_listing(repository: Repository) -> bytes:
    return repository.git("ls-files", "--stage", "-z")


class Tree:
    def __init__(
        self, repository: Repository, status: Status | None = None, index: bytes | None = None
    ) -> None:
        """`index` is an `index_listing` that the caller read while it waited for the status."""
        self.repository = repository
        self.status = status or read_status(repository, renames=False)
        self._index = index_listing(repository) if index is None else index
        self._versions = self._unstaged()

    def digest(self, leaving_out: Iterable[str] = ()) -> str:
        """The listing is spliced, never split, since it may have a great many entries."""
        versions = {**self._versions, **dict.fromkeys(leaving_out)}
        digest, index, done = hashlib.sha256(), memoryview(self._index), 0
        for path in sorted(versions, key=os.fsencode):
            start, end = self._span(path)
            digest.update(index[done:start])
            if version := versions[path]:
                digest.update(os.fsencode(f"{version} 0\t{path}\0"))
            done = end
        digest.update(index[done:])
        return digest.hexdigest()[:LENGTH]

    def _span(self, path: str) -> tuple[int, int]:
        """Where in the listing the path's entries are, or would be. A conflict has several."""
        name = os.fsencode(path)
        start = end = bisect_left(range(len(self._index)), name, key=self._path_at)
        while end < len(self._index) and self._path_at(end) == name:
            end = self._index.index(b"\0", end) + 1
        return start, end

    def _path_at(self, offset: int) -> bytes:
        """Of the entry that this byte of the listing belongs to."""
        tab = self._index.index(b"\t", self._index.rfind(b"\0", 0, offset) + 1)
        return self._index[tab + 1 : self._index.index(b"\0", tab)]

    def _unstaged(self) -> dict[str, str | None]:
        """The mode and id of each path that differs from the index, or None if it is gone."""
        changes = [change for change in self.status.changes if change.code[1] != " "]
        gone = [change.path for change in changes if change.code == " D"]
        gone += [c.renamed_from for c in changes if c.renamed_from and c.code[1] == "R"]
        paths = {change.path for change in changes if change.code != " D"}
        paths.update(path.removesuffix("/") for path in self.status.untracked)

        versions: dict[str, str | None] = dict.fromkeys([*gone, *paths])
        modes, allowance = {}, MAX_TOTAL_BYTES
        for path in sorted(paths):
            file = self.repository.root / path
            try:
                info = file.lstat()
            except (FileNotFoundError, NotADirectoryError):
                continue
            if stat.S_ISLNK(info.st_mode):
                versions[path] = f"{SYMLINK} {self._blob_id(os.readlink(os.fsencode(file)))}"
            elif stat.S_ISDIR(info.st_mode):
                versions[path] = self._submodule(file)
            elif not stat.S_ISREG(info.st_mode):
                continue
            elif info.st_size > min(MAX_FILE_BYTES, allowance) or not os.access(file, os.R_OK):
                versions[path] = f"{self._mode(path, info)} {info.st_size}@{info.st_mtime_ns}"
            else:
                modes[path] = self._mode(path, info)
                allowance -= info.st_size
        for path, id in zip(modes, self._file_ids(modes), strict=True):
            versions[path] = f"{modes[path]} {id}"
        return versions

    def _mode(self, path: str, info: os.stat_result) -> str:
        start, end = self._span(path)
        was_executable = end > start and self._index.startswith(EXECUTABLE.encode(), start)
        executable = bool(info.st_mode & stat.S_IXUSR)
        if executable != was_executable and not self._trusts_modes:
            executable = was_executable
        return EXECUTABLE if executable else FILE

    @cached_property
    def _trusts_modes(self) -> bool:
        return self.repository.attempt("config", "--bool", "core.fileMode").stdout != b"false\n"

    def _file_ids(self, paths: Iterable[str]) -> list[str]:
        """git hashes them, because line ends and clean filters decide what a file's id is."""
        lines = b"".join(_quoted(path) + b"\n" for path in paths)
        if not lines:
            return []
        return self.repository.git("hash-object", "--stdin-paths", stdin=lines).decode().split()

    def _blob_id(self, content: bytes) -> str:
        blob = b"blob %d\0%s" % (len(content), content)
        return hashlib.new(self.repository.object_format, blob).hexdigest()

    def _submodule(self, folder: Path) -> str | None:
        """Its commit, and also its content if that is not the commit's."""
        if not (folder / ".git").exists():
            return None
        inner = Repository.find(folder, self.repository.env)
        if inner.root != folder:
            return None
        status = read_status(inner, renames=False)
        dirt = f"+{of(inner, status)}" if status.changes or status.untracked else ""
        return f"{SUBMODULE} {status.head}{dirt}"


def _quoted(path: str) -> bytes:
    """As a C string, which is how `--stdin-paths` takes a name with a line end in it."""
    return b'"%s"' % re.sub(rb'["\\\r\n]', lambda char: b"\\%03o" % char[0][0], os.fsencode(path))
