"""The places to which a repository's state travels, and one exchange with one of them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import gitstate
from jouet.checkout import NAMESPACE, Checkout
from jouet.settings import SYNC_TIMEOUT_MS
from jouet.sync import opt_in, personal
from jouet.sync.outgoing import Outgoing

PERSONAL = "the personal repository"


class Target(NamedTuple):
    label: str
    remote: gitstate.Remote
    there: str
    """The namespace on the remote."""
    collections: tuple[str, ...] | None = None
    """None for all of them, known to this version or not."""

    def wanted(self, collection: str) -> bool:
        return self.collections is None or collection in self.collections


class Exchange(NamedTuple):
    report: gitstate.SyncReport
    withheld: tuple[str, ...]
    """A line for each snapshot that a handoff asked for and that was kept back."""


def personal_namespace(id: str) -> str:
    return f"{NAMESPACE}/repos/{id}"


def targets(checkout: Checkout, *, prompts: bool) -> list[Target]:
    """Empty unless the repository has opted in. This asks no remote anything."""
    choice = opt_in.read(checkout.repository.common_dir)
    timeout = checkout.caller.settings[SYNC_TIMEOUT_MS] / 1000

    def remote(url_or_name: str) -> gitstate.Remote:
        return gitstate.Remote(checkout.repository, url_or_name, timeout=timeout, prompts=prompts)

    found = []
    if choice.id and (url := personal.url(checkout.caller)):
        found.append(Target(PERSONAL, remote(url), personal_namespace(choice.id)))
    for name, collections in choice.remotes.items():
        found.append(Target(f"remote {name}", remote(name), NAMESPACE, collections))
    return found


def exchange(
    checkout: Checkout,
    target: Target,
    listing: Mapping[str, str] | None = None,
    dry_run: bool = False,
) -> Exchange:
    """`listing` is the remote's refs, from a caller who has just asked for them."""
    outgoing = Outgoing(checkout)
    report = gitstate.sync(
        target.remote,
        here=NAMESPACE,
        there=target.there,
        wanted=target.wanted,
        snapshots=outgoing.allows if target.wanted("handoffs") else None,
        listing=listing,
        dry_run=dry_run,
    )
    return Exchange(report, tuple(outgoing.withheld.values()))
