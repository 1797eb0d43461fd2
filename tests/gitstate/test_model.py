"""Replicas write and merge at random, beside a model that uses only dicts and sets."""

import hashlib
import itertools

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from tests.gitstate.stories import as_git_reads, collection

REPLICAS = st.integers(0, 2)
CHANGES = st.dictionaries(st.sampled_from("abc"), st.none() | st.integers(0, 3), min_size=1)


def without_deleted(records):
    return {id: value for id, value in records.items() if value is not None}


def blob_id(value):
    text = f"{value}\n"
    return hashlib.sha1(f"blob {len(text)}\0{text}".encode()).hexdigest()


def current(side, base, other):
    """Without the kept copies of versions that the other side has done away with."""
    side = dict(side)
    for id, value in base.items():
        copy = f"{id}~{blob_id(value)[:8]}"
        if side.get(copy) == value and value not in (other.get(id), other.get(copy)):
            side[copy] = base.get(copy)
    return without_deleted(side)


def largest(conflict):
    return {conflict.id: max(conflict.ours or 0, conflict.theirs or 0)}


class Model:
    """A graph of versions. A node is its parents, its message and its records, as in git."""

    def __init__(self, resolves, order):
        self.resolves = resolves
        self.order = order  # With three bases or more, the order of merging them can matter.
        self.names = {}
        self.records = {None: {}}
        self.ancestors = {None: set()}

    def add(self, parents, message, records):
        key = (frozenset(parents), message, frozenset(records.items()))
        node = self.names.setdefault(key, len(self.names) + 1)
        self.records[node] = records
        self.ancestors[node] = {node}.union(*(self.ancestors[parent] for parent in parents))
        return node

    def update(self, node, changes):
        records = without_deleted(self.records[node] | changes)
        return node if records == self.records[node] else self.add([node], "write", records)

    def merge(self, ours, theirs):
        if ours is None or ours in self.ancestors[theirs]:
            return theirs, set()
        if theirs in self.ancestors[ours]:
            return ours, set()
        base = self.seen_by_both(self.ancestors[ours] & self.ancestors[theirs])
        records, conflicts = self.combine(base, self.records[ours], self.records[theirs])
        return self.add([ours, theirs], "merge", records), conflicts

    def seen_by_both(self, shared):
        latest = [a for a in shared if not any(a in self.ancestors[b] for b in shared - {a})]
        records, seen = {}, set()
        for node in sorted(latest, key=self.order):
            base = self.seen_by_both(seen & self.ancestors[node])
            records, _ = self.combine(base, records, self.records[node])
            seen |= self.ancestors[node]
        return records

    def combine(self, base, ours, theirs):
        ours, theirs = current(ours, base, theirs), current(theirs, base, ours)
        records, conflicts = {}, {}
        for id in {*ours, *theirs}:
            new = {ours.get(id), theirs.get(id)} - {base.get(id)}
            if len(new) < 2:
                records[id] = new.pop() if new else base.get(id)
            elif self.resolves:
                records[id] = max(new - {None})
            else:
                records[id], conflicts[id] = sorted(new, key=lambda v: (v is not None, blob_id(v)))
        for id, value in conflicts.items():
            copy = f"{id}~{blob_id(value)[:8]}"
            while records.get(copy) not in (None, value):
                copy += f"~{blob_id(value)[:8]}"
            records[copy] = value
        return without_deleted(records), set(conflicts)


@pytest.mark.parametrize("resolve", [None, largest], ids=["keeping both", "with a resolver"])
def test_transactions_and_merges_agree_with_the_model(repo, resolve):
    runs = itertools.count()

    class Replicas(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            run = next(runs)
            self.real = [collection(repo, f"{run}/{n}", int, resolve=resolve) for n in range(3)]
            self.tips = [None] * 3
            self.commits = {None: None}
            self.model = Model(resolves=bool(resolve), order=self.commits.get)
            for n in range(3):
                self.write(n, {"a": n})

        def arrive(self, n, node):
            records = self.real[n].read()
            assert records == self.model.records[node]
            assert self.commits.setdefault(node, records.commit) == records.commit
            self.tips[n] = node

        @rule(n=REPLICAS, changes=CHANGES)
        def write(self, n, changes):
            self.real[n].update(lambda _: changes, "write")
            self.arrive(n, self.model.update(self.tips[n], changes))

        @rule(n=REPLICAS)
        def delete_the_kept_copies(self, n):
            self.write(n, {id: None for id in self.model.records[self.tips[n]] if "~" in id})

        @rule(n=REPLICAS, changes=CHANGES)
        def fail_halfway(self, n, changes):
            with pytest.raises(ValueError, match="not a record id"):
                self.real[n].update(lambda _: changes | {"no/id": 0}, "write")
            self.arrive(n, self.tips[n])

        def merge(self, n, other):
            node, conflicts = self.model.merge(self.tips[n], other)
            assert {kept.id for kept in self.real[n].merge(self.commits[other])} == conflicts
            self.arrive(n, node)

        @rule(n=REPLICAS, data=st.data())
        def merge_any_version_however_stale(self, n, data):
            self.merge(n, data.draw(st.sampled_from([node for node in self.commits if node])))

        @rule(order=st.permutations(range(3)), changes=st.tuples(CHANGES, CHANGES))
        def write_while_an_exchange_is_under_way(self, order, changes):
            sent = [self.tips[n] for n in order[:2]]
            for n, change, received in zip(order[:2], changes, reversed(sent), strict=True):
                self.write(n, change)
                self.merge(n, received)

        def teardown(self):
            for n in (1, 2):
                self.merge(0, self.tips[n])
            for n in (1, 2):
                self.merge(n, self.tips[0])
            assert as_git_reads(repo, self.real[2].ref) == self.real[0].read()

    run_state_machine_as_test(Replicas, settings=settings(max_examples=10, stateful_step_count=15))
    repo.fsck()
