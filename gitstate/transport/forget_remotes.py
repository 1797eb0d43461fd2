"""Let go of remotes that are no longer synced with."""

from __future__ import annotations

from collections.abc import Iterable

from gitstate import refs
from gitstate.collection import BOOKKEEPING, advance
from gitstate.layout import Table
from gitstate.objects import Objects
from gitstate.remote import Remote
from gitstate.repository import Repository
from gitstate.transport.ref_names import route_key
from gitstate.transport.rounds import SYNC_LOCK
from gitstate.transport.shared_versions import SharedVersions


def forget_remotes(
    repository: Repository, here: str, name: str, *, keep: Iterable[tuple[Remote, str]] = ()
) -> bool:
    """Drop our copies of what remotes hold of a collection. Returns whether there were any.

    `keep` has each remote still in use, with its namespace. The clock stays, so a later sync
    with a forgotten remote finds its base in that remote's own history.
    """
    kept = {route_key(remote, there) for remote, there in keep}
    forgotten: set[str] = set()

    def step(objects: Objects, tip: str | None) -> str | None:
        table = Table.at(objects, tip, f"{here}/{name}")
        shared = SharedVersions.of(table)
        if not (tip and (unused := {one.remote for one in shared.versions} - kept)):
            return tip
        forgotten.update(unused)
        shared.versions = [one for one in shared.versions if one.remote in kept]
        tree = shared.put_on(table).tree
        assert tree
        return objects.add_commit(tree, [tip], BOOKKEEPING)

    with refs.locked(repository, SYNC_LOCK):
        advance(repository, refs.own(f"{here}/{name}"), step)
        with refs.writing(repository) as writer:
            for bookmark, commit in refs.under(repository, f"{here}/sync").items():
                key, _, collection = bookmark.partition("/")
                if collection == name and key not in {*kept, "held"}:
                    writer.swap(f"{here}/sync/{bookmark}", commit, None)
                    forgotten.add(key)
    return bool(forgotten)
