"""Look at a worktree's files, index and HEAD."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property

from gitstate.repository import Repository
from gitstate.snapshots.manifest import EXECUTABLE, REGULAR, SYMLINK, Staged, parents
from gitstate.status import Version, read_status

CHUNK_BYTES = 1 << 20
MOST_PATHSPECS = 100  # git tries each on every path, so past this a whole listing is quicker.


class Worktree:
    """Each listing costs one git process, on first use. Nothing here writes or locks."""

    def __init__(self, repository: Repository, *, ignored: bool = False) -> None:
        self.repository = repository
        self.root = repository.root
        self.status = read_status(repository, renames=False, every_submodule=True, ignored=ignored)
        self.changes = {change.path: change for change in self.status.changes}
        self._top = f"{self.root}/"  # Among many files, joining a `Path` is most of the cost.
        self._seen: dict[str, os.stat_result | None] = {}
        self._only: Collection[str] | None = None

    def narrow(self, paths: Collection[str]) -> None:
        """Promise to ask the index and HEAD only about `paths`, which spares listing them all."""
        self._only = paths

    def look_again(self) -> None:
        """Forget what was seen on disk. Each path is otherwise looked at only once."""
        self._seen.clear()

    @cached_property
    def _head(self) -> dict[str, list[str]]:
        return self._listing("ls-tree", "-rz", self.status.head) if self.status.head else {}

    @cached_property
    def index(self) -> dict[str, list[str]]:
        """Each tracked path's rows of `ls-files`: flag, mode, id and stage."""
        return self._listing("ls-files", "-zv", "--stage")

    @cached_property
    def hidden(self) -> list[str]:
        return list(filter(self.is_hidden, self.index))

    def committed(self, path: str) -> Version | None:
        if not (change := self.changes.get(path)):
            return self.staged(path).version
        # Status doesn't give HEAD's version of a conflict, and may not of an intent to add.
        if not change.stages and change.code[1] not in "AD":
            return change.head
        if path not in self._head:
            return None
        mode, _, id = self._head[path][0].split()
        return Version(int(mode, 8), id)

    def staged(self, path: str) -> Staged:
        rows = map(str.split, self.index.get(path, ()))
        stages = {int(stage): Version(int(mode, 8), id) for _, mode, id, stage in rows}
        if not stages:
            return Staged()
        if 0 not in stages:
            return Staged(conflict=(stages.get(1), stages.get(2), stages.get(3)))
        # Status compares HEAD with the index as if an intent to add were no entry at all.
        code = self.changes[path].code[0] if path in self.changes else None
        return Staged(stages[0], code == "D" or (code == " " and not self.committed(path)))

    def is_hidden(self, path: str) -> bool:
        """Whether git was told not to look at this file: assume-unchanged or skip-worktree."""
        return path in self.index and self.index[path][0][0] not in "HM"

    def is_sparse(self, path: str) -> bool:
        """Whether this file is absent because it is not checked out, rather than deleted."""
        return path in self.index and self.index[path][0][0] in "Ss" and not self.look(path)

    def look(self, path: str) -> os.stat_result | None:
        """What is at `path`. As for git, nothing lies beyond a symlink."""
        if path not in self._seen:
            folder, found = path.rpartition("/")[0], None
            if not folder or ((above := self.look(folder)) and stat.S_ISDIR(above.st_mode)):
                with suppress(FileNotFoundError, NotADirectoryError):
                    found = os.lstat(self._top + path)
            self._seen[path] = found
        return self._seen[path]

    def obstacle(self, path: str) -> str | None:
        """The file or symlink, if any, that stands where `path` needs a folder."""
        for parent in parents(path):
            if (found := self.look(parent)) and not stat.S_ISDIR(found.st_mode):
                return parent
        return None

    def mode(self, path: str) -> int | None:
        """git's mode for the file or symlink at `path`. None for anything else."""
        found = self.look(path)
        if found and stat.S_ISREG(found.st_mode):
            return EXECUTABLE if found.st_mode & stat.S_IXUSR else REGULAR
        return SYMLINK if found and stat.S_ISLNK(found.st_mode) else None

    def is_unreadable(self, path: str) -> bool:
        """Whether `path` is a pipe, a socket or a device, or a file that we may not open."""
        found = self.look(path)
        if not found or stat.S_ISDIR(found.st_mode) or stat.S_ISLNK(found.st_mode):
            return False
        return not (stat.S_ISREG(found.st_mode) and os.access(self._top + path, os.R_OK))

    def read(self, path: str) -> bytes:
        if self.mode(path) == SYMLINK:
            return os.fsencode(os.readlink(self._top + path))
        with open(self._top + path, "rb", buffering=0) as file:
            return file.read()

    def raw(self, path: str) -> Version | None:
        """The file's mode, and the id of its bytes as they are on disk."""
        if not (mode := self.mode(path)):
            return None
        file = self.root / path
        digest = hashlib.new(self.repository.object_format, b"blob %d\0" % file.lstat().st_size)
        if mode == SYMLINK:
            digest.update(self.read(path))
        else:
            with file.open("rb") as stream:
                while chunk := stream.read(CHUNK_BYTES):
                    digest.update(chunk)
        return Version(mode, digest.hexdigest())

    def cleaned(self, paths: Iterable[str]) -> dict[str, Version]:
        """What `git add` would make of each regular file among `paths`, filters and all."""
        modes = {path: mode for path in paths if (mode := self.mode(path)) and mode != SYMLINK}
        if not modes:
            return {}
        # This command reads lines, so a name is safe only when quoted.
        quoted = (b"".join(b"\\%03o" % byte for byte in os.fsencode(path)) for path in modes)
        lines = b"".join(b'"%s"\n' % name for name in quoted)
        ids = self.repository.git("hash-object", "--stdin-paths", stdin=lines).decode().split()
        return {path: Version(modes[path], id) for path, id in zip(modes, ids, strict=True)}

    def edited_unseen(self, paths: Iterable[str]) -> set[str]:
        """Those of the hidden `paths` that differ from the index. Status is silent about them."""
        files = [path for path in paths if self.mode(path) and not self.is_unreadable(path)]
        cleaned = self.cleaned(files)
        return {
            path
            for path in files
            if (staged := self.staged(path).version) != cleaned.get(path)
            and staged != self.raw(path)
        }

    def _listing(self, *command: str) -> dict[str, list[str]]:
        return listing(self.repository, command, self._only)


def listing(
    repository: Repository, command: Iterable[str], only: Collection[str] | None
) -> dict[str, list[str]]:
    """The rows of `ls-files` or `ls-tree` by path, for at least the paths in `only`."""
    rows: dict[str, list[str]] = {}
    if only is not None and not only:
        return rows
    paths = only if only and len(only) <= MOST_PATHSPECS else ()
    said = repository.git("--literal-pathspecs", *command, "--", *paths)
    for row in os.fsdecode(said).split("\0")[:-1]:
        fields, _, path = row.partition("\t")
        rows.setdefault(path, []).append(fields)
    return rows


def filtered(repository: Repository, paths: Iterable[str]) -> list[str]:
    """Those that git would store only through a filter, such as one that encrypts."""
    asked = os.fsencode("".join(f"{path}\0" for path in paths))
    said = repository.git("check-attr", "-z", "--stdin", "filter", stdin=asked)
    fields = os.fsdecode(said).split("\0")
    pairs = zip(fields[::3], fields[2::3], strict=False)
    return [path for path, value in pairs if value not in ("unspecified", "unset")]
