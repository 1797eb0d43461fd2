"""Ask git about the files and commits that a note may depend on.

One `Project` serves a whole batch, and asks git once.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import PurePosixPath

from gitstate import Repository
from jouet import agents
from jouet.base.text import some
from jouet.notes.code import MAX_FILE_BYTES, Code
from jouet.notes.symbols import language_of
from jouet.store.checkout import Checkout

# What notes ask git about commits. A name may come from anyone's note, or be anything at all.

USUAL_BRANCHES = ("main", "master")
LOCAL_BRANCHES = tuple(f"refs/heads/{name}" for name in USUAL_BRANCHES)


def named(repository: Repository, *names: str) -> str | None:
    """The commit that the first of `names` to name one does."""
    for name in names:
        if not name.startswith("-") and "\0" not in name:
            done = repository.attempt("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")
            if is_id(commit := done.stdout.decode(errors="replace").strip()):
                return commit
    return None


def is_id(text: str | None) -> bool:
    return bool(text and re.fullmatch("[0-9a-f]{7,64}", text))


def head(repository: Repository) -> str | None:
    """None before the first commit."""
    return named(repository, "HEAD")


def default_branch(repository: Repository) -> str | None:
    """The commit at its tip. A local branch counts only if there is no remote to push it to."""
    remotes = repository.git("remote").decode(errors="replace").split()
    if not remotes:
        return named(repository, *LOCAL_BRANCHES)
    remote = remotes[0] if len(remotes) == 1 else "origin"
    refs = (f"refs/remotes/{remote}/{name}" for name in ("HEAD", *USUAL_BRANCHES))
    return named(repository, *refs)


def file_at(repository: Repository, commit: str, path: str) -> bytes | None:
    """None if it is not there, or is over `MAX_FILE_BYTES`."""
    done = repository.attempt("cat-file", "blob", f"{commit}:{path}")
    return None if done.returncode or len(done.stdout) > MAX_FILE_BYTES else done.stdout


MAX_SEARCHED_FILES = 5000
"""With more code files than this, a name is looked for only in the files that a note points at."""

OUTPUT_FOLDERS = frozenset({"node_modules", "dist", ".next", "__pycache__", ".venv", "htmlcov"})
OUTPUT_SUFFIXES = frozenset({".log", ".tmp", ".pyc"})
USUALLY_OUTPUT_FOLDERS = frozenset({"coverage", "logs"})
"""These are also good names for a package, so code that git tracks in them is an anchor."""
AGENT_CONFIG = frozenset(
    name
    for agent in agents.every()
    for name in (agent.folder_name, agent.shared_servers_file, agent.private_instructions)
    if name
)


class Unfit(Exception):
    """Why a note can't rest on something."""


def check_spelling(path: str) -> None:
    """Refuse a stored path that leads out of any repository, whatever is on disk."""
    parts = PurePosixPath(path).parts
    if not parts or path.startswith("/") or ".." in parts:
        raise Unfit(f"{path} is outside the repository")
    if ".git" in map(str.lower, parts):
        raise Unfit(f"{path} is one of git's own files")


class Project:
    def __init__(self, checkout: Checkout, code: Code) -> None:
        self.checkout = checkout
        self.code = code
        self._root = os.path.realpath(checkout.root)
        self._found: dict[str, str] = {}

    @classmethod
    def of(cls, checkout: Checkout) -> Project:
        return cls(checkout, Code(checkout.caller))

    @cached_property
    def head(self) -> str | None:
        return head(self.checkout.repository)

    def file(self, typed: str) -> str:
        """The path from the root of the file meant by a path, or by the end of just one."""
        if typed not in self._found:
            path = self.inside(typed)
            if not os.path.lexists(os.path.join(self._root, path)):
                self.refuse_output(path)
                path = self.inside(self._only_ending_in(path))
            if not os.path.isfile(os.path.join(self._root, path)):
                raise Unfit(f"{typed} is not a file")
            self.refuse_output(path)
            self._refuse_ignored(path)
            self._found[typed] = path
        return self._found[typed]

    def inside(self, typed: str) -> str:
        """`typed` from the root, with symlinks followed."""
        path = os.path.relpath(os.path.realpath(os.path.join(self._root, typed)), self._root)
        if path.split("/")[0] == "..":
            raise Unfit(f"{typed} is outside the repository")
        if path == ".":
            raise Unfit(f"{typed or 'an empty path'} is not a file")
        check_spelling(path)
        return path

    def modules(self, dotted: str) -> list[str]:
        """The code files that `package.module` may stand for."""
        return self._by_module.get(dotted, [])

    def mentioning(self, words: list[str]) -> set[str]:
        """The code files in which all of `words` occur."""
        rarest, *others = sorted((self._by_word.get(w.encode(), set()) for w in words), key=len)
        return rarest.intersection(*others)

    def _only_ending_in(self, ending: str) -> str:
        paths = self._by_ending.get(ending, [])
        if len(paths) > 1:
            raise Unfit(f"{ending} is ambiguous: it may be {some(paths)}")
        if not paths:
            raise Unfit(f"there is no file {ending}")
        return paths[0]

    def refuse_output(self, path: str) -> None:
        if self._is_output(path):
            raise Unfit(f"{path} is build output, which the next run rewrites")

    def _is_output(self, path: str) -> bool:
        folders = path.split("/")[:-1]
        if os.path.splitext(path)[1] in OUTPUT_SUFFIXES or OUTPUT_FOLDERS.intersection(folders):
            return True
        usually = USUALLY_OUTPUT_FOLDERS.intersection(folders)
        return bool(usually) and not (self._tracked.get(path) and language_of(path))

    def _refuse_ignored(self, path: str) -> None:
        if path in self._tracked or AGENT_CONFIG.intersection(path.split("/")):
            return
        if self.checkout.repository.attempt("check-ignore", "-q", f"./{path}").returncode == 0:
            raise Unfit(f"{path} is ignored by git, like build output")

    @cached_property
    def _tracked(self) -> dict[str, bool]:
        """Every file that git doesn't ignore, and whether git tracks it."""
        listing = self.checkout.repository.git("ls-files", "-ztco", "--exclude-standard")
        entries = listing.decode(errors="replace").split("\0")[:-1]
        return {entry[2:]: entry[0] != "?" for entry in entries}

    @cached_property
    def _code_files(self) -> list[str]:
        return [path for path in self._tracked if language_of(path) and not self._is_output(path)]

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._tracked:
            if not self._is_output(path):
                for ending in _endings(path.split("/"), "/"):
                    found[ending].append(path)
        return found

    @cached_property
    def _by_module(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._code_files:
            *folders, name = os.path.splitext(path)[0].split("/")
            names_its_folder = name in ("__init__", "index", "mod") or path.endswith(".go")
            for ending in _endings(folders if names_its_folder else [*folders, name], "."):
                found[ending].append(path)
        return found

    @cached_property
    def _by_word(self) -> dict[bytes, set[str]]:
        found = defaultdict(set)
        if len(self._code_files) <= MAX_SEARCHED_FILES:
            for path in self._code_files:
                for word in set(re.findall(rb"[\w$\x80-\xff]+", self.code.data(path) or b"")):
                    found[word].add(path)
        return found


def _endings(parts: list[str], separator: str) -> list[str]:
    return [separator.join(parts[start:]) for start in range(len(parts))]
