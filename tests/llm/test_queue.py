import itertools
import os

import pytest

from jouet.base.errors import NotFound, Precondition
from jouet.llm.queue import (
    LEASE_SECONDS,
    MAX_ITEMS,
    UNTOUCHED_SECONDS,
    Entry,
    Item,
    Lease,
    folder,
    write,
)
from tests.llm.racing import FORKS, race


def test_eight_claimers_get_one_lease(queue):
    item = queue.add("review", "one", {})

    results = race(lambda: queue.claim(item.id))

    (lease,) = [result for result in results if isinstance(result, Lease)]
    assert sum("already claimed" in str(result) for result in results) == 7
    assert queue.lease(lease.token) == lease


def test_parallel_writers_lose_nothing(queue):
    added = race(lambda: [queue.add("review", f"{os.getpid()}-{n}", {}).id for n in range(3)])

    assert sorted(item.id for item in queue.waiting()) == sorted(itertools.chain(*added))


def test_a_writer_killed_at_any_point_leaves_a_queue_that_works(queue):
    def churn(started):
        for number in itertools.count():
            queue.add("review", "busy", {"number": number})
            started.set()

    kept = queue.add("review", "kept", {})
    for _ in range(10):
        started = FORKS.Event()
        writer = FORKS.Process(target=churn, args=(started,))
        writer.start()
        started.wait(30)
        writer.kill()
        writer.join()
        queue.release(queue.claim(kept.id).token)
        assert len(queue.waiting()) == 2


@pytest.mark.parametrize("jump", [LEASE_SECONDS, -600, -365 * 86_400])
def test_an_abandoned_item_comes_back_and_its_old_lease_is_void(queue, clock, jump):
    item = queue.add("review", "one", {})
    abandoned = queue.claim(item.id)
    assert queue.waiting() == []

    clock.now += jump

    assert queue.waiting() == [item]
    fresh = queue.claim(item.id)
    with pytest.raises(Precondition, match="expired"):
        queue.finish(abandoned.token)
    queue.finish(fresh.token)
    with pytest.raises(NotFound):
        queue.claim(item.id)


@pytest.mark.parametrize("jump", [LEASE_SECONDS - 1, -5])
def test_a_lease_lasts_its_hour_and_outlives_a_small_correction_of_the_clock(queue, clock, jump):
    lease = queue.claim(queue.add("review", "one", {}).id)
    clock.now += jump
    assert queue.lease(lease.token) == lease


def test_a_subject_that_changed_under_a_lease_waits_again(queue):
    lease = queue.claim(queue.add("review", "one", {"bytes": 1}).id)
    grown = queue.add("review", "one", {"bytes": 2})
    assert queue.lease(lease.token).item.subject == {"bytes": 1}

    queue.finish(lease.token)

    assert queue.waiting() == [grown]


def test_a_full_queue_refuses_more_until_old_items_lapse(queue, caller, clock):
    full = [Entry(Item(str(n), "review"), clock.now) for n in range(MAX_ITEMS)]
    write(folder(caller()) / "queue.json", full)
    with pytest.raises(Precondition, match="500 items"):
        queue.add("review", "more", {})

    clock.now += UNTOUCHED_SECONDS

    assert [queue.add("review", "more", {})] == queue.waiting()


def test_a_large_subject_is_refused(queue):
    with pytest.raises(Precondition, match="over 4096 bytes"):
        queue.add("review", "one", {"text": "x" * 5000})


def test_a_damaged_queue_is_named_and_not_overwritten(queue, caller):
    queue.add("review", "one", {})
    path = folder(caller()) / "queue.json"
    path.write_text("[{")

    with pytest.raises(Precondition, match=r"queue\.json is damaged"):
        queue.add("review", "two", {})
    assert path.read_text() == "[{"
