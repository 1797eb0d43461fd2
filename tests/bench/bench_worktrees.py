import time

from jouet.handoff.worktrees import overview
from tests.bench import SCALE
from tests.bench.bench_handoff import fill
from tests.bench.timing import command, fewer, ratio
from tests.support.hooks import NO_WORKER, Session
from tests.support.repos import Repo
from tests.support.work import checkout

WORKTREES = 20
FILES = 5000 * SCALE


def measure(folder):
    repo = Repo.init(folder / "many-worktrees")
    fill(repo, FILES)
    worktrees = [repo, *(repo.add_worktree(f"branch-{n}") for n in range(1, WORKTREES))]
    for n, worktree in enumerate(worktrees):
        worktree.write({f"pkg{n % 5}/mod{n % 5}/file{n % 5}.py": "edited\n", f"new{n}.py": "new\n"})
        session = Session(worktree, f"session-{n}", env=NO_WORKER)
        session.hook("prompt", prompt=f"Work on ticket {n}")
        if n % 2:
            session.hook("session-end")
    time.sleep(1.1)  # git re-reads files that are as young as the index.

    def statuses():
        for worktree in worktrees:
            command("git", "status", cwd=worktree)()

    statuses()
    subjects = {
        "the overview": lambda: overview(checkout(repo)),
        "a bare jouet": command("jouet", cwd=repo),
    }
    for name, subject in subjects.items():
        name = f"{name}, {WORKTREES} worktrees of {FILES:,} files / each git status"
        yield ratio(name, subject, statuses, target=1.5, rounds=fewer(7))
