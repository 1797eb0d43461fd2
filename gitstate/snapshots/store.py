"""Snapshots under a namespace of refs: one parentless commit each."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gitstate import refs
from gitstate.errors import Damaged, GitStateError, NewerFormat
from gitstate.objects import FILE, Entry, Objects
from gitstate.repository import Repository
from gitstate.snapshots.apply import apply, write
from gitstate.snapshots.capture import capture, check_size, choose
from gitstate.snapshots.guard import index_locked
from gitstate.snapshots.manifest import Manifest, decode, encode
from gitstate.snapshots.merging import Merger
from gitstate.snapshots.plan import File, Plan, Restored
from gitstate.snapshots.worktree import Worktree

MAX_BYTES = 25_000_000
ID_LENGTH = 12
MANIFEST = "manifest.json"


@dataclass(frozen=True, slots=True)
class Snapshot:
    id: str
    label: str
    created: datetime
    expires: datetime
    head: str | None
    branch: str | None
    paths: tuple[str, ...]
    left_out: tuple[str, ...]
    """Paths with work that was not saved: dirty submodules, nested repositories, unreadable
    files, edits behind assume-unchanged or skip-worktree, and `also` paths that are no files."""


@dataclass(frozen=True, slots=True)
class Listing:
    """Iterates over `snapshots`."""

    snapshots: tuple[Snapshot, ...]
    """Newest first."""
    damaged: dict[str, str]
    """Why each of the others can't be read, by id."""

    def __iter__(self) -> Iterator[Snapshot]:
        return iter(self.snapshots)

    def __len__(self) -> int:
        return len(self.snapshots)


class Snapshots:
    """Saved uncommitted work, shared by all worktrees. An unknown id is a `KeyError`."""

    def __init__(self, repository: Repository, namespace: str) -> None:
        refs.own(f"{namespace}/id")
        self.repository = repository
        self.namespace = namespace

    def save(
        self,
        *,
        label: str,
        now: datetime,
        keep_for: timedelta,
        max_bytes: int = MAX_BYTES,
        only: Callable[[str], bool] | None = None,
        also: Iterable[str] = (),
    ) -> Snapshot | None:
        """Save staged, unstaged and untracked work, or return None if there is none.

        `only` filters the changed paths, and `also` adds ignored files.
        """
        worktree = Worktree(self.repository)
        paths, left_out = choose(worktree, only or (lambda _: True), also)
        if not paths and not left_out:
            return None
        check_size(worktree, paths, max_bytes)
        now, status = now.astimezone(UTC), worktree.status
        with Objects(self.repository) as objects:
            items = tuple(capture(worktree, objects, path) for path in paths)
            manifest = Manifest(
                label, now, now + keep_for, status.head, status.branch, items, tuple(left_out)
            )
            tree = _blobs(manifest) | {MANIFEST: Entry(FILE, objects.add_blob(encode(manifest)))}
            commit = objects.add_commit(objects.add_tree(tree), (), "Snapshot of uncommitted work")
            id = commit[:ID_LENGTH]
            with refs.writing(self.repository) as writer:
                objects.flush()
                ref = f"{self.namespace}/{id}"
                if not writer.swap(ref, None, commit) and self._commit(id) != commit:
                    raise GitStateError(f"{ref} already holds something else")
        return _describe(id, manifest)

    def get(self, id: str) -> Snapshot:
        with Objects(self.repository) as objects:
            return _describe(id, load(objects, id, self._commit(id)))

    def list(self) -> Listing:
        found, damaged = [], {}
        with Objects(self.repository) as objects:
            for id, commit in refs.under(self.repository, self.namespace).items():
                try:
                    found.append(_describe(id, load(objects, id, commit)))
                except (Damaged, NewerFormat) as error:
                    damaged[id] = str(error)
        return Listing(tuple(sorted(found, key=lambda one: one.created, reverse=True)), damaged)

    def contents(self, id: str) -> Iterator[tuple[str, bytes]]:
        """Every stored version of every path, so a path may come more than once."""
        with Objects(self.repository) as objects:
            for item in load(objects, id, self._commit(id)).items:
                for blob in sorted(item.blobs()):
                    yield item.path, objects.blob(blob)

    def restore(self, id: str) -> Restored:
        """Bring the work into this worktree, or raise `RestoreConflict` and change nothing."""
        with Objects(self.repository) as objects:
            manifest = load(objects, id, self._commit(id))
            # The index must never come to name a blob that is missing.
            for blob in _blobs(manifest):
                objects.blob(blob)
            try:
                with index_locked(self.repository) as scratch:
                    worktree = Worktree(self.repository)
                    merger = Merger(self.repository, scratch)
                    plan = Plan(manifest.items, worktree, objects, merger)
                    merger.keep_receipts()
                    apply(plan, worktree, scratch)
            except (OSError, ValueError) as error:
                raise GitStateError(f"nothing was restored: {error}") from error
        return plan.outcome()

    def export(self, id: str, folder: Path) -> tuple[str, ...]:
        """Write the saved working files into a new or empty folder, and return their paths."""
        written = []
        with Objects(self.repository) as objects:
            items = load(objects, id, self._commit(id)).items
            if folder.is_dir() and any(folder.iterdir()):
                raise FileExistsError(errno.ENOTEMPTY, os.strerror(errno.ENOTEMPTY), str(folder))
            folder.mkdir(parents=True, exist_ok=True)
            for item in items:
                if item.file:
                    file = File(item.file.mode, item.permissions, objects.blob(item.file.id))
                    (folder / item.path).parent.mkdir(parents=True, exist_ok=True)
                    write(folder / item.path, file)
                    written.append(item.path)
        return tuple(written)

    def delete(self, id: str) -> None:
        with refs.writing(self.repository) as writer:
            writer.swap(f"{self.namespace}/{id}", self._commit(id), None)

    def expire(self, now: datetime) -> tuple[str, ...]:
        """Delete those whose time is up, and return their ids. Unreadable ones are kept."""
        due = tuple(one.id for one in self.list() if one.expires <= now.astimezone(UTC))
        if due:
            with refs.writing(self.repository) as writer:
                commits = refs.under(self.repository, self.namespace)
                for id in commits.keys() & due:
                    writer.swap(f"{self.namespace}/{id}", commits[id], None)
        return due

    def _commit(self, id: str) -> str:
        ref = f"{self.namespace}/{id}"
        if not (refs.PLAIN_NAME.fullmatch(ref) and (commit := refs.read(self.repository, ref))):
            raise KeyError(id)
        return commit


def _blobs(manifest: Manifest) -> dict[str, Entry]:
    return {id: Entry(FILE, id) for item in manifest.items for id in item.blobs()}


def load(objects: Objects, id: str, commit_id: str) -> Manifest:
    """Read and check a snapshot, which may have come from anyone."""
    try:
        commit = objects.commit(commit_id)
        tree = objects.tree(commit.tree)
        if MANIFEST not in tree:
            raise Damaged("it has no manifest")
        manifest = decode(objects.blob(tree.pop(MANIFEST).id))
        # Anything more would be pushed without `contents` having shown it.
        if commit.parents or tree != _blobs(manifest):
            raise Damaged("it doesn't hold just what its manifest names")
    except (Damaged, NewerFormat) as error:
        raise type(error)(f"snapshot {id}: {error}") from error
    return manifest


def _describe(id: str, saved: Manifest) -> Snapshot:
    paths = tuple(item.path for item in saved.items)
    return Snapshot(
        id,
        saved.label,
        saved.created,
        saved.expires,
        saved.head,
        saved.branch,
        paths,
        saved.left_out,
    )
