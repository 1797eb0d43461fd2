"""Define and check the manifest that lists a snapshot's files.

A byte of a path that is not UTF-8 is written as a lone surrogate, U+DC80 to U+DCFF.
"""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime
from itertools import accumulate
from typing import Annotated

import msgspec

from gitstate.errors import Damaged, NewerFormat
from gitstate.status import Version

FORMAT = 2
WITHOUT_COMMITS = 1  # The format of a snapshot that holds none, which older versions can read.
REGULAR, EXECUTABLE, SYMLINK, GITLINK = 0o100644, 0o100755, 0o120000, 0o160000
OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# macOS leaves these characters out when it compares names.
INVISIBLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
GIT_DIR_NAME = re.compile(r"(\.git|git~1)[. ]*([:\\].*)?", re.DOTALL)
PLAINLY_SAFE = re.compile(r"\w[\w.-]*+(?:/\w[\w.-]*+)*+", re.ASCII)

Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class Staged(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the index holds for a path. With no field set, it is untracked."""

    version: Version | None = None
    intent_to_add: bool = False
    conflict: tuple[Version | None, Version | None, Version | None] | None = None

    def stages(self) -> dict[int, Version]:
        rows = enumerate((self.version, *(self.conflict or ())))
        return {stage: version for stage, version in rows if version}


class Item(msgspec.Struct, frozen=True, omit_defaults=True):
    """One path that differs from HEAD."""

    path: str
    base: Version | None
    """As it was in HEAD. This blob is named, not kept."""
    staged: Staged
    file: Version | None
    """The working file's raw bytes, or a symlink's target."""
    permissions: Annotated[int, msgspec.Meta(ge=0, le=0o777)]
    hidden: bool = False
    """It was marked assume-unchanged or skip-worktree."""

    def blobs(self) -> set[str]:
        """The blobs that the snapshot keeps for this path."""
        return staged_blobs(self.base, self.staged) | ({self.file.id} if self.file else set())


class Commits(msgspec.Struct, frozen=True, omit_defaults=True):
    """The commits up to the manifest's `head` that no remote had."""

    count: Annotated[int, msgspec.Meta(gt=0)]
    bases: tuple[str, ...] = ()
    """The pushed commits that they follow."""
    pack: str | None = None
    """The blob that is a git pack of them. None if they were too large to save."""


class Manifest(msgspec.Struct, frozen=True, omit_defaults=True):
    label: str
    created: Moment
    expires: Moment
    head: str | None
    branch: str | None
    items: tuple[Item, ...]
    left_out: tuple[str, ...]
    at_risk: tuple[str, ...] = ()
    submodule: str | None = None
    filtered: tuple[str, ...] = ()
    commits: Commits | None = None

    @property
    def pack(self) -> str | None:
        return self.commits.pack if self.commits else None


def staged_blobs(base: Version | None, staged: Staged) -> set[str]:
    if staged.intent_to_add or staged == Staged(base):
        return set()
    return {id for mode, id in staged.stages().values() if mode != GITLINK}


def encode(manifest: Manifest) -> bytes:
    # msgspec's own JSON refuses lone surrogates.
    format = FORMAT if manifest.pack else WITHOUT_COMMITS
    return json.dumps({"format": format, **msgspec.to_builtins(manifest)}).encode() + b"\n"


def decode(data: bytes) -> Manifest:
    """Parse and check a manifest, which may have come from anyone."""
    try:
        match fields := json.loads(data):
            case {"format": int(format)} if format > FORMAT:
                raise NewerFormat(f"it has format {format}, and this version reads {FORMAT}")
            case {"format": int()}:
                manifest = msgspec.convert(fields, Manifest)
            case _:
                raise Damaged("its manifest names no format")
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise Damaged(f"its manifest can't be read: {error}") from error
    if manifest.submodule is not None and not is_safe(manifest.submodule):
        raise Damaged(f"{manifest.submodule!r} is not a path in the worktree")
    if manifest.commits and manifest.pack:
        ids = (manifest.head or "", manifest.pack, *manifest.commits.bases)
        if not all(map(OBJECT_ID.fullmatch, ids)):
            raise Damaged("its commits have an id that git doesn't allow")
    if fault := next(_faults(manifest.items), None):
        raise Damaged(fault)
    return manifest


def is_safe(path: str) -> bool:
    """Whether `path` stays in the worktree and out of any `.git`, on every file system."""
    if PLAINLY_SAFE.fullmatch(path):
        return True
    try:
        exact = os.fsdecode(os.fsencode(path)) == path and "\0" not in path
    except UnicodeError:
        return False
    names = _folded(path).split("/")
    return exact and not any(n in ("", ".", "..") or GIT_DIR_NAME.fullmatch(n) for n in names)


def parents(path: str) -> list[str]:
    """The folders above `path`, outermost first."""
    return list(accumulate(path.split("/")[:-1], "{}/{}".format))


def _folded(path: str) -> str:
    return unicodedata.normalize("NFD", INVISIBLE.sub("", path)).casefold()


def _faults(items: tuple[Item, ...]) -> Iterator[str]:
    if len({item.path for item in items}) < len(items):
        yield "it lists a path twice"
    files = {item.path for item in items if item.file}
    links = {_folded(item.path) for item in items if item.file and item.file.mode == SYMLINK}
    for item in items:
        if not is_safe(item.path):
            yield f"{item.path!r} is not a path in the worktree"
        if item.file and any(up in files or _folded(up) in links for up in parents(item.path)):
            yield f"{item.path!r} passes through a symlink or file of the same snapshot"
        if not _well_formed(item):
            yield f"{item.path!r} has a mode, id or index entry that git doesn't allow"


def _well_formed(item: Item) -> bool:
    staged = item.staged
    versions = filter(None, (item.base, item.file, *staged.stages().values()))
    modes = (REGULAR, EXECUTABLE, SYMLINK, GITLINK)
    return (
        all(mode in modes and OBJECT_ID.fullmatch(id) for mode, id in versions)
        and not (item.file and item.file.mode == GITLINK)
        and not (staged.conflict if staged.version else staged.intent_to_add)
    )
