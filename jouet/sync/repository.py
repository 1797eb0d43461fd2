"""The places to which a repository's state travels, and one exchange with one of them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import gitstate
from gitstate.remote import without_credentials
from jouet.checkout import NAMESPACE, Checkout
from jouet.errors import Precondition
from jouet.settings import SYNC_TIMEOUT_MS
from jouet.sync import opt_in, personal
from jouet.sync.outgoing import Outgoing, secret_in

PERSONAL = "the personal repository"


def _settle_wind_note(conflict: gitstate.Conflict[Any]) -> dict[str, Any] | None:
    from jouet.wind import shared  # An idle sync can't afford to load it.

    return shared.resolve(conflict)


def _settle_code_note(conflict: gitstate.Conflict[Any]) -> dict[str, Any] | None:
    from jouet.notes import merging

    return merging.resolve(conflict)


RESOLVERS = {"notes": _settle_code_note, "wind": _settle_wind_note}
TRAVELS_WITH = {"learned": "notes"}


class Target(NamedTuple):
    label: str
    remote: gitstate.Remote
    there: str
    """The namespace on the remote."""
    collections: tuple[str, ...] | None = None
    """None for all of them, known to this version or not."""

    def wanted(self, collection: str) -> bool:
        chosen_as = TRAVELS_WITH.get(collection, collection)
        return self.collections is None or chosen_as in self.collections


class Exchange(NamedTuple):
    report: gitstate.SyncReport
    withheld: tuple[str, ...]
    """A line for each snapshot that a handoff asked for and that was kept back."""


def personal_namespace(id: str) -> str:
    return f"{NAMESPACE}/repos/{id}"


def push_url(repository: gitstate.Repository, name: str) -> str:
    """Without its credentials. Empty if there is no such remote."""
    said = repository.attempt("remote", "get-url", "--push", "--", name).stdout
    return without_credentials(said.decode(errors="backslashreplace").strip())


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
        if push_url(checkout.repository, name) not in ("", choice.urls.get(name)):
            hint = f"if its state may go there, run `jouet sync enable --remote {name}` again"
            raise Precondition(f"remote {name} points somewhere new", hint=hint)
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
        withhold=secret_in,
        resolvers=RESOLVERS,
        listing=listing,
        dry_run=dry_run,
    )
    if "wind" in report.collections and not dry_run:
        from jouet.wind.notebook import Notebook

        Notebook(checkout.caller).refresh()
    if "notes" in report.collections and not dry_run:
        from jouet.notes import index

        index.refresh(checkout.caller)
    return Exchange(report, tuple(outgoing.withheld.values()))
