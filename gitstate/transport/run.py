"""Sync with a remote, or publish a compaction.

A sync with nothing to do ends here, having loaded no git library.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from gitstate import refs
from gitstate.errors import Damaged, NewerFormat
from gitstate.remote import Remote
from gitstate.repository import Repository
from gitstate.transport.ref_names import Route, Survey, is_collection
from gitstate.transport.report import SyncReport

if TYPE_CHECKING:
    from gitstate.merge import Resolver


def collections(repository: Repository, namespace: str) -> list[str]:
    """The names of the collections directly under `namespace`."""
    return sorted(filter(is_collection, refs.under(repository, namespace)))


def sync(
    remote: Remote,
    here: str,
    there: str | None = None,
    *,
    wanted: Callable[[str], bool] = lambda _: True,
    snapshots: Callable[[str], bool] | None = None,
    withhold: Callable[[Any], str | None] | None = None,
    resolvers: Mapping[str, Resolver[Any]] = MappingProxyType({}),
    listing: Mapping[str, str] | None = None,
    dry_run: bool = False,
) -> SyncReport:
    """Merge the wanted collections under `here` and `there`, in both directions, without force.

    `snapshots(id)` says whether a snapshot may be pushed; with None, none moves either way.
    `withhold(record)` says why a record must not be pushed, or returns None.
    `listing` is a recent `remote.refs()`. A dry run fetches objects, and moves no ref.
    """
    route = _route(remote, here, there, wanted, snapshots)._replace(withhold=withhold)
    listing = remote.refs() if listing is None else listing
    survey = Survey.take(route, listing)
    if all(map(survey.is_settled, survey.collections())) and survey.snapshots_are_settled():
        return SyncReport()

    from gitstate.transport.rounds import Rounds

    return Rounds(route, resolvers, dry_run=dry_run).run(listing)


def publish_compaction(
    remote: Remote,
    here: str,
    there: str | None = None,
    *,
    wanted: Callable[[str], bool] = lambda _: True,
    snapshots: Callable[[str], bool] | None = None,
    withhold: Callable[[Any], str | None] | None = None,
    resolvers: Mapping[str, Resolver[Any]] = MappingProxyType({}),
) -> SyncReport:
    """Sync the wanted collections, and replace their history on both sides with one commit.

    The push is forced, with a lease: whatever arrives meanwhile is merged first. `withhold` and
    `snapshots` are as for `sync`; without the latter, a deleted snapshot stays on the remote.
    """
    from gitstate.transport.rounds import Rounds

    route = _route(remote, here, there, wanted, snapshots)._replace(withhold=withhold)
    return Rounds(route, resolvers, compact=True).run(remote.refs())


def _route(
    remote: Remote,
    here: str,
    there: str | None,
    wanted: Callable[[str], bool],
    snapshots: Callable[[str], bool] | None,
) -> Route:
    for namespace in (here, there or here):
        refs.own(f"{namespace}/name")
    return Route(remote, here, there or here, wanted, snapshots and _asking_once(snapshots))


def _asking_once(may_push: Callable[[str], bool]) -> Callable[[str], bool]:
    @cache
    def ask(id: str) -> bool:
        try:
            return may_push(id)
        except (KeyError, Damaged, NewerFormat):
            return False  # It has just been deleted, or can't be looked into.

    return ask
