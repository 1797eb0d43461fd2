"""A caller in a repository, and the state that jouet keeps in that repository's refs."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import gitstate
from jouet.caller import Caller
from jouet.redact import redact_json
from jouet.refs import NAMESPACE as NAMESPACE

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Checkout:
    caller: Caller
    repository: gitstate.Repository

    @classmethod
    def of(cls, caller: Caller) -> Checkout:
        return cls(caller, gitstate.Repository.find(caller.cwd, caller.env))

    @property
    def root(self) -> Path:
        return self.repository.root

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.caller.clock(), UTC)

    def collection(self, name: str, record: type[T]) -> gitstate.Collection[T]:
        """The one way to jouet's records, so that none is stored without being redacted."""
        ref = f"{NAMESPACE}/{name}"
        return gitstate.Collection(self.repository, ref, record, clean=redact_json)

    def snapshots(self) -> gitstate.Snapshots:
        return gitstate.Snapshots(self.repository, f"{NAMESPACE}/snapshots")
