"""What GitHub said of each reference. An answer that is settled is never asked for again."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

import msgspec

from jouet import files
from jouet.caller import Caller
from jouet.errors import Failed
from jouet.github import hosts, references
from jouet.github.references import Reference, Release, State

FRESH_SECONDS = 20 * 3600


class Known(msgspec.Struct, omit_defaults=True):
    state: State | None = None
    asked: float | None = None
    release: Release | None = None
    """The first release that was seen to have its merge."""
    compared: float | None = None


class Answers:
    def __init__(self, caller: Caller) -> None:
        self.asked: set[Reference] = set()
        self.problems: list[str] = []
        self._caller = caller
        self._path = caller.places.state / "wind-memories.json"
        self._known: dict[str, Known] = {}
        with suppress(OSError, ValueError, msgspec.DecodeError):  # They can all be asked again.
            self._known = msgspec.json.decode(self._path.read_bytes(), type=dict[str, Known])

    def __getitem__(self, reference: Reference) -> Known:
        return self._known.setdefault(f"{reference.host}/{reference}", Known())

    def update(self, wanted: Collection[Reference], to_release: Collection[Reference]) -> None:
        """Ask what is due. What was answered before a failure is kept."""
        for host in sorted({reference.host for reference in wanted}):
            try:
                self._ask(host, sorted(r for r in wanted if r.host == host), to_release)
            except Failed as error:
                self.problems.append(f"claims about {host} were skipped: {error.message}")
        if self.asked:
            try:
                files.replace(self._path, msgspec.json.encode(self._known))
            except OSError as error:
                self.problems.append(f"can't keep the answers in {self._path}: {error.strerror}")

    def _ask(self, name: str, wanted: list[Reference], to_release: Collection[Reference]) -> None:
        caller, now = self._caller, self._caller.clock()
        if not (host := hosts.known(caller).get(name)):
            raise Failed("it is not the host that JOUET_GITHUB_API_URL names")
        due = [reference for reference in wanted if self._state_is_due(self[reference])]
        for reference, state in references.states(caller, host, due):
            self[reference].state, self[reference].asked = state, now
            self.asked.add(reference)
        merges = {r: oid for r in wanted if r in to_release and (oid := self._unreleased(self[r]))}
        for reference, release in references.releases(caller, host, merges):
            self[reference].release, self[reference].compared = release, now
            self.asked.add(reference)

    def _state_is_due(self, known: Known) -> bool:
        return not (known.state and known.state.closed) and self._is_old(known.asked)

    def _unreleased(self, known: Known) -> str | None:
        """The merge commit, if it is time to look for it in a release."""
        merge = known.state and known.state.merge_commit
        return merge.oid if merge and not known.release and self._is_old(known.compared) else None

    def _is_old(self, moment: float | None) -> bool:
        return moment is None or not 0 <= self._caller.clock() - moment < FRESH_SECONDS
