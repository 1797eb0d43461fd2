"""What may leave: records, and the snapshots that a handoff names, unless they are private."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cached_property
from zlib import crc32

import msgspec

import gitstate
from jouet import files
from jouet.checkout import NAMESPACE, Checkout
from jouet.records import Moment, Record
from jouet.redact import holds_secret, redact, redact_json, require_rules
from jouet.text import some, unicode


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

    @cached_property
    def _findings(self) -> Findings:
        commit = self.checkout.repository.resolve(f"{NAMESPACE}/handoffs") or ""
        known = Findings()
        with suppress(OSError, ValueError):
            known = msgspec.json.decode(self._cache.read_bytes(), type=Findings)
        if known.handoffs != commit:
            named = self._named()
            secrets = {id: paths for id, paths in known.secrets.items() if id in named}
            known = Findings(commit, named, secrets)
            self._remember(known)
        return known

    def _named(self) -> dict[str, Moment]:
        from jouet.handoff import store

        try:
            handoffs, _ = store.newest_first(self.checkout)
        except (gitstate.Damaged, gitstate.NewerFormat):  # The sync of the handoffs reports it.
            return {}
        return {one.changes.snapshot: one.changes.expires for one in handoffs if one.changes}

    def _remember(self, known: Findings) -> None:
        with suppress(OSError):
            files.replace(self._cache, msgspec.json.encode(known))


def _holds_secret(data: bytes, path: str) -> bool:
    """Without its zero bytes, a secret in UTF-16 reads as any other."""
    return holds_secret(data.replace(b"\0", b"").decode(errors="replace"), unicode(path))
