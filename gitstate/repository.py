"""Find a repository, and run git in it."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from gitstate.errors import GitFailed, NotARepository

# git sets these for its hooks. Inherited, they would aim our commands at another repository
# or index, or change what a path or an option means.
REDIRECTING = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "COMMON_DIR", "WORK_TREE", "IMPLICIT_WORK_TREE", "INDEX_FILE", "PREFIX"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH", "NAMESPACE"),
        *("GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS", "LITERAL_PATHSPECS"),
        *("CONFIG", "DIFF_OPTS"),
    )
)
# Without optional locks, `git status` leaves the index alone. Errors are matched in English.
ALWAYS = {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
# `git log` has no plumbing twin that does all it does, so the user's tastes in it are set aside.
PLAIN_LOG = (
    *("-c", "log.showSignature=false", "-c", "log.showRoot=true", "-c", "log.follow=false"),
    *("-c", "i18n.logOutputEncoding=UTF-8"),
)
# `git filter-repo` leaves refs that would have git read its rewritten commits in place of ours.
AS_STORED = "--no-replace-objects"
# git gives no reason for these.
UNEXPLAINED = re.compile(r"couldn't write '.*\.lock'$|[Uu]nable to write new.index file$")

Completed = subprocess.CompletedProcess[bytes]


@dataclass(frozen=True, slots=True)
class Repository:
    """One repository, as seen from one of its worktrees."""

    worktree: Path | None
    """The top of the working tree. None in a bare repository, or inside a git dir."""
    git_dir: Path
    """This worktree's own git dir, which holds its HEAD and index."""
    common_dir: Path
    """The git dir that all worktrees share, which holds the objects and refs."""
    object_format: str
    env: Mapping[str, str] = field(repr=False, compare=False)
    private: Path | None = None
    """The folder of its private store, if it has one. See `with_private_store`."""

    @classmethod
    def find(
        cls,
        path: str | os.PathLike[str] = ".",
        env: Mapping[str, str] = os.environ,
        *,
        git_dir: str | os.PathLike[str] | None = None,
        work_tree: str | os.PathLike[str] | None = None,
    ) -> Repository:
        """Open the repository that holds `path`. git will run with `env`.

        `git_dir` and `work_tree` mean what git's options of those names do, when run in `path`.
        """
        start = Path(path).resolve()
        if not start.is_dir():
            raise NotARepository(f"{start} is not a folder")
        env = {name: value for name, value in env.items() if name not in REDIRECTING} | ALWAYS
        given = {"GIT_DIR": git_dir, "GIT_WORK_TREE": work_tree}
        chosen = {name: os.fspath(value) for name, value in given.items() if value}

        def ask(*questions: str) -> str:
            done = _run(start, env | chosen, ("rev-parse", *questions))
            if b"not a git repository" in done.stderr:
                raise NotARepository(f"{git_dir or start} is not in a git repository")
            if done.returncode:
                raise NotARepository(complaint(done))
            return os.fsdecode(done.stdout).removesuffix("\n")

        # Only one answer is a path, so a newline in it can't be mistaken for a separator.
        object_format, inside, rest = ask(
            "--show-object-format", "--is-inside-work-tree", "--absolute-git-dir", "--show-cdup"
        ).split("\n", 2)
        worktree = None
        if inside == "true":
            found, _, up = rest.rpartition("\n")
            worktree, own = (start / up).resolve(), Path(found)
        else:
            own = Path(ask("--absolute-git-dir"))
            with suppress(NotARepository):  # `core.worktree` may name one somewhere else.
                worktree = Path(ask("--show-toplevel"))
        if worktree and (chosen or inside != "true" or not (worktree / ".git").exists()):
            # git would not find this repository from its worktree.
            env |= {"GIT_DIR": str(own), "GIT_WORK_TREE": str(worktree)}
        elif chosen:
            env |= {"GIT_DIR": str(own)}
        return cls(worktree, own, _common_dir(own), object_format, env)

    def with_private_store(self, folder: str | os.PathLike[str]) -> Repository:
        """The same, keeping snapshots and a spare copy of each collection out of git's sight.

        They go to a bare repository in `folder`, which is relative to the common git dir.
        """
        return replace(self, private=self.common_dir / folder)

    @property
    def root(self) -> Path:
        """The worktree, for callers that can't do without one."""
        if self.worktree is None:
            raise NotARepository(f"{self.git_dir} has no working tree here")
        return self.worktree

    @property
    def objects_dir(self) -> Path:
        return Path(self.env.get("GIT_OBJECT_DIRECTORY", self.common_dir / "objects"))

    def offline(self) -> Repository:
        """The same, where an object that a partial clone lacks is missing and not downloaded."""
        return replace(self, env={**self.env, "GIT_NO_LAZY_FETCH": "1"})

    def writing_objects_to(self, folder: Path, *also_reading: Path) -> Repository:
        """The same, except that new objects go to `folder`, which this sets up for them."""
        for name in ("info", "pack"):
            (folder / name).mkdir(parents=True)
        borrowed = (os.fsencode(path) + b"\n" for path in (self.objects_dir, *also_reading))
        (folder / "info/alternates").write_bytes(b"".join(borrowed))
        return replace(self, env={**self.env, "GIT_OBJECT_DIRECTORY": str(folder)})

    def resolve(self, revision: str) -> str | None:
        """The id of the object that `revision` names, or None if it names none."""
        done = self.attempt("rev-parse", "--quiet", "--verify", "--end-of-options", revision)
        return None if done.returncode else done.stdout.decode().strip()

    def is_ancestor(self, ancestor: str, commit: str) -> bool:
        """A commit is its own ancestor, and one that is missing is nobody's."""
        return self.attempt("merge-base", "--is-ancestor", ancestor, commit).returncode == 0

    def current_branch(self) -> str | None:
        """The name of the branch that is checked out, or None for a detached HEAD."""
        return os.fsdecode(self.git("branch", "--show-current")).removesuffix("\n") or None

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        """Run git and return its output, or raise `GitFailed`."""
        done = self.attempt(*args, stdin=stdin)
        if done.returncode:
            raise GitFailed(complaint(done))
        return done.stdout

    def attempt(self, *args: str, stdin: bytes = b"", keep_open: tuple[int, ...] = ()) -> Completed:
        """Run git and return the process, whatever its exit status."""
        plainly = PLAIN_LOG if "log" in args else ()
        return _run(self.worktree or self.git_dir, self.env, (*plainly, *args), stdin, keep_open)


def complaint(done: Completed) -> str:
    """What a failed git said, on one line."""
    said = " ".join(done.stderr.decode(errors="replace").split())
    if UNEXPLAINED.search(said):
        said += "; is the disk full?"
    return f"git: {said.removeprefix('fatal: ') or f'exit status {done.returncode}'}"


def _run(
    cwd: Path,
    env: Mapping[str, str],
    args: tuple[str, ...],
    stdin: bytes = b"",
    keep_open: tuple[int, ...] = (),
) -> Completed:
    try:
        return subprocess.run(
            ["git", *args],
            cwd=cwd,
            env=env,
            input=stdin,
            capture_output=True,
            pass_fds=keep_open,
            # If our process group is killed, a git that moves a ref must still release its locks.
            start_new_session=bool(keep_open),
        )
    except OSError as error:
        raise GitFailed(f"can't run git: {error}") from error


def _common_dir(git_dir: Path) -> Path:
    pointer = git_dir / "commondir"
    if not pointer.exists():
        return git_dir
    return (git_dir / os.fsdecode(pointer.read_bytes().rstrip(b"\r\n"))).resolve()
