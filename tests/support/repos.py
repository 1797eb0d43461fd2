"""Real git repositories, driven as a user would."""

from dataclasses import dataclass
from pathlib import Path

from tests.support.sandbox import run


@dataclass
class Repo:
    path: Path

    @classmethod
    def init(cls, path, *options):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", *options)
        return repo

    def __fspath__(self):
        return str(self.path)

    def __truediv__(self, name):
        return self.path / name

    @property
    def git_dir(self):
        return Path(self.git("rev-parse", "--absolute-git-dir"))

    def git(self, *args, code=0, stdin=""):
        return run("git", *args, cwd=self.path, code=code, stdin=stdin).out.removesuffix("\n")

    def write(self, files):
        """Write `{name: text or bytes}` into the working tree."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None, message="change"):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def clone(self, name, *options):
        self.git("clone", *options, self.path.as_uri(), self.path.parent / name)
        return Repo(self.path.parent / name)

    def add_worktree(self, branch, at=None):
        path = self.path.parent / (at or branch)
        exists = self.git("branch", "--list", branch)
        self.git("worktree", "add", *((path, branch) if exists else ("-b", branch, path)))
        return Repo(path)

    def remove_worktree(self, worktree):
        self.git("worktree", "remove", "--force", worktree.path)

    def fsck(self):
        """Assert that git finds nothing wrong."""
        done = run("git", "fsck", "--strict", "--no-dangling", "--no-progress", cwd=self.path)
        lines = (done.out + done.err).splitlines()
        assert [line for line in lines if not line.startswith("notice:")] == []
