"""Restore work that was built on an earlier snapshot, into a worktree that has that one's work."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from gitstate.objects import Objects
from gitstate.repository import Repository
from gitstate.snapshots.capture import blob_id, capture, checked_out
from gitstate.snapshots.changesets import Changeset
from gitstate.snapshots.manifest import GITLINK, Item, Manifest, Staged
from gitstate.snapshots.plan import Clash, Merger, Plan, regular
from gitstate.snapshots.reversal import Reversal, reverse
from gitstate.snapshots.worktree import Worktree
from gitstate.status import Version


class Continuation(Reversal):
    """A restore in which the earlier snapshot is the base of each path that still builds on it."""

    def __init__(
        self,
        earlier: Mapping[str, Item],
        items: Sequence[Item],
        worktree: Worktree,
        objects: Objects,
        merger: Merger,
    ) -> None:
        self._after = {
            item.path: earlier[item.path]
            for item in items
            if item.path in earlier
            and _is_nearer(earlier[item.path], item, worktree)
            and _is_still_here(earlier[item.path], worktree, objects, merger)
        }
        Plan.__init__(self, items, worktree, objects, merger)

    def _rules(self, path: str) -> type[Plan]:
        return Reversal if path in self._after else Plan

    def _is_only_deleted(self, item: Item) -> bool:
        return Plan._is_only_deleted(self, item)

    def _may_be_only_copy(self, path: str) -> bool:
        return self._rules(path)._may_be_only_copy(self, path)

    def _index_started_from(self, item: Item) -> Staged:
        return self._rules(item.path)._index_started_from(self, item)

    def _plan_file(self, item: Item) -> None:
        self._rules(item.path)._plan_file(self, item)


def _is_nearer(earlier: Item, later: Item, worktree: Worktree) -> bool:
    """Tell whether the earlier work is a nearer base for this path than the later one's commit."""
    path = later.path
    if worktree.committed(path) != later.base:
        return True
    has_work = path in worktree.changes if later.base else worktree.mode(path) is not None
    return has_work and earlier.base == later.base


def _is_still_here(earlier: Item, worktree: Worktree, objects: Objects, merger: Merger) -> bool:
    """Tell whether the file has the earlier work. A merge from that would leave out the rest."""
    path = earlier.path
    ours = worktree.raw(path)
    if ours == earlier.file or (ours and earlier.base is None):
        return True
    try:
        _, (base, _, theirs) = regular(earlier.base, ours, earlier.file)
    except Clash:
        return False
    return merger.holds(path, base, worktree.read(path), objects.blob(theirs))


@contextmanager
def set_aside(
    id: str, saved: Manifest, paths: Collection[str], repository: Repository
) -> Iterator[tuple[str, ...]]:
    """Reset to HEAD those of `paths` that are exactly as saved. An error brings them back."""
    wanted = {item.path: item for item in saved.items if item.path in paths and _is_plain(item)}
    now = capture(Worktree(repository), wanted, ()) if wanted else None
    same = [item for item in now.items if _work(item) == _work(wanted[item.path])] if now else []
    if not (now and same):
        yield ()
        return
    files, clean = dict(now.files), []
    committed = checked_out(repository, {item.path: item.base for item in same if item.base})
    for item in same:
        file, bits = None, item.permissions
        if item.base:
            file = Version(item.base.mode, blob_id(repository, committed[item.path]))
            files[file.id] = committed[item.path]
            bits = bits if item.file and item.file.mode == file.mode else file.mode & 0o777
        clean.append(Item(item.path, item.base, Staged(item.base), file, bits))
    with_work, without = (replace(saved, items=tuple(side)) for side in (same, clean))

    def change(old: Manifest, new: Manifest) -> None:
        # Nothing needs keeping, since the snapshot holds one side and HEAD the other.
        reverse(id, Changeset(new, old, repository, files), wanted, repository, lambda _: None)

    change(with_work, without)
    try:
        yield tuple(item.path for item in same)
    except BaseException:
        change(without, with_work)
        raise


def _is_plain(item: Item) -> bool:
    versions = (item.base, *item.staged.stages().values())
    is_submodule = any(version and version.mode == GITLINK for version in versions)
    return not (item.hidden or item.staged.conflict or is_submodule)


def _work(item: Item) -> tuple[object, ...]:
    return item.base, item.staged, item.file, item.hidden
