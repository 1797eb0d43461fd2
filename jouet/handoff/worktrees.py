"""Describe each worktree of a repository: who works there, on what, and where two overlap."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import gitstate
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.places import GIT_PLACES, Worktree
from jouet.base.records import Record, redacted
from jouet.base.text import count, shorten, some, unicode
from jouet.checks import receipts
from jouet.handoff import store, words
from jouet.sessions.live import Session, live_sessions
from jouet.snapshots.turns.open_turns import session_file
from jouet.store.checkout import Checkout

STATUSES_AT_ONCE = min(os.cpu_count() or 1, 8)
MAX_REQUEST = 200
MOST_FILES_NAMED = 3


class Worker(Record, frozen=True):
    """A session that is live in a worktree, or else the one that last handed off there."""

    agent: str
    session: str
    live: bool = False
    request: str = ""


class CheckResult(Record, frozen=True):
    kind: str
    result: str
    tree_changed: bool = False

    def __str__(self) -> str:
        return f"last {self.kind} {self.result}" + ", but the tree has changed" * self.tree_changed


class Overlap(Record, frozen=True):
    worktree: str
    branch: str | None
    files: tuple[str, ...]

    def __str__(self) -> str:
        return f"{some(self.files, MOST_FILES_NAMED)} with {self.branch or self.worktree}"


class Row(Record, frozen=True):
    path: str
    here: bool = False
    branch: str | None = None
    sessions: tuple[Worker, ...] = ()
    uncommitted: int = 0
    """Changed and untracked files."""
    checks: tuple[CheckResult, ...] = ()
    overlaps: tuple[Overlap, ...] = ()
    error: str | None = None

    @property
    def title(self) -> str:
        return self.branch or ("unknown" if self.error else "detached HEAD")

    def facts(self, most_quoted: int) -> Iterator[str]:
        if self.error:
            yield f"can't tell: {self.error}"
            return
        for one in self.sessions:
            request = f' "{shorten(one.request, most_quoted)}"' if one.request else ""
            yield f"{one.agent} ({'live' if one.live else 'not live'}){request}"
        yield count(self.uncommitted, "uncommitted file") if self.uncommitted else "clean"
        yield from map(str, self.checks)
        yield from (f"overlap: {overlap}" for overlap in self.overlaps)


def overview(checkout: Checkout) -> list[Row]:
    """Run one `git status` in each worktree, several at a time. This writes nothing."""
    places = list(present(checkout))
    with ThreadPoolExecutor(STATUSES_AT_ONCE) as pool:
        asked = [pool.submit(gitstate.read_status, place.repository) for place in places]
        live = sorted(live_sessions(checkout.caller), key=lambda one: -one.active)
        workers = [tuple(_workers(place, live)) for place in places]
    statuses = {
        place.root: answer.result()
        for place, answer in zip(places, asked, strict=True)
        if not answer.exception()
    }
    changed = {root: _changed(str(root), status, live) for root, status in statuses.items()}
    times = Counter(path for files in changed.values() for path in files)
    ignored = places[0].ignored(path for path in times if times[path] > 1) if places else set()
    branches = {root: status.branch and unicode(status.branch) for root, status in statuses.items()}
    rows = []
    for place, answer, sessions in zip(places, asked, workers, strict=True):
        root, is_here = place.root, place.root == checkout.repository.worktree
        if root not in statuses:
            rows.append(Row(unicode(root), is_here, error=str(answer.exception())))
            continue
        overlaps = tuple(
            Overlap(unicode(other), branches[other], tuple(map(unicode, sorted(shared))))
            for other, files in changed.items()
            if other != root and (shared := (files & changed[root]) - ignored)
        )
        checks = _checks(place, statuses[root])
        files = len(statuses[root].changes) + len(statuses[root].untracked)
        rows.append(Row(unicode(root), is_here, branches[root], sessions, files, checks, overlaps))
    return list(map(redacted, rows))


def present(checkout: Checkout) -> Iterator[Checkout]:
    """Another repository may stand where a worktree was, and git is never run there."""
    ours = checkout.repository
    env = {name: value for name, value in ours.env.items() if name not in GIT_PLACES}
    if ours.worktree:
        yield checkout
    for root in checkout.worktrees():
        there = Worktree.around(root) if root != ours.worktree else None
        if there and there.root == root and there.common_dir.samefile(ours.common_dir):
            repository = replace(ours, worktree=root, git_dir=there.git_dir, env=env)
            yield Checkout(checkout.caller.at(root), repository)


def _checks(place: Checkout, status: gitstate.Status) -> tuple[CheckResult, ...]:
    if not (runs := receipts.latest(place, None)):
        return ()
    from jouet.handoff.gather import against_the_tree

    judged = against_the_tree(runs, place, status, None)
    return tuple(CheckResult(run.kind, run.result, run.tree == "changed") for run in judged)


def _changed(root: str, status: gitstate.Status, live: Sequence[Session]) -> set[str]:
    """A live session's files count even after it has committed them."""
    edited = (p for one in live for p in one.named.get(root, ()) if one.has_changed(root, p))
    return {*(change.path for change in status.changes), *status.untracked, *edited}


def _workers(place: Checkout, live: Sequence[Session]) -> Iterator[Worker]:
    here = [one for one in live if str(place.root) in one.worktrees]
    for one in here:
        yield Worker(one.agent, unicode(one.id), True, _request(place.caller, one.id))
    if not here:
        with suppress(Failed):  # `jouet pickup` there says what is wrong with the file.
            last = store.read(store.latest_file(place))
            if last.session and (
                agent := last.agent or Session.of(place.caller, last.session).agent
            ):
                yield Worker(agent, last.session, request=_request(place.caller, last.session))


def _request(caller: Caller, session: str) -> str:
    """Return the latest request, which undo holds while a session runs, and recall afterwards."""
    text = ""
    with suppress(OSError):
        text = session_file(caller, session, "request").read_text("utf-8", "replace")
    if not text:
        with suppress(Failed, gitstate.GitStateError):
            said = words.look_up(caller, session, latest=False) or words.look_up(caller, session)
            text = said.last_request or said.request if said else ""
    return shorten(" ".join(text.split()), MAX_REQUEST)
