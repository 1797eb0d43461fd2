"""The default branch's first-parent history, each commit as a change."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from gitstate import Repository
from jouet.learning.mining import sifting
from jouet.learning.mining.change import Change
from jouet.learning.prompts import bounded
from jouet.notes import commits
from jouet.notes.record import Source
from jouet.text import count, printable, shorten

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
        kept = sifting.written_by_hand(repository, {path for one in page for path in one.paths})
        yield [replace(one, paths=tuple(p for p in one.paths if p in kept)) for one in page]


def worded(change: Change, title: str, description: str) -> Change:
    return replace(
        change,
        title=shorten(printable(bounded(title.strip(), MAX_DESCRIPTION)), MAX_TITLE),
        description=bounded(TEMPLATE_HINT.sub("", description).strip(), MAX_DESCRIPTION),
    )


def _newest(repository: Repository, notices: list[str]) -> str | None:
    """Notes are checked against the worktree, so what it doesn't have yet is left for later."""
    if not (head := commits.head(repository)):
        return None
    tip = commits.default_branch(repository) or commits.named(
        repository, *commits.LOCAL_BRANCHES, head
    )
    if ahead := int(repository.git("rev-list", "--first-parent", "--count", f"HEAD..{tip}", "--")):
        notices.append(f"left for later: {count(ahead, 'commit')} that this worktree doesn't have")
    return commits.named(repository, f"{tip}~{ahead}")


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
