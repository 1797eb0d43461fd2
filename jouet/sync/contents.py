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


class Summary(Record, frozen=True):
    name: str
    records: int = 0
    problems: tuple[str, ...] = ()


class Change(Record, frozen=True):
    collection: str
    commit: str
    message: str
    changed: tuple[str, ...] = ()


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


def compact(checkout: Checkout, targets: list[repository.Target]) -> list[str]:
    """Leave each collection one commit, here and at each target. Returns what was refused."""
    refused: list[str] = []
    for target in targets:
        report = gitstate.publish_compaction(
            target.remote, NAMESPACE, target.there, wanted=target.wanted
        )
        refused += report.refused
    for name in names(checkout):
        if not any(target.wanted(name) for target in targets):
            try:
                checkout.collection(name, object).compact()
            except (gitstate.Damaged, gitstate.NewerFormat) as error:
                refused.append(str(error))
    return refused
