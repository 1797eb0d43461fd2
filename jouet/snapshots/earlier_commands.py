"""Track how the earlier commands of a line change what a later one destroys.

git can only be asked about the worktree as it is now. So a command that may expose work is
assumed to, and one that may put work in safety counts only if it is sure to have succeeded.
"""

from __future__ import annotations

import os
from pathlib import Path

from jouet.shell.model import Command
from jouet.snapshots.git_intent import EVERYTHING, Intent, Words, intent_of
from jouet.snapshots.work_at_risk import Work

PLUMBING = frozenset({"read-tree", "update-index"})
FOLLOWED = frozenset({"add", "stage", "mv", "rm", "commit", "stash", *PLUMBING})
PARTIAL = ("-p", "--patch", "-i", "--interactive", "-n", "--dry-run", "-h", "--help")


class Earlier:
    """What has become of one worktree's work, as far as the line has been read."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self.overwritable: set[str] = set()
        """Work that a checkout would spare now, but no longer."""
        self.cleanable: set[str] = set()
        """Work that is tracked now, but no longer."""
        self.renamed: set[str] = set()
        """Work that has another name by now, so that any path may mean it."""
        self.indexed = {path for path, has_copy in work.staged.items() if has_copy}
        """Files that a commit would take as they are."""
        self.committed: set[str] = set()
        self.stashed: set[str] = set()
        self.maybe_stashed: set[str] = set()
        """Work that is only in the stash by now, if the line's `git stash` took it."""
        self.ignores_differ = False

    def lost_to(self, intent: Intent, folder: Path) -> set[str]:
        if intent.action == "clean" and self.ignores_differ:
            options = (option for option in intent.options if option != "-X")
            intent = intent._replace(options=(*options, "-x"))
        lost = self.work.lost_to(intent, folder)
        if intent.action == "abort":
            if not self.work.is_under_way(intent):
                return set()
            lost = lost | (self.indexed & self.work.edited)
        if intent.files and intent.action in ("overwrite", "delete", "clean", "abort"):
            exposed = self.cleanable if intent.action == "clean" else self.overwritable
            if exposed:
                ignored = not exposed <= self.work.paths
                lost = lost | (exposed & self.work.named(folder, intent.paths, ignored))
            if intent.action != "clean" and not intent.unless_revision:
                lost = lost | self.renamed
        return lost - self.committed - self.stashed

    def note(self, command: Command, folder: Path, is_exact: bool) -> None:
        """`is_exact` is false if `folder` is only one of the places where it may run."""
        words, intent = Words(command), intent_of(command)
        paths = (is_exact and words.paths()) or EVERYTHING
        is_sure = is_exact and command.owns_success and not words.has(*PARTIAL)
        if intent and not is_exact:
            intent = intent._replace(paths=EVERYTHING)
        match command.subcommands[0]:
            case "add" | "stage":
                self._add(words, folder, paths, is_sure)
            case "commit" if is_sure and not words.args and not words.open_ended:
                self._commit(words)
            case "stash":
                self._stash(words, is_sure)
            case "mv":
                self.renamed |= self.work.tracked & self.work.named(folder, paths)
            case "rm" if words.has("--cached"):
                self._untrack(self.work.named(folder, paths))
            case name if name in PLUMBING:
                self.overwritable |= self.work.paths
                self._untrack(self.work.paths)
            case _ if intent and not intent.files:
                self._unstage(intent, folder)
        if intent and intent.files and not self.ignores_differ:
            self._take_away(self.lost_to(intent, folder))
            source = intent.source or intent.unless_revision
            self.ignores_differ |= bool(source and self.work.ignores_differ_in(source))

    def _add(self, words: Words, folder: Path, paths: tuple[str, ...], is_sure: bool) -> None:
        added = self.work.named(folder, paths, words.has("-f", "--force"))
        if words.has("-u", "--update"):
            added = added & (self.work.tracked - self.cleanable)
        self.overwritable |= added - self.work.tracked
        is_whole = words.has("-A", "--all", "-u", "--update") and not words.args
        is_known = not words.open_ended and (is_whole or paths == words.args[-len(paths) :])
        if is_sure and is_known and not words.has("-N", "--intent-to-add", "-e", "--refresh"):
            self.indexed |= added

    def _commit(self, words: Words) -> None:
        if not words.has("-o", "--only"):
            self.committed |= self.indexed
        if words.has("-a", "--all"):
            self.committed |= self.work.tracked - self.cleanable

    def _stash(self, words: Words, is_sure: bool) -> None:
        taken = self.indexed | (self.work.tracked - self.cleanable)
        if words.has("-u", "--include-untracked", "-a", "--all"):
            taken |= self.work.paths
        if words.args[:1] in (("pop",), ("apply",), ("branch",)):
            self.maybe_stashed = set()
        elif words.args[:1] not in (("list",), ("show",), ("drop",), ("clear",)):
            everything = words.has("-a", "--all")
            self.maybe_stashed |= self.work.lost_to_removal(forced=True) if everything else taken
        if words.args[:1] not in (("list",), ("show",)):
            self._take_away(taken)
            has_no_paths = words.args in ((), ("push",)) or words.args[0] == "save"
            is_whole = has_no_paths and not words.has("--staged", "-S")
            self.stashed = taken if is_sure and is_whole and not words.open_ended else set()

    def _unstage(self, intent: Intent, folder: Path) -> None:
        if intent.otherwise and not self.work.tree(intent.source or ""):
            intent = intent.otherwise
        named = self.work.named(folder, intent.paths)
        self.indexed -= named
        if intent.source == "HEAD":
            self.overwritable |= named.intersection(self.work.staged) - self.work.new
            self._untrack(named & self.work.new)
        else:
            self.overwritable |= self.work.lost_to(intent._replace(files=True), folder)
            self._untrack(named)

    def _untrack(self, paths: set[str]) -> None:
        self.cleanable |= paths & self.work.tracked
        self.indexed -= paths

    def _take_away(self, paths: set[str]) -> None:
        self.ignores_differ |= any(os.path.basename(path) == ".gitignore" for path in paths)
