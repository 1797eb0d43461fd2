import subprocess
import time

from tests.bench.timing import command, peak_memory, ratio
from tests.support.hooks import NO_WORKER, Session
from tests.support.repos import Repo

FILES = 50_000
HANDOFF = ("jouet", "handoff", "--no-pr")


def measure(folder):
    repo = Repo.init(folder / "large")
    repo.commit({f"pkg{n % 50}/mod{n % 2500}/file{n}.py": f"x = {n}\n" for n in range(FILES)})
    repo.git("gc")
    repo.write({f"pkg{n}/mod{n}/file{n}.py": "edited\n" for n in range(20)})
    repo.write({f"pkg{n}/new.py": "new\n" for n in range(20)})
    time.sleep(1.1)  # git re-reads files that are as young as the index.
    status = command("git", "status", cwd=repo)
    status()

    yield ratio("handoff / git status, 50,000 files", command(*HANDOFF, cwd=repo), status, target=3)
    pickup = command("jouet", "pickup", cwd=repo)
    yield ratio("pickup / git status, 50,000 files", pickup, status, target=3)
    yield peak_memory("handoff, peak memory", *HANDOFF, cwd=repo, target=100)
    yield peak_memory("pickup, peak memory", "jouet", "pickup", cwd=repo, target=100)

    Session(repo, env=NO_WORKER | {"JOUET_HOOKS_BUDGET_MS": "5000"}).ran("pytest")
    handoff = command(*HANDOFF, cwd=repo)
    yield ratio("handoff after a test run / git status", handoff, status, target=3)
    yield ratio("pickup after a test run / git status", pickup, status, target=3)
    others = [subprocess.Popen(["sleep", "300"], cwd=folder) for _ in range(1000)]
    try:
        yield ratio(
            "the same handoff among 1,000 processes / git status", handoff, status, target=3
        )
    finally:
        for process in others:
            process.kill()
            process.wait()
