"""Writers are forked from this process, which has the library loaded, so each starts at once."""

import itertools
import multiprocessing
import os
import random
import signal
import time

import pytest

from tests.gitstate.stories import REF, collection, stored_paths
from tests.support.sandbox import run

FORK = multiprocessing.get_context("fork")
WRITERS = 8
WRITES, KILLS = (50, 200) if os.environ.get("LONG_RUNS") else (20, 70)
# Each stale lock costs two seconds, so the rest are backdated. Raise this to wait them all out.
LOCKS_WAITED_OUT = int(os.environ.get("LOCKS_WAITED_OUT", "2"))


def write(counts, id):
    """Add a record and count it, so that a lost, doubled or partial write shows in the total."""
    return counts.update(lambda records: {id: 1, "total": records.get("total", 0) + 1}, id)


@pytest.mark.parametrize("any_repo", ["files", "reftable"], indirect=True)
def test_eight_writers_lose_nothing_while_gc_runs(any_repo):
    counts = collection(any_repo, type=int)
    ids = [[f"w{writer}-{n}" for n in range(WRITES)] for writer in range(WRITERS)]

    def write_all(mine):
        for id in mine:
            write(counts, id)
            assert counts.read()[id] == 1

    writers = [FORK.Process(target=write_all, args=[mine]) for mine in ids]
    for writer in writers:
        writer.start()
    gc_runs = 0
    while any(writer.is_alive() for writer in writers):
        # gc may lose a race for a lock and give up, which harms nothing.
        gc_runs += run("git", "gc", "--quiet", cwd=any_repo, code=None).code == 0

    assert [writer.exitcode for writer in writers] == [0] * WRITERS
    assert gc_runs > 1
    assert stored_paths(any_repo).keys() == {"total", *itertools.chain(*ids)}
    assert (
        counts.read()["total"] == int(any_repo.git("rev-list", "--count", REF)) == WRITERS * WRITES
    )
    any_repo.fsck()


def killed_while_writing(counts, name, delay):
    """Start a writer, kill its process group after `delay`, and return what it acknowledged."""
    acknowledgements, acknowledge = os.pipe()

    def write_forever():
        os.setpgid(0, 0)
        os.write(acknowledge, b"ready\n")
        for n in itertools.count():
            write(counts, f"{name}-{n}")
            os.write(acknowledge, f"{name}-{n}\n".encode())

    writer = FORK.Process(target=write_forever)
    writer.start()
    os.close(acknowledge)
    with open(acknowledgements) as lines:
        lines.readline()
        time.sleep(delay)
        os.killpg(writer.pid, signal.SIGKILL)
        writer.join()
        assert writer.exitcode == -signal.SIGKILL
        return lines.read().split()


def test_a_writer_killed_at_any_moment_loses_nothing_and_blocks_nobody(repo):
    counts = collection(repo, type=int)
    lock = repo.git_dir / f"{REF}.lock"
    moments = random.Random(9)
    acknowledged, stale_locks, one_write = [], 0, 0.0

    for kill in range(KILLS):
        # The moments spread over a few writes, however fast this machine makes one.
        acknowledged += killed_while_writing(counts, f"k{kill}", moments.uniform(0, 3 * one_write))
        if lock.exists():
            stale_locks += 1
            if stale_locks > LOCKS_WAITED_OUT:
                os.utime(lock, (0, 0))
        blocked, started = lock.exists(), time.monotonic()
        write(counts, f"after{kill}")
        if not blocked:
            one_write = time.monotonic() - started

    print(f"{len(acknowledged)} acknowledged writes, {stale_locks} stale locks")
    stored = stored_paths(repo).keys() - {"total"}
    assert acknowledged
    assert stored >= {*acknowledged, *(f"after{kill}" for kill in range(KILLS))}
    assert counts.read()["total"] == len(stored)
    repo.fsck()
