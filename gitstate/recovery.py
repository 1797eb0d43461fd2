"""Put right what a git command or a killed process left behind.

With nothing to do, this reads a few small files, starts no process and loads no git library.
"""

from __future__ import annotations

from contextlib import suppress

from gitstate import refs
from gitstate.errors import GitStateError
from gitstate.private_store import RESTORE_SCRATCH, PrivateStore, copy, spare_of
from gitstate.repository import Repository
from gitstate.transport.ref_names import DELETED, HELD, SNAPSHOTS, below, is_collection


def recover(repository: Repository, namespace: str) -> None:
    """Call this on opening a repository that has a private store. It never raises.

    Lost collections come back, snapshots in the project's refs move to the store, and a restore
    that was killed is cleared away. What can't be done now is tried again next time.
    """
    store, found, spares = PrivateStore(repository), {}, {}
    with suppress(GitStateError, OSError):
        found = refs.on_disk(repository, namespace)
        spares = refs.on_disk(store.repository, spare_of(namespace))
    for name in sorted(found.keys() | spares.keys()):
        if found.get(name) != spares.get(name) and (is_collection(name) or name == DELETED):
            from gitstate.spare_copy import Spare

            with suppress(GitStateError, OSError, ValueError), refs.writing(repository) as writer:
                Spare(writer, refs.own(f"{namespace}/{name}")).reconcile()
    snapshots, held = below(found, SNAPSHOTS), below(found, HELD)
    for id in sorted(snapshots.keys() | held.keys()):
        with suppress(GitStateError, OSError, ValueError):
            _move_in(store, namespace, id, snapshots.get(id), held.get(id))
    if (repository.git_dir / RESTORE_SCRATCH).exists():
        from gitstate.snapshots.restore_lock import clear_after_kill

        with suppress(GitStateError, OSError):
            if interrupted := clear_after_kill(repository):
                store.record("interrupted", interrupted)


def _move_in(
    store: PrivateStore, namespace: str, id: str, snapshot: str | None, held: str | None
) -> None:
    """Each ref is safe in the store before it leaves the project, so a kill loses nothing."""
    from gitstate.snapshots.storage import Storage

    project = store.project
    snapshot_ref, held_ref = f"{namespace}/{SNAPSHOTS}/{id}", f"{namespace}/{HELD}/{id}"
    if snapshot:
        Storage(project, f"{namespace}/{SNAPSHOTS}").take_in(id, snapshot, project)
    if held:
        with store.writing() as writer:
            copy(project, store.repository, held)
            writer.swap(held_ref, None, held)
    with refs.writing(project) as writer:
        for ref, commit in ((held_ref, held), (snapshot_ref, snapshot)):
            if commit:
                writer.swap(ref, commit, None)
