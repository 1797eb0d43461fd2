"""Seeing what a repository's refs hold, and erasing their history."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

import gitstate
from jouet.checkout import NAMESPACE, Checkout
from jouet.errors import NotFound
from jouet.records import Record
from jouet.sync import repository
from jouet.sync.outgoing import Outgoing, secret_in


class Summary(Record, frozen=True):
    name: str
    records: int = 0
    problems: tuple[str, ...] = ()


class Change(Record, frozen=True):
    collection: str
    commit: str
    message: str
    changed: tuple[str, ...] = ()


class Compacted(Record, frozen=True):
    refused: tuple[str, ...]
    left_on_remotes: tuple[str, ...]
    """The collections that a remote was sent and no longer syncs."""


def names(checkout: Checkout, only: str | None = None) -> list[str]:
    found = gitstate.collections(checkout.repository, NAMESPACE)
    if only is not None and only not in found:
        raise NotFound(f"there is no collection {only}", hint="`jouet state show` lists them")
    return [only] if only else found


def summaries(checkout: Checkout) -> Iterator[Summary]:
    for name in names(checkout):
        try:
            found, damaged = records(checkout, name)
        except (gitstate.Damaged, gitstate.NewerFormat) as error:
            found, damaged = {}, [str(error)]
        yield Summary(name, len(found), tuple(damaged))


def records(checkout: Checkout, name: str) -> tuple[dict[str, Any], list[str]]:
    """Those that can be read, by id, and a line for each that can't."""
    found, damaged = checkout.collection(name, object).read().readable()
    return dict(sorted(found.items())), damaged


def log(checkout: Checkout, only: str | None, limit: int | None) -> tuple[list[Change], bool]:
    """The newest changes of each collection, and whether there are older ones."""
    changes, more = [], False
    for name in names(checkout, only):
        history = checkout.collection(name, object).history()
        changes += [Change(name, r.commit, r.message, r.changed) for r in islice(history, limit)]
        more |= next(history, None) is not None
    return changes, more


def compact(checkout: Checkout, targets: list[repository.Target]) -> Compacted:
    """Leave each collection one commit, here and at each target."""
    refused, left = [], []
    for name in names(checkout):
        in_use = [(target.remote, target.there) for target in targets if target.wanted(name)]
        try:
            if gitstate.forget_remotes(checkout.repository, NAMESPACE, name, keep=in_use):
                left.append(name)
            if not in_use:
                checkout.collection(name, object).compact()
        except (gitstate.Damaged, gitstate.NewerFormat) as error:
            refused.append(str(error))
    for target in targets:
        snapshots = Outgoing(checkout).allows if target.wanted("handoffs") else None
        report = gitstate.publish_compaction(
            target.remote,
            NAMESPACE,
            target.there,
            wanted=target.wanted,
            snapshots=snapshots,
            withhold=secret_in,
            resolvers=repository.RESOLVERS,
        )
        refused += report.refused
    return Compacted(tuple(refused), tuple(left))
