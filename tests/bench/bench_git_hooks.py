import statistics
import sys
import time

from tests.bench import SCALE
from tests.bench.timing import Figure, command
from tests.support.repos import Repo

ROUNDS = 41
FILES = 100 * SCALE
COMMIT = ("git", "commit", "--allow-empty", "-qm", "change")


def added(name, hooked, plain):
    """What the hooks add to a commit, in starts of Python. The three are timed in turns."""
    actions = [command(*COMMIT, cwd=repo) for repo in (hooked, plain)]
    actions.append(command(sys.executable, "-c", "pass", cwd=plain))
    times = ([], [], [])
    for _ in range(ROUNDS):
        for action, taken in zip(actions, times, strict=True):
            started = time.perf_counter()
            action()
            taken.append(time.perf_counter() - started)
    ours, without, python = (statistics.median(taken) * 1000 for taken in times)
    detail = f"{ours - without:.1f} ms against {python:.1f} ms"
    return Figure(
        f"{name}, {FILES:,} files / python -c pass", (ours - without) / python, 1.5, detail=detail
    )


def measure(folder):
    hooked, team, plain = (Repo.init(folder / name) for name in ("hooked", "team", "plain"))
    for repo in (hooked, team, plain):
        repo.commit({f"pkg{n % 10}/file{n}.py": f"x = {n}\n" for n in range(FILES)})
    command("jouet", "setup", "--git", "--yes", cwd=hooked)()
    yield added("git hooks on a commit", hooked, plain)

    team.git("config", "core.hooksPath", ".githooks")
    command("jouet", "setup", "--git", "--yes", cwd=team)()
    yield added("committed git hooks on a commit", team, plain)

    hooked.write({"draft.txt": "unsaved\n"})
    command("jouet", "handoff", "--no-pr", "--with-changes", cwd=hooked)()
    yield added("git hooks with upkeep to do", hooked, plain)
    time.sleep(2)  # The last upkeep must end before its repository is removed.
