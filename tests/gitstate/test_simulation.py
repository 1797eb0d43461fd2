"""Five replicas do things at random, and an oracle that knows nothing of merging judges them.

Every write has a value of its own. A value is superseded once a replica that could see it
overwrites or deletes it. All the others must be everywhere in the end, and no superseded one.
"""

import os
import random
import subprocess
from contextlib import contextmanager, suppress
from unittest import mock

import pytest

from tests.gitstate.replicas import empty, replicas, sync_all
from tests.gitstate.stories import REF, as_git_reads

SEEDS = os.environ.get("SIMULATION_SEEDS", "3").split()
STEPS = 1000 if os.environ.get("LONG_RUNS") else 300
WEIGHTS = {"edit": 56, "delete": 20, "sync": 9, "kill": 10, "compact": 3, "publish": 2}
WEIGHTS |= {"back up": 1, "rewind": 1, "empty": 0.5}
GITS_IN_A_SYNC = 20


class Killed(BaseException):
    pass


@contextmanager
def killed_after(gits):
    """Only git changes what is stored, so dying between two of them covers every step."""
    start = subprocess.Popen

    def counted(*args, **options):
        nonlocal gits
        if (gits := gits - 1) < 0:
            raise Killed
        return start(*args, **options)

    with mock.patch("subprocess.Popen", counted), suppress(Killed):
        yield


@pytest.mark.parametrize("seed", SEEDS)
def test_no_edit_is_lost_and_nothing_deleted_comes_back(seed, tmp_path, hub):
    chance = random.Random(seed)
    everyone = replicas(tmp_path, hub, 5)
    backups = []
    written, superseded = set(), set()
    superseded_by = {replica: set() for replica in everyone}

    def write(replica, value):
        def change(records):
            held = sorted(records)
            fresh = not held or (value and chance.random() < 0.4)
            id = f"r{chance.randrange(40)}" if fresh else chance.choice(held)
            if id in records:
                superseded_by[replica].add(records[id])
            return {id: value}

        replica.notes.update(change, "Write")
        superseded.update(superseded_by[replica])
        written.update([value] if value else [])

    for step in range(STEPS):
        replica = chance.choice(everyone)
        match chance.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]:
            case "edit":
                write(replica, f"value {step}")
            case "delete":
                write(replica, None)
            case "sync":
                assert replica.sync(snapshots=None).refused == []
                assert superseded_by[replica].isdisjoint(replica.records.values())
            case "kill":
                with killed_after(chance.randrange(1, GITS_IN_A_SYNC)):
                    replica.publish() if chance.random() < 0.2 else replica.sync(snapshots=None)
            case "compact":
                replica.notes.compact()
            case "publish":
                replica.publish()
            case "back up":
                backups += hub.git("for-each-ref", "--format=%(objectname)", REF).split()
            case "rewind" if backups:
                hub.git("update-ref", REF, chance.choice(backups))
            case "empty":
                empty(hub)
    sync_all(*everyone, *everyone)

    agreed = as_git_reads(hub)
    assert sorted(agreed.values()) == sorted(written - superseded)
    for replica in everyone:
        assert replica.records == agreed
        replica.repo.fsck()
