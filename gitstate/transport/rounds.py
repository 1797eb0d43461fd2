"""Run the rounds of one sync: fetch, check, merge and push."""

from __future__ import annotations

import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gitstate import refs
from gitstate.errors import Damaged, NewerFormat, Unreachable
from gitstate.merge import Resolver
from gitstate.private_store import PrivateStore
from gitstate.remote import Remote
from gitstate.transport.one_collection import Outcome, Track
from gitstate.transport.ref_names import DELETED, SNAPSHOTS, Bookmark, Route, Survey
from gitstate.transport.report import Moved, SyncReport, Tally
from gitstate.transport.snapshots import SnapshotExchange

# A temporary place for fetched objects that must stay out of the repository.
#
# Those are snapshots on their way to a private store, and objects that `git fsck` rejects, such as
# a tree that holds `.git`. The sound records among the latter can still be read and built on.


@contextmanager
def quarantined(remote: Remote) -> Iterator[Remote]:
    """The same remote, fetching into a temporary store that borrows from the repository's."""
    with tempfile.TemporaryDirectory(prefix="gitstate-") as folder:
        yield remote.seen_from(remote.repository.writing_objects_to(Path(folder)))


SYNC_LOCK = "gitstate-sync.flock"
ROUNDS = 40
STUCK_ROUNDS = 5  # Lost in a row while nothing moved there, so not to a rival.
LONGEST_PAUSE_SECONDS = 5.0


class Overtaken(Exception):
    """The remote is no longer as it was listed."""


@dataclass(slots=True)
class Rounds:
    route: Route
    resolvers: Mapping[str, Resolver[Any]]
    dry_run: bool = False
    compact: bool = False
    tallies: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    fetched: dict[str, str] = field(default_factory=dict)

    def run(self, listing: Mapping[str, str]) -> SyncReport:
        remote, stuck = self.route.remote, 0
        with nullcontext() if self.dry_run else refs.locked(remote.repository, SYNC_LOCK):
            for lost in range(1, ROUNDS + 1):
                started = time.monotonic()
                try:
                    with ExitStack() as cleanup:
                        self._round(Survey.take(self.route, listing), cleanup)
                except Overtaken:
                    # A round's own length is the measure of how far apart rivals must spread.
                    spread = (time.monotonic() - started) * 2**lost
                    time.sleep(random.uniform(0, min(spread, LONGEST_PAUSE_SECONDS)))
                    before, listing = listing, remote.refs()
                    stuck = stuck + 1 if listing == before else 0
                    if stuck == STUCK_ROUNDS:
                        raise Unreachable(
                            f"{remote.name} can't update its refs; "
                            f"look for a stale .lock file under {self.route.there} there"
                        ) from None
                else:
                    moved = {name: tally.moved() for name, tally in sorted(self.tallies.items())}
                    return SyncReport({name: one for name, one in moved.items() if one != Moved()})
        raise Unreachable(f"{remote.name} kept changing through {ROUNDS} tries to push")

    def _round(self, survey: Survey, cleanup: ExitStack) -> None:
        names = self._unsettled(survey)
        snapshots = None
        if not survey.snapshots_are_settled():
            snapshots = SnapshotExchange(survey, self.tallies[SNAPSHOTS], dry_run=self.dry_run)
            snapshots.note_deletions()
            if DELETED in survey.theirs or snapshots.any_deleted():
                names.append(DELETED)

        taken: dict[str, tuple[Track, Outcome]] = {}
        for track in self._fetch_tracks(survey, names, cleanup):
            with self._refusing(track.name):
                tip = survey.theirs.get(track.name)
                taken[track.name] = track, track.take(tip, offer=True, dry_run=self.dry_run)
                if track.name == DELETED and snapshots and snapshots.note_returns():
                    taken[track.name] = track, track.take(tip, offer=True)
                self._count(*taken[track.name])

        updates: dict[Remote, dict[str, str | None]] = defaultdict(dict)
        if snapshots:
            snapshots.apply_deletions(taken[DELETED][1].tally.pulled if DELETED in taken else ())
            self._receive(snapshots, survey, cleanup)
            updates[self.route.remote] |= snapshots.departures()
        if self.dry_run:
            return

        for name, (track, outcome) in taken.items():
            if outcome.offer:
                updates[track.via][f"{self.route.there}/{name}"] = outcome.offer
        tips = {f"{self.route.there}/{name}": survey.theirs.get(name, "") for name in taken}
        for via, wanted in updates.items():
            leases = {ref: tips[ref] for ref in wanted if ref in tips} if self.compact else {}
            if via is self.route.remote and via.repository.private:
                via = via.seen_from(PrivateStore(via.repository).with_our_objects(via.repository))
            if not via.push(wanted, leases=leases):
                raise Overtaken
        for name, (track, outcome) in taken.items():
            tip = outcome.offer or survey.theirs.get(name)
            landed = track.take(tip, offer=False) if outcome.offer else outcome
            track.bookmark(survey.bookmarks.get(name, Bookmark()), tip, landed)

    def _receive(self, snapshots: SnapshotExchange, survey: Survey, cleanup: ExitStack) -> None:
        arrivals, via = snapshots.arrivals(), self.route.remote
        if arrivals and via.repository.private:
            via = cleanup.enter_context(quarantined(via))
        for id, fault in self._fetch(via, survey, arrivals).items():
            self.tallies[SNAPSHOTS].refused.add(f"snapshot {id}: {fault}")
            del arrivals[id]
        snapshots.receive(arrivals, via.repository)

    def _unsettled(self, survey: Survey) -> list[str]:
        names = []
        for name in survey.collections():
            if not refs.PLAIN_NAME.fullmatch(name):
                self.tallies[ascii(name)].refused.add("that is no name for a collection")
            elif self.compact or not survey.is_settled(name):
                names.append(name)
        return names

    def _fetch_tracks(self, survey: Survey, names: list[str], cleanup: ExitStack) -> list[Track]:
        remote = self.route.remote
        kept = {mark.theirs for mark in survey.bookmarks.values()}
        tips = {name: tip for name in names if (tip := survey.theirs.get(name)) and tip not in kept}
        via = dict.fromkeys(names, remote)
        for name in self._fetch(remote, survey, tips):
            via[name] = cleanup.enter_context(quarantined(remote))
            if not via[name].fetch([tips.pop(name)], self._have(survey), fsck=False):
                raise Overtaken
        self.fetched |= tips
        return [Track(self.route, n, via[n], self.resolvers.get(n), self.compact) for n in names]

    def _fetch(self, via: Remote, survey: Survey, commits: Mapping[str, str]) -> dict[str, str]:
        """Fetch all that git finds sound, and say by name what is wrong with the rest."""
        try:
            if not via.fetch(commits.values(), self._have(survey)):
                raise Overtaken
        except Damaged as error:
            if len(commits) == 1:
                return dict.fromkeys(commits, str(error))
            faults: dict[str, str] = {}
            for name, commit in commits.items():
                faults |= self._fetch(via, survey, {name: commit})
            return faults
        return {}

    def _have(self, survey: Survey) -> set[str]:
        kept = {mark.theirs for mark in survey.bookmarks.values() if mark.theirs}
        return kept | set(self.fetched.values())

    def _count(self, track: Track, outcome: Outcome) -> None:
        tally = self._tally(track.name)
        tally.refused |= outcome.tally.refused
        if track.name != DELETED:
            tally.pulled |= outcome.tally.pulled
            tally.pushed |= outcome.tally.pushed
            tally.kept_both += outcome.tally.kept_both

    @contextmanager
    def _refusing(self, name: str) -> Iterator[None]:
        try:
            yield
        except (Damaged, NewerFormat) as error:
            self._tally(name).refused.add(str(error))
            self.fetched.pop(name, None)

    def _tally(self, name: str) -> Tally:
        return self.tallies[SNAPSHOTS if name == DELETED else name]
