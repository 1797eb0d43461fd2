"""Define one piece of merged work, and tell fixes from work that can teach nothing."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from gitstate import Repository
from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.files import remove_older
from jouet.base.records import Record, redacted
from jouet.llm import queue
from jouet.llm.queue import UNTOUCHED_SECONDS
from jouet.notes.learning.items import Receipts
from jouet.notes.record import Source
from jouet.store.checkout import Checkout

NAME = "mine"


class Change(Record, frozen=True):
    """It is known by its commits, which a clone without GitHub sees too."""

    source: Source
    commits: tuple[str, ...]
    """On the default branch, newest first. Only a pull request that was rebased has several."""
    title: str
    base: str | None = None
    """The commit before them. The root has none."""
    description: str = ""
    paths: tuple[str, ...] = ()
    """Without lock files and generated files."""
    by_bot: bool = False
    pull_id: str | None = None
    discussion: str = ""

    def is_in(self, receipts: Receipts) -> bool:
        return any(commit in receipts for commit in self.commits)


def receipts_of(checkout: Checkout) -> Receipts:
    return Receipts(checkout, NAME, shared=True)


def keep(caller: Caller, id: str, change: Change) -> None:
    queue.write(_folder(caller) / id, redacted(change))


def kept(caller: Caller, id: str) -> Change:
    if (change := queue.read(_folder(caller) / id, Change)) is None:
        raise NotFound("its change is no longer kept", hint="run `jouet notes mine` again")
    return change


def forget(caller: Caller, id: str) -> None:
    (_folder(caller) / id).unlink(missing_ok=True)


def forget_expired(caller: Caller) -> None:
    remove_older(_folder(caller), caller.clock() - UNTOUCHED_SECONDS)


def _folder(caller: Caller) -> Path:
    return queue.folder(caller) / "changes"


FIXES_SHARE = 2 / 3

FIX = re.compile(
    r"\b((bug|hot)?fix(e[sd]|ing)?|bugs?|regress\w+|crash\w*|leak\w*|race|deadlock\w*|hangs?"
    r"|broken|incorrect\w*|wrong\w*|prevent\w*|no longer|work ?around|revert\w*)\b",
    re.I,
)
CLOSES_A_BUG = re.compile(r"\bfix(e[sd])?:? +(\S*#\d|https?://)|^Fixes: ", re.I | re.M)
CHORE = re.compile(
    r"(chore|docs?|style|release|deps)(\(.*?\))?!?:|\w+\(deps(-dev)?\)|bump\b"
    r"|(prepare )?(release |version )?v?\d+(\.\d+)+\S*$"
    r"|(\w+: )?(fix(e[sd])? )?(a |some )?(typos?|spelling|whitespace|formatting|lint)( in \S+)?\.?$"
    r"|update (the )?(readme|changelog|dependencies|deps|copyright)\S*$",
    re.I,
)
REVERT = re.compile(r'Revert "')
REVERT_BOILERPLATE = re.compile(
    r"This reverts commit \w+(, reversing\s+changes made to \w+)?\.?|Reverts \S*#\d+"
    r"|^[\w-]+-by: .*",
    re.M,
)
NOT_WRITTEN_BY_HAND = re.compile(
    r"(^|/)(node_modules|vendor|third_party|dist|__snapshots__|__generated__)/"
    r"|(^|/)(go\.sum|npm-shrinkwrap\.json|Package\.resolved|CHANGELOG(\.\w+)?)$"
    r"|([.-]lock\.(json|ya?ml|hcl)|\.(lock|lockb|lockfile|snap)|\.min\.(js|css)|\.(js|css)\.map"
    r"|\.pb\.(go|cc|h)|_pb2(_grpc)?\.pyi?|[._]generated\.\w+)$"
)
ATTRIBUTES = ("linguist-generated", "linguist-vendored")


def is_fix(change: Change) -> bool:
    return bool(FIX.search(change.title) or CLOSES_A_BUG.search(change.description))


def is_chore(change: Change) -> bool:
    """A revert counts as one unless it gives a reason."""
    if REVERT.match(change.title) and not REVERT_BOILERPLATE.sub("", change.description).strip():
        return True
    return change.by_bot or bool(CHORE.match(change.title))


def written_by_hand(repository: Repository, paths: Collection[str]) -> set[str]:
    likely = {path for path in paths if not NOT_WRITTEN_BY_HAND.search(path)}
    asked = b"".join(os.fsencode(path) + b"\0" for path in likely)
    said = repository.git("check-attr", "-z", "--stdin", *ATTRIBUTES, stdin=asked)
    fields = os.fsdecode(said).split("\0")
    values = zip(fields[::3], fields[2::3], strict=False)
    return likely - {path for path, value in values if value in ("set", "true")}


def fixes_first(changes: Sequence[Change], slots: int) -> list[Change]:
    """Other work keeps a share of the slots, or a busy project would yield only its bugs."""
    fixes = [change for change in changes if is_fix(change)]
    others = [change for change in changes if not is_fix(change)]
    for_fixes = max(1, int(slots * FIXES_SHARE), slots - len(others))
    return (fixes[:for_fixes] + others)[:slots]
