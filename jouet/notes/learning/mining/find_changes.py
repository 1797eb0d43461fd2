"""Choose the merged changes to learn from, estimate their cost and queue them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence, Set
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from gitstate import Repository
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.text import code, count, printable, shorten
from jouet.github.merged_pull_requests import Merged, MergedPulls
from jouet.github.remotes import Remotes
from jouet.llm.prompts import bounded
from jouet.llm.queue import Item, item_id
from jouet.llm.runner import tokens_in
from jouet.notes import project_files
from jouet.notes.code import Code
from jouet.notes.learning import items
from jouet.notes.learning.mining import work_item
from jouet.notes.learning.mining.change import (
    NAME,
    Change,
    fixes_first,
    forget_expired,
    is_chore,
    is_fix,
    keep,
    receipts_of,
    written_by_hand,
)
from jouet.notes.record import Source
from jouet.store.checkout import Checkout

PAGE = 50
MAX_TITLE = 200
MAX_DESCRIPTION = 4000
# No path begins with a slash, so one marks where a commit starts among the names of files.
LOG = (
    *("log", "--first-parent", "--diff-merges=first-parent", "--root", "--name-only", "-z"),
    *("--no-renames", "--no-relative", "--no-show-signature", "--ignore-submodules"),
    *("--encoding=UTF-8", "--format=/%H %P%n%an <%ae>%n%B"),
)
MERGE_SUBJECT = re.compile(r"\AMerge (pull request #\d+|branch) .*\n\s*(?=\S)")
TEMPLATE_HINT = re.compile(r"<!--.*?(-->|\Z)", re.S)
BOT = re.compile(r"\[bot\]|[ -]bot <|^(dependabot|renovate|github-actions)\b", re.I)


def pages(repository: Repository, notices: list[str]) -> Iterator[list[Change]]:
    """Newest first, and read only as far as they are asked for."""
    start = _newest(repository, notices)
    while start:
        said = repository.git(*LOG, f"--max-count={PAGE}", start, "--").decode(errors="replace")
        page = [_change(entry) for entry in f"\0{said}".split("\0/")[1:]]
        start = page[-1].base
        if not start and repository.git("rev-parse", "--is-shallow-repository").strip() == b"true":
            page.pop()  # Without its parent it would seem to add every file.
            notices.append("this clone is shallow; `git fetch --unshallow` brings older changes")
        kept = written_by_hand(repository, {path for one in page for path in one.paths})
        yield [replace(one, paths=tuple(p for p in one.paths if p in kept)) for one in page]


def worded(change: Change, title: str, description: str) -> Change:
    return replace(
        change,
        title=shorten(printable(bounded(title.strip(), MAX_DESCRIPTION)), MAX_TITLE),
        description=bounded(TEMPLATE_HINT.sub("", description).strip(), MAX_DESCRIPTION),
    )


def _newest(repository: Repository, notices: list[str]) -> str | None:
    """Notes are checked against the worktree, so what it doesn't have yet is left for later."""
    if not (head := project_files.head(repository)):
        return None
    tip = project_files.default_branch(repository) or project_files.named(
        repository, *project_files.LOCAL_BRANCHES, head
    )
    if ahead := int(repository.git("rev-list", "--first-parent", "--count", f"HEAD..{tip}", "--")):
        notices.append(f"left for later: {count(ahead, 'commit')} that this worktree doesn't have")
    return project_files.named(repository, f"{tip}~{ahead}")


def _change(entry: str) -> Change:
    header, _, names = entry.partition("\0")
    ids, author, message = header.split("\n", 2)
    commit, *parents = ids.split()
    change = Change(
        Source("commit", commit),
        (commit,),
        title="",
        base=parents[0] if parents else None,
        paths=tuple(filter(None, names.removeprefix("\n").split("\0"))),
        by_bot=bool(BOT.search(author)),
    )
    title, _, description = MERGE_SUBJECT.sub("", message).partition("\n")
    return worded(change, title, description)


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
        chosen = fixes_first(list(candidates), slots)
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
            and not is_chore(change)
            and (is_fix(change) or not self._only_fixes)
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
        for page in pages(self._checkout.repository, self.notices):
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
    return worded(change, pull.title, pull.body.strip() or fallback)


def _prefix(checkout: Checkout, typed: str) -> str:
    """What the paths under a folder begin with. It is typed from the current folder."""
    place = Path(os.path.realpath(checkout.caller.cwd / typed))
    if not place.is_relative_to(checkout.root):
        raise Usage(f"{code(typed)} is outside this worktree")
    if not os.path.exists(place):
        raise NotFound(f"there is no {code(typed)}", hint="--dir takes a path, not a pattern")
    return "".join(f"{part}/" for part in place.relative_to(checkout.root).parts)


RELATED_AND_REPLY_TOKENS = 1500


class Planned(NamedTuple):
    change: Change
    fix: bool
    estimated_tokens: int


class Plan(NamedTuple):
    changes: list[Planned]
    notices: list[str]
    """What was not read, and why."""


def plan(
    checkout: Checkout,
    limit: int,
    folders: Sequence[str] = (),
    *,
    only_fixes: bool = False,
    only_git: bool = False,
    among: Set[str] | None = None,
) -> Plan:
    """Changes that already wait count towards `limit`, so asking again piles nothing up."""
    search = Search(checkout, folders, only_fixes=only_fixes, only_git=only_git, among=among)
    code = Code(checkout.caller)
    planned = []
    for change in search.take(limit):
        prompt = work_item.text(change, work_item.of(checkout.repository, code, change))
        tokens = tokens_in(prompt) + RELATED_AND_REPLY_TOKENS
        planned.append(Planned(change, is_fix(change), tokens))
    code.save()
    return Plan(planned, search.notices)


def queue(checkout: Checkout, planned: Sequence[Planned], *, dry_run: bool = False) -> list[Item]:
    caller, queued = checkout.caller, []
    if not dry_run:
        forget_expired(caller)
    for change, _, tokens in planned:
        key = f"{checkout.repository.common_dir} {change.commits[0]}"
        if not dry_run:
            keep(caller, item_id(NAME, key), change)
        subject = {"commit": change.commits[0]}
        queued.append(items.queue(checkout, NAME, key, subject, tokens, dry_run=dry_run))
    return queued
