"""Make and read the commits of the config folder.

Trees are built from the files' bytes, which leaves no say to the user's gitignore, line-end
settings or filters.
"""

from __future__ import annotations

import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pygit2
from pygit2.enums import ConfigLevel, FileMode, Option, RepositoryOpenFlag, SortMode

from gitstate.disk import sync_folders
from jouet.base import files
from jouet.base.errors import Precondition
from jouet.base.redact import redact
from jouet.base.text import printable
from jouet.store.config_repo import tracked
from jouet.store.config_repo.tracked import BRANCH, Recorded

MAX_DEPTH = 16
NOT_FILES: dict[int, str] = {
    FileMode.LINK: "it is a symlink",
    FileMode.COMMIT: "it is a submodule",
    FileMode.TREE: f"it is more than {MAX_DEPTH} folders deep",
}


class Entry(NamedTuple):
    id: str
    mode: int


class Contents(NamedTuple):
    files: dict[str, Entry]
    strays: list[str]
    """Paths that would lead out of the config folder, or into a git dir."""


def read(git: pygit2.Repository, commit: str | None) -> Contents:
    """The part of a commit that belongs in the config folder."""
    found, seen = Contents({}, []), 0
    waiting = [("", git[commit].peel(pygit2.Tree))] if commit else []
    while waiting:
        above, tree = waiting.pop()
        for entry in tree:
            name = (entry.raw_name or b"").decode(errors="surrogateescape")
            path, seen = above + name, seen + bool(above)
            if seen > 2 * tracked.MAX_FILES:
                raise Precondition(f"the remote holds more than {tracked.MAX_FILES} rule files")
            if "/" in name or name.lower() in ("", ".", "..", ".git"):
                found.strays.append(path)
            elif not tracked.covers(path):
                continue
            elif isinstance(entry, pygit2.Tree) and path.count("/") < MAX_DEPTH:
                waiting.append((f"{path}/", entry))
            else:
                found.files[path] = Entry(str(entry.id), entry.filemode)
    return found


def ids(git: pygit2.Repository, commit: str | None) -> dict[str, str]:
    return {path: entry.id for path, entry in read(git, commit).files.items()}


def content(git: pygit2.Repository, blob: str | None) -> bytes | None:
    return git[blob].read_raw() if blob else None


def oddity(git: pygit2.Repository, entry: Entry) -> str | None:
    """Why an entry's content is not even read."""
    if entry.mode in NOT_FILES:
        return NOT_FILES[entry.mode]
    if git.odb.read_header(entry.id)[1] > tracked.MAX_FILE_BYTES:
        return f"it is larger than {tracked.MAX_FILE_BYTES >> 10} KiB"
    return None


def edit(git: pygit2.Repository, commit: str | None, blobs: Mapping[str, str | None]) -> pygit2.Oid:
    """A commit's tree with these files set or, for None, removed. All else stays as it is."""
    return _edit(git, git[commit].peel(pygit2.Tree) if commit else None, blobs)


def _edit(
    git: pygit2.Repository, tree: pygit2.Tree | None, blobs: Mapping[str, str | None]
) -> pygit2.Oid:
    builder = git.TreeBuilder(tree) if tree else git.TreeBuilder()
    folders: dict[str, dict[str, str | None]] = defaultdict(dict)
    for path, blob in blobs.items():
        name, _, rest = path.partition("/")
        if rest:
            folders[name][rest] = blob
        elif blob:
            builder.insert(name, blob, FileMode.BLOB)
        elif builder.get(name) is not None:
            builder.remove(name)
    for name, inside in folders.items():
        if blobs.get(name):
            continue  # A file has taken the folder's place.
        old = builder.get(name)
        new = _edit(git, old if isinstance(old, pygit2.Tree) else None, inside)
        if len(git[new].peel(pygit2.Tree)):
            builder.insert(name, new, FileMode.TREE)
        elif old is not None:
            builder.remove(name)
    return builder.write()


def descends(git: pygit2.Repository, commit: str | None, ancestor: str | None) -> bool:
    """Every commit descends from itself, and from None."""
    if ancestor is None or commit is None:
        return ancestor is None
    return commit == ancestor or git.descendant_of(commit, ancestor)


BY_HAND = "Edited by hand"
SYNCED = "Merge what the machines share"


class Revision(NamedTuple):
    id: str
    at: int
    author: str
    machine: str
    why: str
    by_hand: bool
    files: dict[str, tuple[bytes | None, bytes | None]]
    """Each changed file before and after."""
    what: str = ""


class Writer:
    """The right to change the config folder and its branch, which one process holds at a time."""

    def __init__(
        self, folder: Path, git_dir: Path, login: str, machine: str, clock: Callable[[], float]
    ) -> None:
        self.folder = folder
        self.git_dir = git_dir
        self.login = login
        self.machine = re.sub(r"[^A-Za-z0-9_-]", "", machine) or "localhost"
        self.clock = clock
        self.git = _open(git_dir)
        self.recorded = Recorded()
        self._intent = git_dir / "jouet-intent"

    def catch_up(self) -> None:
        listing = tracked.scan(self.folder)
        tree, left_out = self._tree(listing, {})
        # A writer that was killed after it wrote its files still gets its own commit.
        with suppress(FileNotFoundError, KeyError, ValueError):
            intended = self.git[self._intent.read_text()].peel(pygit2.Commit)
            if intended.tree_id == tree and intended.parent_ids == self._parents():
                self._move(intended.id)
        self._intent.unlink(missing_ok=True)
        if commit := self._commit(tree, self.login, BY_HAND):
            self._move(commit)
        (self.git_dir / tracked.STAMP).write_bytes(tracked.fingerprint(listing))
        self.recorded = Recorded(str(commit) if commit else None, left_out)

    def change(
        self, contents: Mapping[str, bytes | None], *, who: str, what: str, why: str
    ) -> Recorded:
        """Write files or, for None, remove them, in the order given and as one commit."""
        written = {path: content for path, content in contents.items() if content is not None}
        kept = {p: found for p, found in tracked.scan(self.folder).items() if p not in contents}
        tree, left_out = self._tree(kept | dict.fromkeys(written), written)
        if commit := self._commit(tree, who, f"{printable(what)}\n\n{why}"):
            files.replace(self._intent, str(commit).encode())
        for path, content in contents.items():
            if content is None:
                (self.folder / path).unlink(missing_ok=True)
            else:
                files.replace(self.folder / path, content)
        self.catch_up()
        return Recorded(str(commit) if commit else None, left_out)

    def history(self) -> Iterator[Revision]:
        """Oldest first. A merge is left out, since the commits that it joins tell its changes."""
        order = SortMode.TOPOLOGICAL | SortMode.TIME | SortMode.REVERSE
        for head in self._parents():
            for commit in self.git.walk(head, order):
                if len(commit.parents) < 2 and commit.raw_message.strip() != SYNCED.encode():
                    yield self._revision(commit)

    @property
    def head(self) -> str | None:
        return next(map(str, self._parents()), None)

    def commit(
        self, tree: pygit2.Oid, parents: Sequence[str], who: str, message: str
    ) -> pygit2.Oid:
        """A commit that no ref names yet."""
        name = printable(redact(who)).replace("<", "(").replace(">", ")")
        name = name if any(map(str.isalnum, name)) else self.login
        author = pygit2.Signature(name, f"jouet@{self.machine}", int(self.clock()), 0)
        text = "\n".join(map(printable, redact(message).strip().splitlines())) + "\n"
        return self.git.create_commit(None, author, author, text, tree, list(parents))

    def point(self, ref: str, commit: pygit2.Oid | str) -> None:
        # Every writer holds our flock, so a lock on the ref is one that a killed writer left.
        (self.git_dir / f"{ref}.lock").unlink(missing_ok=True)
        sync_folders([self.git_dir / "objects"])  # libgit2 syncs only the folders below it.
        with self.git.transaction() as transaction:
            transaction.lock_ref(ref)
            transaction.set_target(ref, self.git[commit].id)

    def _revision(self, commit: pygit2.Commit) -> Revision:
        def content(side: pygit2.DiffFile) -> bytes | None:
            fit = side.mode and not oddity(self.git, Entry(str(side.id), side.mode))
            return self.git[side.id].read_raw() if fit else None

        if commit.parents:
            diff = commit.parents[0].tree.diff_to_tree(commit.tree)
        else:
            diff = commit.tree.diff_to_tree(swap=True)
        changed = {
            path: (content(delta.old_file), content(delta.new_file))
            for delta in diff.deltas
            if tracked.covers(path := delta.new_file.raw_path.decode(errors="replace"))
        }
        what, _, why = commit.message.strip().partition("\n\n")
        author = commit.author
        user, _, host = author.email.partition("@")
        where = host if user == "jouet" and host != "localhost" else ""
        by_hand = what == BY_HAND
        return Revision(
            str(commit.id), author.time, author.name, where, why, by_hand, changed, what
        )

    def _tree(
        self, listing: tracked.Listing, contents: Mapping[str, bytes]
    ) -> tuple[pygit2.Oid, tuple[str, ...]]:
        index, left_out = pygit2.Index(), []
        for head in self._parents():
            index.read_tree(self.git[head].peel(pygit2.Tree))
        committed = {entry.path: entry.id for entry in index}
        for path in committed.keys() - listing.keys():
            if not any(listing.get(str(folder), True) is None for folder in Path(path).parents):
                index.remove(path)
        for path in listing:
            try:
                content = contents[path] if path in contents else tracked.read(self.folder / path)
                if pygit2.hash(content) != committed.get(path):
                    tracked.admit(path, content)
                    blob = self.git.create_blob(content)
                    index.add(pygit2.IndexEntry(path, blob, FileMode.BLOB))
            except tracked.Unfit as reason:
                left_out.append(f"{self.folder / path} is not committed: {reason}")
        return index.write_tree(self.git), tuple(left_out)

    def _commit(self, tree: pygit2.Oid, who: str, message: str) -> pygit2.Oid | None:
        """A commit that no ref names yet, or None if the tree is the one that we have."""
        parents = self._parents()
        had = (
            self.git[parents[0]].peel(pygit2.Tree).id if parents else self.git.TreeBuilder().write()
        )
        return None if tree == had else self.commit(tree, list(map(str, parents)), who, message)

    def _parents(self) -> list[pygit2.Oid]:
        head = self.git.references.get(BRANCH)
        return [head.peel(pygit2.Commit).id] if head else []

    def _move(self, commit: pygit2.Oid) -> None:
        if self.git[commit].peel(pygit2.Commit).parent_ids != self._parents():
            raise Precondition(f"something else moved {BRANCH} in {self.git_dir}")
        self.point(BRANCH, commit)


def _open(git_dir: Path) -> pygit2.Repository:
    for level in (ConfigLevel.SYSTEM, ConfigLevel.XDG, ConfigLevel.GLOBAL):
        pygit2.settings.search_path[level] = ""
    pygit2.option(Option.ENABLE_FSYNC_GITDIR, True)
    if not git_dir.exists():
        # It is made aside, so that a kill leaves no half of a repository.
        draft = git_dir.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        pygit2.init_repository(draft, bare=True, initial_head=BRANCH)
        draft.rename(git_dir)
        sync_folders([git_dir.parent, git_dir.parent.parent])
    return pygit2.Repository(str(git_dir), RepositoryOpenFlag.NO_SEARCH)
