import subprocess
import time

from tests.bench import SCALE
from tests.bench.timing import command, fewer, peak_memory, ratio
from tests.support.hooks import NO_WORKER, Session
from tests.support.repos import Repo

FILES = 50_000 * SCALE
FILES_PER_FOLDER = 20
PROCESSES = 1000
HANDOFF = ("jouet", "handoff", "--no-pr")


def fill(repo, files=FILES):
    """As a clone would be, in one pack. `git add` would write a second file for each."""
    stream = ["commit refs/heads/main\ncommitter Test <test@example.invalid> now\ndata 0\n"]
    for n in range(files):
        path = f"pkg{n % 50}/mod{n % (files // FILES_PER_FOLDER)}/file{n}.py"
        stream.append(f"M 644 inline {path}\ndata <<END\nx = {n}\nEND\n")
    load = ("git", "fast-import", "--date-format=now")
    command(*load, cwd=repo, stdin="".join(stream).encode())()
    command("git", "-c", "checkout.workers=0", "reset", "--hard", cwd=repo)()


def measure(folder):
    repo = Repo.init(folder / "large")
    fill(repo)
    repo.write({f"pkg{n}/mod{n}/file{n}.py": "edited\n" for n in range(20)})
    repo.write({f"pkg{n}/new.py": "new\n" for n in range(20)})
    time.sleep(1.1)  # git re-reads files that are as young as the index.
    status = command("git", "status", cwd=repo)
    handoff, pickup = command(*HANDOFF, cwd=repo), command("jouet", "pickup", cwd=repo)
    status()

    def against_status(name, action):
        name = f"{name}, {FILES:,} files / git status"
        return ratio(name, action, status, target=3, rounds=fewer(21))

    yield against_status("handoff", handoff)
    yield against_status("pickup", pickup)
    for argv in (HANDOFF, ("jouet", "pickup")):
        yield peak_memory(f"{argv[1]}, {FILES:,} files, peak memory", *argv, cwd=repo, target=100)

    patient = {"JOUET_HOOKS_BUDGET_MS": str(5000 * SCALE)}
    Session(repo, env=NO_WORKER | patient).ran("pytest")
    yield against_status("handoff after a test run", handoff)
    yield against_status("pickup after a test run", pickup)
    others = [subprocess.Popen(["sleep", "300"], cwd=folder) for _ in range(PROCESSES)]
    try:
        yield against_status(f"the same handoff among {PROCESSES:,} processes", handoff)
    finally:
        for process in others:
            process.kill()
            process.wait()
