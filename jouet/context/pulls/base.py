"""The default branch on GitHub: reading its files, and pushing a commit made on top of it."""

from __future__ import annotations

import dataclasses
import os
import tempfile
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import gitstate
from jouet import files
from jouet.checkout import Checkout
from jouet.context.actions import Edit
from jouet.errors import Precondition, Remote
from jouet.github import proposals
from jouet.github.client import Client
from jouet.github.remotes import Project, Remotes

FILE_MODES = ("100644", "100755")
# These would have a temporary index leave files in the git dir, or look at the working tree.
PLAIN_INDEX = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false")


class Base:
    """Making one fetches the branch's commit, and moves no ref."""

    def __init__(self, checkout: Checkout) -> None:
        self._repository = checkout.repository
        remotes = Remotes(checkout)
        self.project = remotes.bases()[0]
        self.fork = remotes.push_target(None)
        """Where the branch goes, which is `project` itself for those who have no fork."""
        # A missing or refused token is found out before anything is fetched or pushed.
        proposals.repository_id(Client(checkout.caller), self.project)
        # By its URL, since the name of a remote stands for where it is pushed to.
        name = _name(self.project, remotes.fetched)
        source = gitstate.Remote(self._repository, remotes.config.get(f"remote.{name}.url", name))
        self._target = gitstate.Remote(self._repository, _name(self.fork, remotes.pushed))
        refs = source.refs()
        self.branch = source.default_branch or ""
        self.commit = refs.get(f"refs/heads/{self.branch}", "")
        if not self.commit:
            raise Precondition(f"{self.project} has no default branch yet", hint="push one first")
        if self._repository.offline().attempt("cat-file", "-e", self.commit).returncode:
            have = self._git("rev-parse", "--branches", f"--remotes={name}").split()
            if not source.fetch([self.commit], have, fsck=False):
                raise Remote(f"{self} moved while it was fetched", hint="try again")

    def __str__(self) -> str:
        return f"{self.branch} of {self.project}"

    def read(self, path: Path) -> str | None:
        if not (entry := self._entry(path)):
            return None
        mode, _, blob, size = entry
        if mode not in FILE_MODES:
            raise Precondition(f"{self.name(path)} is not a plain file on {self}")
        if int(size) > files.MAX_TYPED_BYTES:
            limit = files.MAX_TYPED_BYTES >> 10
            raise Precondition(f"{self.name(path)} is larger than {limit} KiB on {self}")
        try:
            return self._repository.git("cat-file", "blob", blob).decode()
        except UnicodeDecodeError as error:
            raise Precondition(f"{self.name(path)} is not UTF-8 text on {self}") from error

    def name(self, path: Path) -> str:
        return str(path.relative_to(self._repository.root))

    def commit_of(self, edits: Sequence[Edit], message: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            env = {**self._repository.env, "GIT_INDEX_FILE": f"{folder}/index"}
            aside = dataclasses.replace(self._repository, env=env)
            aside.git(*PLAIN_INDEX, "read-tree", self.commit)
            for edit in edits:
                mode, *_ = self._entry(edit.path) or FILE_MODES
                blob = self._git("hash-object", "-w", "--stdin", stdin=edit.new or "")
                entry = (mode, blob, self.name(edit.path))
                aside.git(*PLAIN_INDEX, "update-index", "--add", "--cacheinfo", *entry)
            tree = aside.git(*PLAIN_INDEX, "write-tree").decode().strip()
        # Unlike `git commit`, `commit-tree` doesn't read this setting.
        signs = self._git("config", "--bool", "--default=false", "commit.gpgSign") == "true"
        signing = "--gpg-sign" if signs else "--no-gpg-sign"
        return self._git("commit-tree", signing, "-p", self.commit, tree, stdin=message)

    def push(self, commit: str, stem: str) -> str:
        """Push to a branch that doesn't exist yet, and return its name."""
        taken = self._target.refs()
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        branch = next(name for name in names if f"refs/heads/{name}" not in taken)
        if not self._target.push({f"refs/heads/{branch}": commit}):
            raise Remote(f"someone else has just pushed {branch} to {self.fork}", hint="try again")
        return branch

    def _entry(self, path: Path) -> list[str]:
        """Its mode, type, id and size."""
        listed = self._git("ls-tree", "-l", self.commit, "--", f"./{self.name(path)}")
        return listed.partition("\t")[0].split()

    def _git(self, *args: str, stdin: str = "") -> str:
        return os.fsdecode(self._repository.git(*args, stdin=stdin.encode())).strip()


def _name(project: Project, remotes: dict[str, Project]) -> str:
    for name, named in remotes.items():
        if named == project:
            return name
    raise Precondition(f"no remote leads to {project}", hint="add one with `git remote add`")
