"""Choosing the changes that a run mines."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence, Set
from itertools import groupby, islice
from pathlib import Path

from msgspec.structs import replace

from jouet.checkout import Checkout
from jouet.errors import NotFound, Precondition, Usage
from jouet.github.merged import Merged, MergedPulls
from jouet.github.remotes import Remotes
from jouet.learning.mining import history, sifting
from jouet.learning.mining.change import Change, receipts_of
from jouet.learning.prompts import bounded
from jouet.notes.code import Code
from jouet.notes.record import Source
from jouet.text import code

CANDIDATES_PER_SLOT = 3
MAX_QUERIES = 100
MAX_DISCUSSION = 4000


class Search:
    """Git's history is the list, and GitHub says which of its commits were pull requests.

    So there is no cursor to keep: whatever has no receipt is still to be had.
    """

    def __init__(
        self,
        checkout: Checkout,
        folders: Sequence[str],
        *,
        only_fixes: bool,
        only_git: bool,
        among: Set[str] | None = None,
    ) -> None:
        """`among` holds the only commits to consider, which are recent ones."""
        self.notices: list[str] = []
        self._checkout = checkout
        self._code = Code(checkout.caller)
        self._folders = tuple(_prefix(checkout, folder) for folder in folders) or ("",)
        self._only_fixes = only_fixes
        self._among = among
        self._receipts = receipts_of(checkout)
        self._github: MergedPulls | None = None
        if only_git:
            self._use_git_alone("--git was given")
            return
        try:
            self._github = MergedPulls(checkout.caller, Remotes(checkout).bases()[0])
        except Precondition as error:
            self._use_git_alone(error.message)

    def take(self, slots: int) -> list[Change]:
        candidates = islice(filter(self._is_wanted, self._changes()), slots * CANDIDATES_PER_SLOT)
        chosen = sifting.fixes_first(list(candidates), slots)
        if self._github is None:
            return chosen
        said = self._github.discussions([change.pull_id for change in chosen if change.pull_id])
        self.notices += self._github.notes
        return [
            replace(change, discussion=bounded(said.get(change.pull_id or "", ""), MAX_DISCUSSION))
            for change in chosen
        ]

    def _is_wanted(self, change: Change) -> bool:
        paths = (path for path in change.paths if f"{path}/".startswith(self._folders))
        return (
            self._is_among(change)
            and not sifting.is_chore(change)
            and (sifting.is_fix(change) or not self._only_fixes)
            and any(map(self._code.exists, paths))
            and not change.is_in(self._receipts)
        )

    def _is_among(self, change: Change) -> bool:
        return self._among is None or change.commits[0] in self._among

    def _changes(self) -> Iterator[Change]:
        for pull, group in groupby(self._commits(), key=lambda pair: pair[1]):
            commits = (commit for commit, _ in group)
            if pull and self._github:
                yield _as_one(list(commits), pull, f"{self._github.project}#{pull.number}")
            else:
                yield from commits

    def _commits(self) -> Iterator[tuple[Change, Merged | None]]:
        queries = 0
        for page in history.pages(self._checkout.repository, self.notices):
            if not any(map(self._is_among, page)):
                return
            if not any(map(self._is_wanted, page)):
                continue
            if self._github and (queries := queries + 1) > MAX_QUERIES:
                self.notices.append(f"stopped after {MAX_QUERIES} queries; --git looks further")
                return
            pulls = self._pulls_behind(page)
            yield from ((commit, pulls.get(commit.commits[0])) for commit in page)

    def _pulls_behind(self, page: list[Change]) -> dict[str, Merged]:
        try:
            return self._github.behind([one.commits[0] for one in page]) if self._github else {}
        except Precondition as error:
            self._use_git_alone(error.message)
            return {}

    def _use_git_alone(self, why: str) -> None:
        self._github = None
        self.notices.append(f"{why}, so only git's history is read")


def _as_one(commits: list[Change], pull: Merged, name: str) -> Change:
    change = Change(
        Source("pr", name),
        tuple(commit.commits[0] for commit in commits),
        title="",
        base=commits[-1].base,
        paths=tuple(sorted({path for commit in commits for path in commit.paths})),
        by_bot=pull.by_bot,
        pull_id=pull.id,
    )
    messages = (f"{commit.title}\n{commit.description}" for commit in reversed(commits))
    fallback = "\n".join(messages) if len(commits) > 1 else commits[0].description
    return history.worded(change, pull.title, pull.body.strip() or fallback)


def _prefix(checkout: Checkout, typed: str) -> str:
    """What the paths under a folder begin with. It is typed from the current folder."""
    place = Path(os.path.realpath(checkout.caller.cwd / typed))
    if not place.is_relative_to(checkout.root):
        raise Usage(f"{code(typed)} is outside this worktree")
    if not os.path.exists(place):
        raise NotFound(f"there is no {code(typed)}", hint="--dir takes a path, not a pattern")
    return "".join(f"{part}/" for part in place.relative_to(checkout.root).parts)
