import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from gitstate import Locked, Repository, refs
from tests.gitstate.stories import REF, as_git_reads, collection, put
from tests.support.readonly import read_only
from tests.support.repos import Repo
from tests.support.sandbox import run

STALE_SECONDS = 2  # As the manual states.


@pytest.fixture
def lock(repo, notes):
    put(notes, a="one")
    path = repo.git_dir / f"{REF}.lock"
    path.touch()
    return path


@pytest.mark.parametrize("date", [-3600, 3600], ids=["long ago", "from a clock set back"])
def test_a_dead_writers_lock_is_removed(notes, lock, date):
    os.utime(lock, (time.time() + date,) * 2)

    assert put(notes, b="two") == {"a": "one", "b": "two"}
    assert not lock.exists()


def test_a_young_lock_is_left_until_it_is_old(notes, lock):
    taken = lock.stat().st_mtime

    assert put(notes, b="two") == {"a": "one", "b": "two"}
    assert time.time() - taken >= STALE_SECONDS


def test_a_lock_that_keeps_being_taken_afresh_is_never_removed(notes, lock):
    with ThreadPoolExecutor() as pool:
        write = pool.submit(put, notes, b="two")
        for _ in range(30):
            time.sleep(STALE_SECONDS / 20)
            os.utime(lock)
        lock.unlink()

        assert write.result() == {"a": "one", "b": "two"}


def test_other_locks_are_neither_removed_nor_in_the_way(repo, notes):
    locks = [repo.git_dir / f"{name}.lock" for name in ("index", "packed-refs", "refs/heads/main")]
    for path in locks:
        path.touch()
        os.utime(path, (0, 0))

    assert put(notes, a="one") == {"a": "one"}
    assert all(path.exists() for path in locks)


def test_a_lock_on_the_whole_repository_is_reported_and_left(tmp_path, reftable_git):
    repo = Repo.init(tmp_path / "reftable", "--ref-format=reftable")
    notes = collection(repo)
    put(notes, a="one")
    lock = repo.git_dir / "reftable/tables.list.lock"
    lock.touch()
    os.utime(lock, (0, 0))

    with pytest.raises(Locked, match=f"{lock} locks the whole repository"):
        put(notes, b="two")

    assert notes.read() == {"a": "one"}
    lock.unlink()
    assert put(notes, b="two") == {"a": "one", "b": "two"}


def test_threads_take_turns(repo):
    counts = collection(repo, type=int)

    def increment(_):
        counts.update(lambda records: {"n": records.get("n", 0) + 1}, "count")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment, range(20)))

    assert as_git_reads(repo) == {"n": 20}


def test_a_read_only_git_dir_is_read_but_not_written(repo, notes):
    put(notes, a="one")
    program = """
import gitstate
notes = gitstate.Collection(gitstate.Repository.find(), "refs/app/notes", str)
print(dict(notes.read()), len(list(notes.history())))
try:
    notes.update(lambda _: {"b": "two"}, "add")
except gitstate.ReadOnly as error:
    print(error)
"""

    done = run(*read_only(repo.git_dir), sys.executable, "-c", program, cwd=repo)

    assert done.out.splitlines() == ["{'a': 'one'} 1", f"{repo.git_dir} is read-only here"]


def test_a_writer_waits_for_as_long_as_the_line_moves(repo, monkeypatch):
    """Each look at the lock takes 20 s here, and finds that another writer has it."""
    repository, clock, others = Repository.find(repo), [0], ExitStack()
    lock = others.enter_context(refs.locked(repository, refs.WRITERS_LOCK))

    def sleep(_):
        clock[0] += 20
        os.utime(lock, (clock[0], clock[0])) if clock[0] < 100 else others.close()

    monkeypatch.setattr(refs, "time", SimpleNamespace(monotonic=lambda: clock[0], sleep=sleep))
    with refs.writing(repository):
        assert clock == [100]
