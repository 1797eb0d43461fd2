"""Sync one collection: merge what the remote has, and prepare the commit to push."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from gitstate import refs
from gitstate.collection import BOOKKEEPING, advance
from gitstate.layout import Table
from gitstate.merge import Merger, Resolver
from gitstate.objects import Objects
from gitstate.records import Codec
from gitstate.remote import Remote
from gitstate.repository import AS_STORED
from gitstate.transport.clocks import Stamp, join
from gitstate.transport.ref_names import Bookmark, Route
from gitstate.transport.remote_history import with_outline
from gitstate.transport.report import Tally
from gitstate.transport.shared_versions import SharedVersions, Version
from gitstate.transport.validate import check_history, sift, strays

UNSETTLED = "unsettled"


@dataclass(slots=True)
class Outcome:
    local: str | None = None
    offer: str | None = None
    """The commit to push."""
    tally: Tally = field(default_factory=Tally)


@dataclass(frozen=True, slots=True)
class Track:
    route: Route
    name: str
    via: Remote
    """The remote, as seen from the repository or quarantine that holds its objects."""
    resolve: Resolver[Any] | None = None
    compact: bool = False

    def take(self, tip: str | None, *, offer: bool, dry_run: bool = False) -> Outcome:
        """Merge the remote's `tip` into the local records and, with `offer`, answer it."""
        repository, ref = self.route.remote.repository, f"{self.route.here}/{self.name}"
        outcome = Outcome()

        def step(objects: Objects, local: str | None) -> str | None:
            nonlocal outcome
            far = Objects(self.via.repository) if self.quarantined else objects
            outcome = self._merge(objects, far, local, tip, offer=offer)
            # An offer that is repeated leaves the ref alone, and git may have collected it.
            if outcome.offer and not dry_run:
                far.flush()
            return outcome.local

        if dry_run:
            with Objects(repository) as objects:
                step(objects, refs.read(repository, ref))
        else:
            advance(repository, ref, step)
        return outcome

    def bookmark(self, old: Bookmark, tip: str | None, outcome: Outcome) -> None:
        if self.quarantined:
            return
        repository = self.route.remote.repository
        settled = not (outcome.tally.pushed or outcome.tally.refused) and outcome.local
        with refs.writing(repository) as writer, Objects(repository) as objects:
            mark = objects.add_commit(objects.add_tree({}), _some(tip), settled or UNSETTLED)
            if mark != old.id:
                objects.flush()
                writer.swap(self.route.bookmark(self.name), old.id, mark)

    @property
    def quarantined(self) -> bool:
        return self.via is not self.route.remote

    def _merge(
        self, objects: Objects, far: Objects, local: str | None, tip: str | None, *, offer: bool
    ) -> Outcome:
        key = self.route.key
        ours = Table.at(objects, local, "the copy here")
        theirs = Table.at(far, tip, "the remote's copy")
        shared = SharedVersions.of(ours)
        seen = shared.seen_on(key)
        stamp = self._stamp(theirs, tip, seen[-1] if seen else None)
        merger: Merger[Any] = Merger(
            self.route.remote.repository, objects, Codec(object, None), self.resolve
        )

        base = shared.base(stamp.clock, merger, far, tip)
        incoming = sift(theirs, base)
        agreed = base.with_changes(incoming.changes | _erased(base, incoming.refused)).with_root({})
        if self.quarantined:
            arrived = agreed.changes_since(ours)
            _copy(
                {id: blob for id, blob in arrived.items() if id not in incoming.refused},
                far,
                objects,
            )
        merged, kept = merger.merge(base, ours, agreed)
        assert agreed.tree
        now = Version(key, tip, stamp.clock, stamp.compactions, agreed.tree) if tip else None
        shared.see(key, now)

        outgoing = sift(merged, agreed, self.route.withhold)
        # What we can't read on the remote is not ours to replace.
        changes = {id: blob for id, blob in outgoing.changes.items() if id not in incoming.refused}
        refused = {*incoming.refused.values(), *strays(theirs)}
        refused |= {f"not pushed: {reason}" for reason in outgoing.refused.values()}
        outcome = Outcome(tally=Tally(set(merged.changes_since(ours)), set(changes), kept, refused))
        rewound = any(version != now for version in shared.seen_on(key))
        if offer and (changes or rewound or self.compact):
            _copy(changes, objects, far)
            after = agreed.with_changes(changes)
            table = theirs.with_changes(changes)
            if rewound or self.compact:
                table = with_outline(table, (one.commit for one in shared.seen_on(key)))
            outcome.offer = self._offer(shared, tip, table, after)

        result = shared.put_on(merged)
        assert result.tree
        erased = any(one.compactions < stamp.compactions for one in seen[-1:])
        if erased or (self.compact and not offer):
            outcome.local = objects.add_commit(result.tree, (), "Compact")
        elif result.tree == ours.tree:
            outcome.local = local
        else:
            outcome.local = objects.add_commit(result.tree, _some(local), BOOKKEEPING)
        return outcome

    def _stamp(self, theirs: Table, tip: str | None, last: Version | None) -> Stamp:
        """Check the commits that are new to us, and say which pushes the tip includes."""
        stamp = Stamp.of(theirs)
        reached = set(_some(tip))
        if tip and not (last and last.commit == tip):
            span = (tip, f"^{last.commit}") if last else (tip,)
            question = (AS_STORED, "rev-list", "--parents", "--ignore-missing", *span)
            listed = self.via.repository.git(*question)
            rows = [line.split() for line in listed.decode().splitlines()]
            check_history(theirs.objects, (row[0] for row in rows))
            reached.update(*rows)
        if last and last.commit in reached:
            return Stamp(join(stamp.clock, last.clock), stamp.compactions)
        return stamp

    def _offer(self, shared: SharedVersions, tip: str | None, table: Table, records: Table) -> str:
        """Make the commit to push, and record it as shared. A repeat is the same commit."""
        key = self.route.key
        compactions = max((one.compactions for one in shared.seen_on(key)), default=0)
        compactions += self.compact
        repeats = [
            one.clock
            for one in shared.versions
            if one.offered_by
            and (one.remote, one.onto, one.tree) == (key, tip, records.tree)
            and (one.compactions, one.clock) == (compactions, shared.clock)
        ]
        clock = repeats[0] if repeats else shared.tick(self.route.remote.repository)
        stamped = Stamp(clock, compactions).put_on(table)
        assert stamped.tree and records.tree
        parents, message = ([], "Compact") if self.compact else (_some(tip), "Sync")
        commit = table.objects.add_commit(stamped.tree, parents, message)
        if not repeats:
            version = Version(key, commit, clock, compactions, records.tree, shared.replica, tip)
            shared.versions.append(version)
        return commit


def _some(commit: str | None) -> list[str]:
    return [commit] if commit else []


def _erased(base: Table, ids: Iterable[str]) -> dict[str, None]:
    """Those records of which the base has only an outline, so that they can't be kept."""
    blobs = {id: blob for id in ids if (blob := base.blob(id))}
    sizes = base.objects.sizes(blobs.values())
    return {id: None for id, blob in blobs.items() if not sizes[blob]}


def _copy(changes: dict[str, str | None], source: Objects, target: Objects) -> None:
    if source is not target:
        for blob in filter(None, changes.values()):
            target.add_blob(source.blob(blob))
