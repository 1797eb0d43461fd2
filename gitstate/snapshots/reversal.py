"""Take a changeset back, keeping whatever has changed since."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from gitstate.objects import Objects
from gitstate.private_store import PrivateStore
from gitstate.repository import Repository
from gitstate.snapshots.apply import restore
from gitstate.snapshots.capture import blob_id, capture
from gitstate.snapshots.changesets import Changeset
from gitstate.snapshots.manifest import SYMLINK, Item, Staged
from gitstate.snapshots.plan import Clash, File, Merger, Plan, Restored, pick, regular
from gitstate.snapshots.worktree import Worktree
from gitstate.status import Version


def reverse(
    name: str,
    changeset: Changeset,
    paths: Collection[str],
    repository: Repository,
    keep: Callable[[Changeset], None] | None,
) -> Restored:
    """Take back the changes to `paths`, or raise `RestoreConflict` and change nothing.

    `keep` must store the changeset of the reversal itself, and is called before anything is
    written. Without it, this only says what would happen.
    """
    items = [old for old, _ in changeset.pairs() if old.path in paths]
    after = {new.path: new for new in changeset.after.items}

    def make_plan(
        items: Sequence[Item], worktree: Worktree, objects: Objects, merger: Merger
    ) -> Plan:
        if changeset.files:  # It isn't stored yet.
            for id in changeset.blob_ids():
                objects.add_blob(changeset.blob(id))
            objects.flush()
        plan = Reversal(items, after, worktree, objects, merger)
        if keep:
            keep(plan.as_changeset(changeset))
        return plan

    stores = filter(Path.is_dir, [PrivateStore(repository).repository.objects_dir])
    return restore(name, items, repository, stores, make_plan, dry_run=keep is None)


class Reversal(Plan):
    """A restore of the earlier side, where the later side is the base of each merge."""

    def __init__(
        self,
        items: Sequence[Item],
        after: Mapping[str, Item],
        worktree: Worktree,
        objects: Objects,
        merger: Merger,
    ) -> None:
        self._after = after
        # A checkpoint has a file's own bytes, whether or not git was told to look at it.
        super().__init__([replace(item, hidden=True) for item in items], worktree, objects, merger)

    def as_changeset(self, like: Changeset) -> Changeset:
        """The paths as they are now, and as this plan will leave them."""
        repository = self._worktree.repository
        now = capture(self._worktree, sorted(self.seen), ())
        files, planned = dict(now.files), []
        for item in now.items:
            new = replace(item, staged=self.index.get(item.path, item.staged))
            if file := self.files.get(item.path):
                version = Version(file.mode, blob_id(repository, file.data))
                files[version.id] = file.data
                new = replace(new, file=version, permissions=file.permissions)
            elif item.path in self.files:
                new = replace(new, file=None)
            files |= {id: self._objects.blob(id) for id in new.blobs() - files.keys()}
            planned.append(new)
        side = replace(like.after, head=now.head, branch=now.branch, left_out=())
        before, after = replace(side, items=now.items), replace(side, items=tuple(planned))
        return Changeset(before, after, repository, files)

    def _is_only_deleted(self, item: Item) -> bool:
        return False

    def _may_be_only_copy(self, path: str) -> bool:
        return False  # `as_changeset` holds every file that is replaced.

    def _index_started_from(self, item: Item) -> Staged:
        return self._after[item.path].staged

    def _plan_file(self, item: Item) -> None:
        worktree, path, later = self._worktree, item.path, self._after[item.path]
        if (item.file, item.permissions) == (later.file, later.permissions):
            return
        if worktree.is_sparse(path):
            raise Clash
        ours, found = worktree.raw(path), self.seen[path]
        bits = item.permissions
        if found and ours and later.file and SYMLINK not in (ours.mode, later.file.mode):
            # Each permission that has changed since stays as it is now.
            bits ^= (found.st_mode & 0o777 ^ later.permissions) & ~(bits ^ later.permissions)
        try:
            result = pick(later.file, ours, item.file)
        except Clash:
            modes, (base, _, theirs) = regular(later.file, ours, item.file)
            now = worktree.read(path)
            merged = self._merger.exact_files(base, now, self._objects.blob(theirs))
            if (pick(*modes), merged) != (modes[1], now):
                self.files[path] = File(pick(*modes), bits, merged)
                self._merged.add(path)
            return
        if result is None:
            if ours:
                self.files[path] = None
        elif result != ours:
            self.files[path] = File(result.mode, bits, self._objects.blob(result.id))
        elif found and result.mode != SYMLINK and later.file and bits != found.st_mode & 0o777:
            self.files[path] = File(result.mode, bits, worktree.read(path))
