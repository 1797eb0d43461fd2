import itertools
import sys

import gitstate
from tests.bench.timing import peak_memory, ratio
from tests.support.repos import Repo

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


def measure(folder):
    large, small = Repo.init(folder / "large"), Repo.init(folder / "small")
    name = "one write among 10,000 records / among 100"
    yield ratio(name, writer(large, 10_000), writer(small, 100), target=2, rounds=51)
    name = "one write among 10,000 records, peak memory"
    yield peak_memory(name, sys.executable, "-c", ONE_WRITE, cwd=large, target=100)
