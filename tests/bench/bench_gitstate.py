import itertools
import statistics
import sys
import timeit

import gitstate
from tests.bench import SCALE
from tests.bench.timing import Figure, peak_memory, ratio
from tests.support.repos import Repo

RECORDS = 10_000 * SCALE
REF = "refs/bench/records"
ONE_WRITE = f"""
import gitstate
records = gitstate.Collection(gitstate.Repository.find(), "{REF}", dict)
records.update(lambda _: {{"one": {{}}}}, "Write")
"""


def writer(repo, size):
    def collection():
        return gitstate.Collection(gitstate.Repository.find(repo), REF, dict)

    records = {f"r{n}": {"n": n, "text": "x" * 200} for n in range(size)}
    collection().update(lambda _: records, "Fill")
    turn = itertools.count()
    return lambda: collection().update(lambda _: {f"r{next(turn)}": {"edited": True}}, "Write")


def syncer(folder, size):
    """Three steps: edit one record, send it, and receive it elsewhere."""
    hub = Repo.init(folder / "hub.git", "--bare")
    sender, receiver = (Repo.init(folder / name) for name in ("sender", "receiver"))
    write = writer(sender, size)

    def sync(repo):
        remote = gitstate.Remote(gitstate.Repository.find(repo), str(hub.path))
        return gitstate.sync(remote, "refs/bench")

    return write, lambda: sync(sender), lambda: sync(receiver)


def sync_ratios(folder, rounds=21):
    sides = [syncer(folder / str(size), size) for size in (RECORDS, 100)]
    times = {"sending": ([], []), "receiving": ([], [])}
    for _ in range(rounds + 1):
        for side, (write, *steps) in enumerate(sides):
            write()
            for step, taken in zip(steps, times.values(), strict=True):
                taken[side].append(timeit.timeit(step, number=1))
    for way, taken in times.items():
        large, small = (statistics.median(one[1:]) * 1000 for one in taken)
        name = f"{way} one record among {RECORDS:,} / among 100"
        yield Figure(name, large / small, 2, detail=f"{large:.1f} ms against {small:.1f} ms")


def measure(folder):
    large, small = Repo.init(folder / "large"), Repo.init(folder / "small")
    name = f"one write among {RECORDS:,} records / among 100"
    yield ratio(name, writer(large, RECORDS), writer(small, 100), target=2, rounds=51)
    name = f"one write among {RECORDS:,} records, peak memory"
    yield peak_memory(name, sys.executable, "-c", ONE_WRITE, cwd=large, target=100)
    yield from sync_ratios(folder)
