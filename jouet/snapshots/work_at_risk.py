"""List one worktree's uncommitted work, and which of it a git command would destroy.

Work is content that only the worktree or the index holds, so a deletion is none. git itself
matches the pathspecs, through commands that write nothing.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

import gitstate
from gitstate.snapshots.manifest import GITLINK, parents
from gitstate.snapshots.worktree import Worktree
from jouet.snapshots.git_intent import EVERYTHING, Intent
from jouet.store.checkout import Checkout

NEW_CONTENT = "AMT"
WOULD_REMOVE = b"Would remove "
IGNORE_FILES = ":(top,glob)**/.gitignore"
MAX_IGNORED_FILES = 1000
"""More than this is a folder of dependencies or build output, and would hold the call up."""


class Work:
    def __init__(self, checkout: Checkout, superproject: Work | None = None) -> None:
        self.checkout = checkout
        self.root = checkout.root
        self.owner: Work = superproject.owner if superproject else self
        """The outermost worktree that the command reaches it from, which keeps its snapshots."""
        self.prefix = f"{self.root.relative_to(self.owner.root)}/" if superproject else ""
        # A line may repeat itself. Callers must not change the sets that these two return.
        self.lost_to = cache(self._lost_to)
        self.named = cache(self._named)

    @cached_property
    def worktree(self) -> Worktree:
        return Worktree(self.checkout.repository, ignored=True)

    @property
    def status(self) -> gitstate.Status:
        return self.worktree.status

    @cached_property
    def hidden(self) -> set[str]:
        """Edits behind assume-unchanged or skip-worktree."""
        return self.worktree.edited_unseen(self.worktree.hidden)

    @cached_property
    def ignored(self) -> frozenset[str]:
        return frozenset(self.status.ignored)

    @cached_property
    def edited(self) -> set[str]:
        """Tracked files whose content is not in the index."""
        changes = [change for change in self.status.changes if change.submodule is None]
        conflicts = [c.path for c in changes if c.stages and os.path.isfile(self.root / c.path)]
        edits = {c.path for c in changes if not c.stages and c.code[1] in NEW_CONTENT}
        return edits | self._edited_since_merging(conflicts)

    @cached_property
    def staged(self) -> dict[str, bool]:
        """Paths with new content in the index, and whether the working file has it too."""
        return {
            change.path: change.code[1] == " "
            for change in self.status.changes
            if change.submodule is None and not change.stages and change.code[0] in NEW_CONTENT
        }

    @cached_property
    def tracked(self) -> set[str]:
        return {*self.edited, *self.staged}

    @cached_property
    def paths(self) -> set[str]:
        return {*self.tracked, *self.status.untracked}

    @cached_property
    def new(self) -> set[str]:
        """Tracked files that HEAD lacks."""
        return {change.path for change in self.status.changes if "A" in change.code}

    @cached_property
    def stashes(self) -> list[str]:
        """The commits of the stash's entries, newest first."""
        return self._ask(self.root, "rev-list", "-g", "refs/stash", "--").decode().split()

    def stashed_in(
        self, entry: str, folder: Path | None = None, intent: Intent | None = None
    ) -> set[str]:
        """The paths of an entry's work, or those that `intent` reaches once it has been popped."""
        question = ("diff-tree", "-r", "-z", "--name-only", "--no-commit-id")
        tracked = [(f"{entry}^", entry), (f"{entry}^", f"{entry}^2")]
        untracked = [("--root", f"{entry}^3")]
        sides = tracked + untracked if not intent else tracked
        sides = untracked if intent and intent.action == "clean" else sides
        paths = ("--", *(intent.paths if intent else EVERYTHING))
        names = (self._names(folder or self.root, *question, *trees, *paths) for trees in sides)
        return set().union(*names)

    def submodules(self, folder: Path, paths: tuple[str, ...] = EVERYTHING) -> list[str]:
        """Those that `paths` match and that are checked out."""
        mode = f"{GITLINK:o} "
        found = {path for path, rows in self.worktree.index.items() if rows[0][2:9] == mode}
        if found and paths != EVERYTHING:
            found &= self._in_index(folder, paths)
        is_there = (p for p in found if self.worktree.look(f"{p}/.git"))
        return sorted(is_there)

    def setting(self, key: str, *options: str) -> str | None:
        """`options` are git's own, such as `-c`."""
        value = self._ask(self.root, *options, "config", "-z", "--get", key)
        return os.fsdecode(value[:-1]) if value else None

    def is_set(self, key: str) -> bool | None:
        said = self._ask(self.root, "config", "--type=bool", key).strip()
        return said == b"true" if said else None

    def reverted_by(self, intent: Intent, folder: Path) -> set[str]:
        """Deletions that it undoes. They are no loss, but belong to the state to come back to."""
        deleted = {change.path for change in self.status.changes if "D" in change.code}
        if not deleted or intent.action not in ("overwrite", "abort"):
            return set()
        if intent.otherwise and not self.tree(intent.source or ""):
            intent = intent.otherwise
        question = ("ls-files", "-z", "--full-name", *(["--with-tree=HEAD"] * intent.staged))
        return deleted.intersection(self._names(folder, *question, "--", *intent.paths))

    def ignored_in_the_way(self, ranges: Iterable[str]) -> set[str]:
        """git refuses to overwrite an untracked file, but not an ignored one."""
        question = ("diff", "-z", "--name-only", "--no-renames", "--no-relative", "--diff-filter=d")
        arriving = (
            path
            for range in (ranges if self.ignored else ())
            for path in self._names(self.root, *question, "--end-of-options", range, "--")
        )
        return self._in_the_way(arriving) - self.paths

    def ignored_outside(self, cone: Iterable[str]) -> set[str]:
        """The ignored files in the tracked folders that a sparse checkout of `cone` removes."""
        kept = {os.path.normpath(folder) for folder in cone}
        above = {up for folder in kept for up in parents(folder)}
        removed = {up for path in self.worktree.index for up in parents(path)} - above
        return {
            file
            for path in (path.removesuffix("/") for path in self.ignored)
            if kept.isdisjoint(parents(path)) and not removed.isdisjoint(parents(path))
            for file in self.files(path)
        }

    def ignores_differ_in(self, revision: str) -> bool:
        question = ("diff-index", "-z", "--name-only", "--cached")
        tree = self.tree(revision)
        return bool(tree and self._names(self.root, *question, tree, "--", IGNORE_FILES))

    def _named(self, folder: Path, paths: tuple[str, ...], ignored: bool = False) -> set[str]:
        """The work that `paths` match, tracked or not."""
        others = ("--others",) if ignored else ("--others", "--exclude-standard")
        untracked = self._names(folder, "ls-files", "-z", "--full-name", *others, "--", *paths)
        return {*untracked, *(self.tracked & self._in_index(folder, paths))}

    def _lost_to(self, intent: Intent, folder: Path) -> set[str]:
        match intent.action:
            case "overwrite":
                return self._overwritten(intent, folder)
            case "delete":
                return self._named_work(intent, folder)
            case "clean":
                return set(self._cleaned(intent, folder))
            case "move":
                return self._moved_over(intent, folder)
            case "unpatch":
                return self._unpatched(intent, folder)
            case "remove-worktree" | "remove-submodules" | "reset-submodules":
                return set()  # These reach other worktrees than the one that they run in.
            case "abort":
                return self._aborted(intent) if self.is_under_way(intent) else set()

    def lost_to_removal(self, *, forced: bool) -> set[str]:
        """Unless it is forced, git removes a worktree only if it has just ignored files."""
        ignored = {file for path in self.ignored for file in self.files(path.removesuffix("/"))}
        return ignored | self.hidden | (self.paths if forced else set())

    def _moved_over(self, intent: Intent, folder: Path) -> set[str]:
        if intent.paths == EVERYTHING:
            return self.paths
        *sources, target = (os.path.normpath(folder / path) for path in intent.paths)
        into = [f"{target}/{os.path.basename(source)}" for source in sources]
        names = (
            os.path.relpath(p, self.root) for p in (into if os.path.isdir(target) else [target])
        )
        there = {name for name in names if not name.startswith("../") and self.worktree.mode(name)}
        return there - (self.worktree.index.keys() - self.tracked - self.hidden)

    def _unpatched(self, intent: Intent, folder: Path) -> set[str]:
        patches = [str(folder / path) for path in intent.paths]
        if not all(map(os.path.isfile, patches)):
            return self.tracked
        rows = self._names(self.root, "apply", "--numstat", "-z", *patches)
        return self.paths.intersection(row.split("\t", 2)[-1] for row in rows)

    def is_under_way(self, intent: Intent) -> bool:
        git_dir = self.checkout.repository.git_dir
        # Under reftable, some of these are refs and not files.
        marks = ((git_dir / name).exists() or self.tree(name) for name in intent.during)
        return not intent.during or any(marks)

    @cached_property
    def _merged(self) -> set[str]:
        """What git itself staged for the operation under way can be made again, and is no work."""
        git_dir = self.checkout.repository.git_dir
        if not (self.staged and (git_dir / "MERGE_MSG").exists()):
            return set()
        differing = ("diff-index", "-z", "--name-only", "--cached")
        tree = self.tree("AUTO_MERGE")
        return self.staged.keys() - self._names(self.root, *differing, tree) if tree else set()

    def _aborted(self, intent: Intent) -> set[str]:
        lost = self.staged.keys() - self._merged
        if "--hard" in intent.options:
            return lost | self.edited
        return lost | {c.path for c in self.status.changes if c.stages and c.path in self.edited}

    def _at_stake(self, intent: Intent) -> set[str]:
        staged = {path for path, has_copy in self.staged.items() if intent.files or not has_copy}
        edited = self.edited | self._assumed_unchanged if intent.files else set()
        return edited | (staged - self._merged if intent.staged else set())

    @cached_property
    def _assumed_unchanged(self) -> set[str]:
        """git overwrites these edits like any other, and spares those behind skip-worktree."""
        return {path for path in self.hidden if self.worktree.index[path][0][0] == "h"}

    def _named_work(self, intent: Intent, folder: Path) -> set[str]:
        stake = self._at_stake(intent)
        return stake and stake & self._in_index(folder, intent.paths)

    def _overwritten(self, intent: Intent, folder: Path) -> set[str]:
        # A folder may stand where a tracked file was, or a file where its folder was.
        displaced = {c.path for c in self.status.changes if intent.files and c.code[1] == "D"}
        if not (intent.files and intent.source) and not self._at_stake(intent) and not displaced:
            return set()
        if intent.unless_revision and self.tree(intent.unless_revision):
            return set()
        tree = intent.source and self.tree(intent.source)
        if not tree:
            other = intent.otherwise
            if other and self._in_index(folder, other.paths):
                return self._overwritten(other, folder)
        in_the_way = displaced and self._in_the_way(
            displaced & self._in_index(folder, intent.paths)
        )
        if not tree:
            # A source that we can't find may be an expansion, or be fetched earlier on the line.
            return self._named_work(intent, folder) | in_the_way

        def differing(*options: str) -> set[str]:
            arguments = ("diff-index", "-z", "--name-only", *options, tree, "--", *intent.paths)
            return set(self._names(folder, *arguments))

        kept = ("--diff-filter=a",) if intent.overlay else ()
        stake = self._at_stake(intent)
        lost = stake & differing("--cached", *kept) if stake and intent.staged else set()
        if intent.files:
            lost |= self.edited & differing(*kept) if self.edited else set()
            if self._assumed_unchanged:
                lost |= self._assumed_unchanged & self._in_index(folder, intent.paths)
            lost |= self._in_the_way(differing("--cached", "--diff-filter=D"))
        return lost | in_the_way

    def _in_the_way(self, arriving: Iterable[str]) -> set[str]:
        """Work and ignored files that stand where a file is to be written, or its folder."""
        found: set[str] = set()
        for path in arriving:
            found.update(self.files(self.worktree.obstacle(path) or path))
        return found - (self.worktree.index.keys() - self.tracked)

    def _cleaned(self, intent: Intent, folder: Path) -> Iterator[str]:
        if "-f" not in intent.options and self.is_set("clean.requireForce") is not False:
            return
        paths = intent.paths if "-d" in intent.options else ()
        dry_run = ("clean", "--dry-run", *intent.options, "--", *paths)
        prefix = os.path.relpath(folder, self.root)
        for line in self._ask(folder, "-c", "core.quotePath=true", *dry_run).splitlines():
            if line.startswith(WOULD_REMOVE):
                name = _unquote(line.removeprefix(WOULD_REMOVE))
                yield from self.files(os.path.normpath(f"{prefix}/{name}"))

    def files(self, path: str, most_ignored: int = MAX_IGNORED_FILES) -> Iterator[str]:
        """The files at or under `path`.

        A nested repository, and an ignored folder with too many files, is its name with a slash.
        """
        if self.worktree.mode(path):
            yield path
        elif self.worktree.look(f"{path}/.git"):
            yield f"{path}/"
        elif self.worktree.look(path) and os.path.isdir(folder := self.root / path):
            names = os.listdir(folder) if os.access(folder, os.R_OK | os.X_OK) else []
            inside = (file for name in names for file in self.files(f"{path}/{name}", most_ignored))
            if f"{path}/" in self.ignored:
                first = list(islice(inside, most_ignored + 1))
                yield from first if len(first) <= most_ignored else [f"{path}/"]
            else:
                yield from inside

    def _edited_since_merging(self, conflicts: list[str]) -> set[str]:
        """A file that still holds just git's own conflict markers can be made again."""
        if not conflicts:
            return set()
        rows = self._names(self.root, "ls-tree", "-z", "AUTO_MERGE", "--", *conflicts)
        merged = {(path, entry.split()[2]) for entry, path in (row.split("\t", 1) for row in rows)}
        ids = self.checkout.repository.git("hash-object", "--", *conflicts).decode().split()
        return {path for path, _ in set(zip(conflicts, ids, strict=True)) - merged}

    def _in_index(self, folder: Path, paths: Iterable[str]) -> set[str]:
        return set(self._names(folder, "ls-files", "-z", "--full-name", "--", *paths))

    def tree(self, revision: str) -> str:
        question = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}")
        return self._ask(self.root, *question).decode().strip()

    def _names(self, folder: Path, *arguments: str) -> list[str]:
        return os.fsdecode(self._ask(folder, *arguments)).split("\0")[:-1]

    def _ask(self, folder: Path, *arguments: str) -> bytes:
        """A path that git refuses here it will refuse in the real command, which loses nothing."""
        return self.checkout.repository.attempt("-C", str(folder), *arguments).stdout


def _unquote(name: bytes) -> str:
    """`git clean` has no `-z`, and quotes an unusual name as C does."""
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return os.fsdecode(name)
