"""Reading and editing trees that may come from anywhere, and may hold more than our files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from jouet.config_repo import tracked
from jouet.errors import Precondition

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
