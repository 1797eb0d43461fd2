"""One worktree's uncommitted work, and which of it an intent would destroy.

Work is content that only the worktree or the index holds, so a deletion is none. git itself
matches the pathspecs, through commands that write nothing.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

import gitstate
from jouet.checkout import Checkout
from jouet.rules.losses.intent import EVERYTHING, Intent

NEW_CONTENT = "AMT"
WOULD_REMOVE = b"Would remove "
IGNORE_FILES = ":(top,glob)**/.gitignore"


class Work:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.root = checkout.root
        # A line may repeat itself. Callers must not change the sets that these two return.
        self.lost_to = cache(self._lost_to)
        self.named = cache(self._named)

    @cached_property
    def status(self) -> gitstate.Status:
        return gitstate.read_status(self.checkout.repository, renames=False)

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

    def stashes(self) -> list[str]:
        return (
            self._ask(self.root, "rev-list", "-g", "--abbrev-commit", "refs/stash", "--")
            .decode()
            .split()
        )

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
            case "remove-worktree":
                return self.paths
            case "abort":
                return self._aborted(intent) if self.is_under_way(intent) else set()

    def is_under_way(self, intent: Intent) -> bool:
        git_dir = self.checkout.repository.git_dir
        # Under reftable, some of these are refs and not files.
        marks = ((git_dir / name).exists() or self.tree(name) for name in intent.during)
        return not intent.during or any(marks)

    def _aborted(self, intent: Intent) -> set[str]:
        """What git itself staged or marked up can be made again, and is no work."""
        lost = set(self.staged)
        if merged := lost and self.tree("AUTO_MERGE"):
            differing = ("diff-index", "-z", "--name-only", "--cached", merged)
            lost.intersection_update(self._names(self.root, *differing))
        if "--hard" in intent.options:
            return lost | self.edited
        return lost | {c.path for c in self.status.changes if c.stages and c.path in self.edited}

    def _at_stake(self, intent: Intent) -> set[str]:
        staged = {path for path, has_copy in self.staged.items() if intent.files or not has_copy}
        return (self.edited if intent.files else set()) | (staged if intent.staged else set())

    def _named_work(self, intent: Intent, folder: Path) -> set[str]:
        stake = self._at_stake(intent)
        return stake and stake & self._in_index(folder, intent.paths)

    def _overwritten(self, intent: Intent, folder: Path) -> set[str]:
        if not (intent.files and intent.source) and not self._at_stake(intent):
            return set()
        if intent.unless_revision and self.tree(intent.unless_revision):
            return set()
        tree = intent.source and self.tree(intent.source)
        if not tree:
            other = intent.otherwise
            if other and self._in_index(folder, other.paths):
                return self._overwritten(other, folder)
            # A source that we can't find may be an expansion, or be fetched earlier on the line.
            return self._named_work(intent, folder)

        def differing(*options: str) -> set[str]:
            arguments = ("diff-index", "-z", "--name-only", *options, tree, "--", *intent.paths)
            return set(self._names(folder, *arguments))

        kept = ("--diff-filter=a",) if intent.overlay else ()
        stake = self._at_stake(intent)
        lost = stake & differing("--cached", *kept) if stake and intent.staged else set()
        if intent.files:
            lost |= self.edited & differing(*kept) if self.edited else set()
            lost.update(self._in_the_way(differing("--cached", "--diff-filter=D")))
        return lost

    def _in_the_way(self, arriving: Iterable[str]) -> Iterator[str]:
        """Untracked and ignored files that stand where the source has a file or a folder."""
        found: set[str] = set()
        for path in arriving:
            found.update(self._files(self.root / path))
            above = map(str, PurePosixPath(path).parents)
            found.update(parent for parent in above if os.path.isfile(self.root / parent))
        return iter(found and found - self._in_index(self.root, EVERYTHING))

    def _cleaned(self, intent: Intent, folder: Path) -> Iterator[str]:
        if "-f" not in intent.options:
            setting = self._ask(folder, "config", "--type=bool", "clean.requireForce")
            if setting.strip() != b"false":
                return
        paths = intent.paths if "-d" in intent.options else ()
        dry_run = ("clean", "--dry-run", *intent.options, "--", *paths)
        for line in self._ask(folder, "-c", "core.quotePath=true", *dry_run).splitlines():
            if line.startswith(WOULD_REMOVE):
                name = _unquote(line.removeprefix(WOULD_REMOVE))
                yield from self._files(Path(os.path.normpath(folder / name)))

    def _files(self, path: Path) -> Iterator[str]:
        """The files at or under `path`. As in git, a nested repository is a name with a slash."""
        if os.path.islink(path) or os.path.isfile(path):
            yield str(path.relative_to(self.root))
            return
        for parent, folders, files in os.walk(path):
            prefix = os.path.relpath(parent, self.root)
            if ".git" in (*folders, *files):
                folders.clear()
                yield f"{prefix}/"
            else:
                links = (name for name in folders if os.path.islink(os.path.join(parent, name)))
                yield from (f"{prefix}/{name}" for name in (*files, *links))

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
