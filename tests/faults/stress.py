"""Every writer under `kill -9`, a full disk and a read-only folder, and sixteen sessions at once.

`make stress` runs all of it, and `make stress ONLY="kill sync"` one trial of one writer. Each
write is forked from this process, which has jouet loaded, so that it starts at once.
"""

import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import chdir, contextmanager, redirect_stdout
from itertools import count
from pathlib import Path

from jouet.cli import failures
from jouet.cli.app import run
from tests.faults.writers import WRITERS
from tests.support.notes import sample_project
from tests.support.repos import Repo
from tests.support.sandbox import PROJECT, sealed_environment

IN_A_NAMESPACE = ("unshare", "--map-root-user", "--mount")
OUTSIDE = tempfile.gettempdir()  # Of the small disks.
KILLS = 25
FREE_PAGES = (0, 1, 2, 3, 5, 8, 12, 20)
SESSIONS, WORKTREES, ROUNDS = 16, 8, 2
IN_A_CROWD = ("hook", "handoff", "note", "feedback", "index", "work", "rule", "sync")
HUNG_SECONDS = 600
STEPS = {"os.rename", "os.remove", "os.chmod", "os.link", "subprocess.Popen", "sqlite3.connect"}
NAMES = (f"w{number}x" for number in count(100))


class Forked:
    """A function that runs as a command would: in its own process, with its output kept."""

    def __init__(self, repo, function, *args):
        self.output = tempfile.TemporaryFile(dir=OUTSIDE)  # noqa: SIM115
        sys.stdout.flush()
        if pid := os.fork():
            self.pid = pid
            return
        code = 1
        try:
            os.setpgid(0, 0)
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(HUNG_SECONDS)
            os.chdir(repo)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            for stream in (1, 2):
                os.dup2(self.output.fileno(), stream)
            sys.stdout = sys.stderr = open(1, "w", buffering=1)  # noqa: SIM115
            code = function(*args) or 0
        except BaseException as error:
            code = failures.report(error)
        finally:
            os._exit(code)

    def wait(self):
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with self.output:
            self.output.seek(0)
            return code, self.output.read().decode(errors="replace")

    def succeeds(self):
        code, said = self.wait()
        assert code == 0, f"exit {code}: {said[-400:]}"
        return said


def project(root, syncing):
    repo = sample_project(Repo.init(root / "project"))
    if syncing:
        Repo.init(root / "personal.git", "--bare")
        Forked(repo, run, ["sync", "init", str(root / "personal.git")]).succeeds()
        Forked(repo, run, ["sync", "enable"]).succeeds()
    return repo


def prepared(repo, writer):
    name = next(NAMES)
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), chdir(repo):
        writer.prepare(repo, name)
    return name


def recovers(repo, writer, name, acknowledged):
    if not acknowledged:
        Forked(repo, writer.again, repo, name).succeeds()
    assert writer.is_kept(repo, name), f"{name} is lost; acknowledged: {acknowledged}"


def dying(writer, repo, name, step, delay):
    """Die with every child at the `step`th change to a file, or `delay` seconds into it."""
    steps = count(1)

    def watch(event, args):
        writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in STEPS) and next(steps) == step:
            killer = threading.Timer(delay, os.killpg, (0, signal.SIGKILL))
            killer.start() if delay else killer.run()

    sys.addaudithook(watch)
    code = writer.write(repo, name)
    print(f"\n{next(steps) - 1}")
    return code


def kill(repo, writer, kills=KILLS):
    moments, names = random.Random(12), [prepared(repo, writer)]
    steps = int(Forked(repo, dying, writer, repo, names[0], 0, 0).succeeds().split()[-1])
    for step in moments.sample(range(1, steps + 1), min(kills, steps)):
        names.append(name := prepared(repo, writer))
        delay = moments.choice([0, moments.uniform(0, 0.005)])
        code, said = Forked(repo, dying, writer, repo, name, step, delay).wait()
        assert code in (0, -signal.SIGKILL), said
        recovers(repo, writer, name, code == 0)
    return names


def refused(repo, writer, fault, cause):
    name = prepared(repo, writer)
    with fault:
        code, said = Forked(repo, writer.write, repo, name).wait()
    assert "bug in jouet" not in said and "aside" not in said, said
    assert code == 0 or re.search(cause, said, re.I), f"exit {code} names no cause: {said[-400:]}"
    recovers(repo, writer, name, code == 0 and not writer.fails_open)
    return name


@contextmanager
def filled(root, free_pages):
    disk = os.statvfs(root)
    with (root / "ballast").open("wb") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, (disk.f_bavail - free_pages) * disk.f_frsize)
    yield
    (root / "ballast").unlink()


@contextmanager
def mounted(folder, *how):
    subprocess.run(["mount", *how, folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def full(repo, writer, pages=FREE_PAGES):
    cause = "no space|disk (is )?full|out of diskspace"
    return [refused(repo, writer, filled(repo.path.parent, free), cause) for free in pages]


def readonly(repo, writer):
    folders = (Path.home(), repo.git_dir, repo.path, repo.path.parent)
    faults = (mounted(folder, "--bind", "-o", "ro", folder) for folder in folders)
    return [refused(repo, writer, fault, "read-only") for fault in faults]


def crowd(repo, kinds=IN_A_CROWD, sessions=SESSIONS, worktrees=WORKTREES, rounds=ROUNDS):
    trees = [repo.add_worktree(f"tree{number}") for number in range(worktrees)]

    def session(number):
        tree = trees[number % worktrees]
        turns, written = [*kinds] * rounds, []
        random.Random(number).shuffle(turns)
        for turn, kind in enumerate(turns):
            writer, name = WRITERS[kind](), f"s{number}t{turn}x"
            writer.prepare(tree, name)
            assert not writer.write(tree, name), f"{kind} failed"
            written.append((writer, name))
        assert not [name for writer, name in written if not writer.is_kept(tree, name)]

    for one in [Forked(trees[n % worktrees], session, n) for n in range(sessions)]:
        one.succeeds()


def trial(fault, kind):
    """In a home of its own, on a small disk of its own."""
    with (
        tempfile.TemporaryDirectory(dir=OUTSIDE) as folder,
        mounted(folder, "-t", "tmpfs", "-o", "size=64m", "tmpfs"),
    ):
        root = Path(folder)
        os.environ.clear()
        os.environ.update(sealed_environment(root), JOUET_HOOKS_WORKER="0")
        tempfile.tempdir = os.environ["TMPDIR"]
        repo = project(root, syncing=kind in ("sync", "all"))
        if fault is crowd:
            crowd(repo)
        else:
            writer = WRITERS[kind]()
            names = fault(repo, writer)
            assert not [name for name in names if not writer.is_kept(repo, name)]
            assert not [*root.rglob(".gitstate-*"), *root.rglob("index.lock")]
        repo.fsck()


def main(only):
    faults = [one for one in (kill, full, readonly, crowd) if one.__name__ in only]
    kinds = [kind for kind in WRITERS if kind in only] or list(WRITERS)
    failed = False
    for fault in faults or (kill, full, readonly, crowd):
        for kind in ["all"] if fault is crowd else kinds:
            try:
                trial(fault, kind)
                print(fault.__name__, kind, "ok")
            except Exception as error:
                failed = True
                print(fault.__name__, kind, f"FAILED: {error!r}")
    return int(failed)


if __name__ == "__main__":
    if sys.argv[1:2] != ["--inside"]:
        os.chdir(PROJECT)
        again = (sys.executable, "-m", "tests.faults.stress", "--inside", *sys.argv[1:])
        os.execvp(IN_A_NAMESPACE[0], [*IN_A_NAMESPACE, *again])
    sys.exit(main(sys.argv[2:]))
