"""Save, list, restore and delete snapshots."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from gitstate import refs
from gitstate.disk import pack_of, store_pack
from gitstate.errors import Damaged, GitFailed, NewerFormat, NotARepository
from gitstate.objects import Objects
from gitstate.repository import Repository
from gitstate.snapshots import commits as unpushed
from gitstate.snapshots.apply import restore, write_out
from gitstate.snapshots.capture import (
    Captured,
    Oversized,
    capture,
    choose,
    copy_blobs,
    excess,
    measure,
)
from gitstate.snapshots.later_work import Continuation, set_aside
from gitstate.snapshots.manifest import Item, Manifest, parents
from gitstate.snapshots.plan import Restored
from gitstate.snapshots.storage import Storage, Summary, load
from gitstate.snapshots.worktree import Worktree, filtered

MAX_BYTES = 25_000_000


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
    at_risk: tuple[str, ...] = ()
    """The paths for whose sake it was saved, if the others were only saved in case."""
    submodule: str | None = None
    """The submodule whose work this is, by its path in the worktree."""
    commits: int = 0
    """How many unpushed commits it holds. The last of them is `head`."""
    commit_bases: tuple[str, ...] = ()
    """The pushed commits that those follow, which a repository needs in order to take them."""
    commits_left_out: int = 0
    """How many there were, if they were too large to save."""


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
        self._storage = Storage(repository, namespace)

    def save(
        self,
        *,
        label: str,
        now: datetime,
        keep_for: timedelta,
        max_bytes: int = MAX_BYTES,
        only: Callable[[str], bool] | None = None,
        also: Iterable[str] = (),
        commits: bool = False,
        reuse_within: timedelta | None = None,
    ) -> Snapshot | None:
        """Save staged, unstaged and untracked work, or return None if there is none.

        `only` filters the changed paths, `also` adds ignored files, and `commits` adds the commits
        of HEAD that no remote-tracking branch has.
        """
        worktree = Worktree(self.repository)
        paths, left_out = choose(worktree, only or (lambda _: True), also)
        if (sizes := measure(worktree, paths)).total() > max_bytes:
            work = {*worktree.changes, *worktree.status.untracked}
            raise Oversized(sizes, max_bytes, excess(sizes, max_bytes, lambda p: p not in work))
        room = max_bytes - sizes.total()
        packed = unpushed.pack(self.repository, worktree.status.head, room) if commits else None
        if not (paths or left_out or packed):
            return None
        captured = capture(worktree, paths, left_out)
        if packed:
            captured = replace(captured, commits=packed[0], pack=packed[1])
        return self.add(
            captured, label=label, now=now, keep_for=keep_for, reuse_within=reuse_within
        )

    def add(
        self,
        captured: Captured,
        *,
        label: str,
        now: datetime,
        keep_for: timedelta,
        at_risk: Collection[str] = (),
        submodule: str | None = None,
        reuse_within: timedelta | None = None,
    ) -> Snapshot:
        """Store work that has been read. An equal snapshot within `reuse_within` stands for it."""
        now, paths = now.astimezone(UTC), [item.path for item in captured.items]
        manifest = Manifest(
            *(label, now, now + keep_for, captured.head, captured.branch),
            *(captured.items, captured.left_out),
            at_risk=tuple(path for path in paths if path in at_risk),
            submodule=submodule,
            filtered=tuple(filtered(captured.repository, paths)),
            commits=captured.commits,
        )
        try:
            return self._add(captured, manifest, reuse_within)
        except (Damaged, GitFailed, OSError):
            private = self._storage.private
            if not (private and private.damage()):
                raise
        private.rebuild()
        return self._add(captured, manifest, None)

    def get(self, id: str) -> Snapshot:
        with self._opened(id) as (_, manifest):
            return _describe(id, manifest)

    def ids(self) -> Collection[str]:
        """Those of damaged snapshots too. This reads no object."""
        return self._storage.commits().keys()

    def list(self) -> Listing:
        found, damaged = [], {}
        for id, (place, commit) in self._storage.commits().items():
            try:
                with Objects(place) as objects:
                    found.append(_describe(id, load(objects, id, commit)))
            except (Damaged, NewerFormat) as error:
                damaged[id] = str(error)
        return Listing(tuple(sorted(found, key=lambda one: one.created, reverse=True)), damaged)

    def contents(self, id: str) -> Iterator[tuple[str, bytes]]:
        """Every stored version of every path, so a path may come more than once."""
        with self._opened(id) as (objects, manifest):
            for item in manifest.items:
                for blob in sorted(item.blobs()):
                    yield item.path, objects.blob(blob)

    def commit_contents(self, id: str) -> Iterator[tuple[str, str, bytes]]:
        """Yield each saved commit with each file that it brought. Its message has no path."""
        with self._opened(id) as (_, manifest):
            head, saved = manifest.head, manifest.commits
        if head and saved and saved.pack:
            with self.with_commits(id) as view:
                yield from unpushed.contents(view, head, saved)

    @contextmanager
    def with_commits(self, id: str) -> Iterator[Repository]:
        """Lend a view of the repository in which git can read the saved commits too."""
        if pack := self._pack(id):
            with unpushed.unpacked(self.repository, pack) as view:
                yield view
        else:
            yield self.repository

    def take_commits(self, id: str) -> None:
        """Add the saved commits to the repository's objects. This moves no branch."""
        if pack := self._pack(id):
            with unpushed.unpacked(self.repository, pack):
                store_pack(self.repository, pack)

    def filtered(self, id: str) -> tuple[str, ...]:
        """The saved files that had a `filter` attribute, or have one now.

        git would encrypt or rewrite these, and the snapshot has them as they were on disk.
        """
        with self._opened(id) as (_, manifest):
            paths = {item.path for item in manifest.items if item.blobs()}
        now = filtered(self.repository, paths) if self.repository.worktree else []
        return tuple(sorted(paths & {*manifest.filtered, *now}))

    def restore(self, id: str, *, everything: bool = False, since: str | None = None) -> Restored:
        """Bring the work into this worktree, or raise `RestoreConflict` and change nothing.

        Of a snapshot that names paths `at_risk`, only those come back, unless `everything`.
        `since` is a snapshot that both this one and the worktree's own work were built on.
        """
        with self._opened(id) as (objects, manifest):
            items = manifest.items if everything else _at_risk(manifest)
            # The index must never come to name a blob that is missing.
            for blob in {blob for item in items for blob in item.blobs()}:
                objects.blob(blob)
        stores = (self.repository.objects_dir, self._storage.home.objects_dir)
        where = (self._worktree_for(manifest), filter(Path.is_dir, stores))
        if since is None:
            return restore(id, items, *where)
        with self._opened(since) as (_, base):
            earlier = {item.path: item for item in base.items}
        return restore(id, items, *where, partial(Continuation, earlier))

    def set_aside(self, id: str, paths: Collection[str]) -> AbstractContextManager[tuple[str, ...]]:
        """Reset to HEAD those of `paths` that are exactly as saved, and give their names.

        If the `with` block raises, they come back.
        """
        with self._opened(id) as (_, manifest):
            return set_aside(id, manifest, paths, self._worktree_for(manifest))

    def export(self, id: str, folder: Path) -> tuple[str, ...]:
        """Write the saved working files into a new or empty folder, and return their paths."""
        with self._opened(id) as (objects, manifest):
            return write_out(manifest.items, objects.blob, folder)

    def bundle(self, ids: Iterable[str]) -> bytes:
        """These snapshots as a git bundle."""
        places = self._storage.commits()
        commits = {f"{self.namespace}/{id}": places[id][1] for id in ids}
        header = f"# v3 git bundle\n@object-format={self.repository.object_format}\n"
        header += "".join(f"{commit} {ref}\n" for ref, commit in commits.items()) + "\n"
        private = self._storage.private
        both = private.with_our_objects(self.repository) if private else self.repository
        return header.encode() + pack_of(both, *commits.values())

    def unbundle(self, bundle: bytes) -> tuple[str, ...]:
        """Add the snapshots of a bundle, and return the ids of those that are new here."""
        known, added = self._storage.commits(), []
        with tempfile.TemporaryDirectory(dir=self.repository.common_dir) as folder:
            source = self.repository
            if self._storage.private:
                source = source.writing_objects_to(Path(folder, "objects"))
            Path(folder, "bundle").write_bytes(bundle)
            for row in source.git("bundle", "unbundle", f"{folder}/bundle").decode().splitlines():
                commit, ref = row.split(" ", 1)
                namespace, _, id = ref.rpartition("/")
                if namespace == self.namespace and id not in known:
                    self._storage.take_in(id, commit, source)
                    added.append(id)
        return tuple(added)

    def delete(self, id: str, *, erase: bool = True) -> None:
        """In a private store, `erase` removes its contents at once, and not at the next packing."""
        if id not in self._storage.commits():
            raise KeyError(id)
        self._storage.remove(id)
        if erase and (private := self._storage.private):
            with suppress(GitFailed):  # A damaged store can't be packed until it is rebuilt.
                private.pack()

    def expire(self, now: datetime) -> tuple[str, ...]:
        """Delete those whose time is up, and return their ids. Unreadable ones are kept."""
        now = now.astimezone(UTC)
        due = tuple(id for id, one in self._storage.summaries() if one.expires <= now)
        for id in due:
            self._storage.remove(id)
        return due

    def _add(self, captured: Captured, manifest: Manifest, within: timedelta | None) -> Snapshot:
        if within and (twin := self._equal_to(Summary.of(manifest), within)):
            # It stands for the new one only if it can still be read.
            for _ in self.contents(twin):
                pass
            self._pack(twin)
            return self.get(twin)
        with Objects(self._storage.home) as objects:
            copy_blobs(captured, objects)
            return _describe(self._storage.put(objects, manifest, captured.repository), manifest)

    def _pack(self, id: str) -> bytes:
        with self._opened(id) as (objects, manifest):
            return objects.blob(manifest.pack) if manifest.pack else b""

    def _equal_to(self, new: Summary, within: timedelta) -> str | None:
        for id, old in self._storage.summaries():
            if old.content == new.content and timedelta() <= new.created - old.created <= within:
                return id
        return None

    @contextmanager
    def _opened(self, id: str) -> Iterator[tuple[Objects, Manifest]]:
        place, commit = self._storage.commits()[id]
        with Objects(place) as objects:
            yield objects, load(objects, id, commit)

    def _worktree_for(self, manifest: Manifest) -> Repository:
        if manifest.submodule is None:
            return self.repository
        folder = self.repository.root / manifest.submodule
        if folder.resolve() != folder or not (folder / ".git").exists():
            raise NotARepository(
                f"this work belongs to the submodule {manifest.submodule}, which is not checked "
                "out; `git submodule update --init --recursive` checks it out"
            )
        return Repository.find(folder, self.repository.env)


def _at_risk(manifest: Manifest) -> tuple[Item, ...]:
    """With the items above and below them, since a file may have taken a folder's place."""
    if not (chosen := set(manifest.at_risk)):
        return manifest.items
    wanted = chosen.union(*map(parents, chosen))
    return tuple(
        item
        for item in manifest.items
        if item.path in wanted or not chosen.isdisjoint(parents(item.path))
    )


def _describe(id: str, saved: Manifest) -> Snapshot:
    paths = tuple(item.path for item in saved.items)
    commits = saved.commits.count if saved.commits else 0
    return Snapshot(
        id,
        saved.label,
        saved.created,
        saved.expires,
        saved.head,
        saved.branch,
        paths,
        saved.left_out,
        saved.at_risk,
        saved.submodule,
        commits=commits if saved.pack else 0,
        commit_bases=saved.commits.bases if saved.commits and saved.pack else (),
        commits_left_out=0 if saved.pack else commits,
    )
