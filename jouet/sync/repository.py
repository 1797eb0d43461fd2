"""Exchange a repository's state with one remote, withholding snapshots that are private."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple
from zlib import crc32

import msgspec

import gitstate
from gitstate.remote import without_credentials
from jouet.base import files
from jouet.base.errors import Precondition
from jouet.base.records import Moment, Record
from jouet.base.redact import holds_secret, redact, redact_json, require_rules
from jouet.base.settings import SYNC_TIMEOUT_MS
from jouet.base.text import some, unicode
from jouet.store.checkout import NAMESPACE, Checkout
from jouet.sync import opt_in, personal_repository


def secret_in(record: object) -> str | None:
    """Say why a record must stay here. It may have been stored before a rule knew its secret."""
    is_clean = redact_json(record) == record
    require_rules()
    mend = "jouet state export FILE && jouet state import --replace FILE"
    return None if is_clean else f"holds a secret; to redact it, run `{mend}`"


class Findings(Record, frozen=True):
    """What took reading objects to learn. A snapshot that stays is asked about at every sync."""

    handoffs: str = ""
    """The commit from which `named` was read."""
    named: dict[str, Moment] = msgspec.field(default_factory=dict)
    """When each snapshot that a handoff names expires."""
    secrets: dict[str, list[str]] = msgspec.field(default_factory=dict)
    """The files that hold one, by snapshot. That a snapshot is clean is never remembered."""
    superseded: frozenset[str] = frozenset()
    """Those that are no longer in the latest handoff of any worktree's branch."""


class Outgoing:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.withheld: dict[str, str] = {}
        """Why each snapshot that a handoff asked for was kept back."""
        key = crc32(os.fsencode(checkout.repository.common_dir))
        self._cache = checkout.caller.places.cache / f"sync/{key:08x}.json"

    def allows(self, id: str) -> bool:
        known = self._findings
        if id not in known.named or known.named[id] <= self.checkout.now():
            return False
        if id not in known.secrets:
            try:
                if filtered := self.checkout.snapshots().filtered(id):
                    self.withheld[id] = (
                        f"snapshot {id} holds {some([redact(unicode(p)) for p in filtered])}, "
                        "which git stores only through a filter, such as one that encrypts"
                    )
                    return False
                contents = self.checkout.snapshots().contents(id)
                paths = {p for p, data in contents if _holds_secret(data, p)}
                paths.update(
                    f"{path or 'the message'} of commit {commit[:12]}"
                    for commit, path, data in self.checkout.snapshots().commit_contents(id)
                    if _holds_secret(data, path)
                )
            except KeyError:  # It was dropped meanwhile.
                return False
            except (gitstate.Damaged, gitstate.NewerFormat) as error:
                self.withheld[id] = f"snapshot {id} can't be searched for secrets: {error}"
                return False
            require_rules()  # A config may have proved too slow in the search itself.
            if not paths:
                return True
            known.secrets[id] = sorted(redact(unicode(path)) for path in paths)
            self._remember(known)
        self.withheld[id] = f"snapshot {id} holds a secret in {some(known.secrets[id])}"
        return False

    def complaints(self) -> tuple[str, ...]:
        """Say why each snapshot that still matters was kept back, and what to do."""
        return tuple(
            f"{why}. Mend that and run `jouet handoff --with-changes` again, or give up with "
            f"`jouet handoff --stop-changes` and `jouet snapshots drop {id}`"
            for id, why in self.withheld.items()
            if id not in self._findings.superseded
        )

    @cached_property
    def _findings(self) -> Findings:
        commit = self.checkout.repository.resolve(f"{NAMESPACE}/handoffs") or ""
        known = Findings()
        with suppress(OSError, ValueError):
            known = msgspec.json.decode(self._cache.read_bytes(), type=Findings)
        if known.handoffs != commit:
            named, superseded = self._named()
            secrets = {id: paths for id, paths in known.secrets.items() if id in named}
            known = Findings(commit, named, secrets, superseded)
            self._remember(known)
        return known

    def _named(self) -> tuple[dict[str, Moment], frozenset[str]]:
        from jouet.handoff import store

        try:
            handoffs, _ = store.newest_first(self.checkout)
        except (gitstate.Damaged, gitstate.NewerFormat):  # The sync of the handoffs reports it.
            return {}, frozenset()
        named = {one.changes.snapshot: one.changes.expires for one in handoffs if one.changes}
        latest = {(one.machine, one.worktree, one.home_branch): one for one in reversed(handoffs)}
        current = {one.changes.snapshot for one in latest.values() if one.changes}
        return named, frozenset(named.keys() - current)

    def _remember(self, known: Findings) -> None:
        with suppress(OSError):
            files.replace(self._cache, msgspec.json.encode(known))


def _holds_secret(data: bytes, path: str) -> bool:
    """Without its zero bytes, a secret in UTF-16 reads as any other."""
    return holds_secret(data.replace(b"\0", b"").decode(errors="replace"), unicode(path) or None)


PERSONAL = "the personal repository"


def _settle_wind_note(conflict: gitstate.Conflict[Any]) -> dict[str, Any] | None:
    from jouet.wind import note_storage  # An idle sync can't afford to load it.

    return note_storage.resolve(conflict)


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
    if choice.id and (url := personal_repository.url(checkout.caller)):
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
    return Exchange(report, outgoing.complaints())
