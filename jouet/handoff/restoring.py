"""Bring back what a handoff saved: its commits first, and then its uncommitted work.

Commits arrive by fast-forward or on a new branch. If the rest doesn't fit, that move is taken back.
Work that was built on this worktree's own earlier work takes its place, and later edits are merged.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from msgspec.structs import replace

from gitstate import Damaged, NewerFormat, Repository, Snapshot
from gitstate.repository import complaint
from gitstate.snapshots.capture import differences
from jouet.base import files
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.text import count, printable, some, unicode
from jouet.handoff import lineage
from jouet.handoff import store as handoffs
from jouet.handoff.record import Handoff, RestoredCommits, SavedChanges
from jouet.snapshots import store as snapshots
from jouet.snapshots.store import Restored
from jouet.store.checkout import Checkout

# The commits may have come from anyone, and a project's hooks may be among their files.
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
FAST_FORWARD = ("merge", "--ff-only", "--no-squash", "--no-autostash")
GENTLY = ("--quiet", "--no-overwrite-ignore")
LABEL = "before pickup --restore"


def restore(
    checkout: Checkout,
    handoff: Handoff,
    new_branch: str | None,
    operation: str | None,
    warnings: list[str],
) -> tuple[Restored, RestoredCommits | None]:
    """Restore all of it, or raise and change nothing. `operation` is one that is under way here."""
    assert handoff.changes
    repository, store = checkout.repository, checkout.snapshots()
    if aside := lineage.left_set_aside(checkout):
        with suppress(Precondition):  # The killed restore had got as far as replacing that work.
            snapshots.restore(checkout, aside)
            lineage.note_restored_by_id(checkout, aside)
    try:
        saved = store.get(handoff.changes.snapshot)
    except KeyError:
        hint = "it has expired, or `jouet sync` on the machine that saved it says why it stayed"
        raise NotFound(f"there is no snapshot {handoff.changes.snapshot}", hint=hint) from None
    if any(not _has(repository, base) for base in saved.commit_bases):
        message = "nothing was restored, because the saved commits follow one that isn't here"
        raise Precondition(message, hint="run `git fetch --all`, and try again")
    with store.with_commits(saved.id) as view:
        move = _plan(view, handoff, saved, new_branch)
    if move and operation:
        raise Precondition(f"nothing was restored, because a {operation} is in progress here")
    if move:
        store.take_commits(saved.id)
    base = _base(checkout, handoff.changes)
    outdated = _outdated(repository, base, saved, move)
    with _setting_aside(checkout, base, outdated, warnings), ExitStack() as on_failure:
        if move:
            _move(repository, move, on_failure)
        restored = snapshots.restore(checkout, saved.id, since=base.id if base else None)
        on_failure.pop_all()
    lineage.set_aside_mark(checkout).unlink(missing_ok=True)
    return restored, move and replace(move, branch=unicode(move.branch))


@contextmanager
def _setting_aside(
    checkout: Checkout, base: Snapshot | None, paths: set[str], warnings: list[str]
) -> Iterator[None]:
    """Take back the earlier work at these paths, once it is in a snapshot of its own."""
    keep_for, only = handoffs.retention(checkout), paths.__contains__
    spare = snapshots.save(checkout, label=LABEL, keep_for=keep_for, only=only) if paths else None
    if not (base and spare):
        yield
        return
    mark = lineage.set_aside_mark(checkout)
    files.replace(mark, spare.id.encode())
    try:
        with checkout.snapshots().set_aside(base.id, paths) as taken_back:
            yield
    finally:
        mark.unlink(missing_ok=True)
    if taken_back:
        warnings.append(
            f"your earlier changes to {some(list(map(unicode, taken_back)))} gave way to the newer "
            f"work, which committed or dropped them; snapshot {spare.id} still has them"
        )


def _base(checkout: Checkout, saved: SavedChanges) -> Snapshot | None:
    with suppress(KeyError, Damaged, NewerFormat):
        if id := lineage.common_base(checkout, saved):
            return checkout.snapshots().get(id)
    return None


def _outdated(
    repository: Repository, base: Snapshot | None, saved: Snapshot, move: RestoredCommits | None
) -> set[str]:
    """Return the paths of the earlier work that the later has committed or dropped.

    There are none unless the later work is on the same branch, and HEAD will have its commits.
    """
    if not (base and base.head and saved.head and base.branch == saved.branch):
        return set()
    has_commits = _has(repository, saved.head) and repository.is_ancestor(saved.head, "HEAD")
    if not (_has(repository, base.head) and (move or has_commits)):
        return set()
    committed = set(base.paths).intersection(differences(repository, base.head, saved.head))
    return committed | set(base.paths).difference(saved.paths, saved.left_out)


def missing_commits(repository: Repository, handoff: Handoff) -> list[str]:
    """Warn that the files were restored without the commit that they were written on."""
    if handoff.head and not _has(repository, handoff.head.commit):
        return [
            f"only files were restored: their commit {handoff.head.commit[:12]} is not here. "
            "`git pull` brings it, once it has been pushed"
        ]
    return []


def _plan(
    view: Repository, handoff: Handoff, saved: Snapshot, new_branch: str | None
) -> RestoredCommits | None:
    """Decide where HEAD must go, if anywhere."""
    head, here, branch = saved.head, view.resolve("HEAD"), view.current_branch() or ""
    if not (head and _has(view, head)):
        if new_branch is not None:
            hint = "run `git fetch --all`, and try again"
            raise Precondition("the commit that this work was saved on isn't here", hint=hint)
        return None
    gained = int(view.git("rev-list", "--count", head, *([f"^{here}"] if here else []), "--"))
    if new_branch is not None:
        return RestoredCommits(head, gained, _free_name(view, new_branch), new_branch=True)
    is_same_branch = branch == (saved.branch or "")
    if not gained:
        return None
    if is_same_branch and (here is None or view.is_ancestor(here, head)):
        is_pushed = view.git("for-each-ref", "--count=1", f"--contains={head}", "refs/remotes")
        return RestoredCommits(head, gained, branch) if saved.commits or is_pushed else None
    if not saved.commits:
        return None
    command = f"jouet pickup --from {handoff.id} --restore --new-branch NAME"
    ways = f"`{command}` puts all of it on a new branch"
    commits = count(gained, "saved commit")
    if is_same_branch or not saved.branch:
        raise Precondition(
            f"nothing was restored, because HEAD has moved and can't fast-forward to {commits}",
            hint=f"{ways}; `jouet snapshots restore {saved.id}` merges only the uncommitted work",
        )
    theirs = view.resolve(f"refs/heads/{saved.branch}")
    if theirs is None:
        return RestoredCommits(head, gained, _free_name(view, saved.branch), new_branch=True)
    if view.is_ancestor(head, theirs):  # The commits are on their own branch already.
        return None
    name = printable(shlex.quote(unicode(saved.branch)))
    raise Precondition(
        f"nothing was restored, because this is not {name}, the branch of {commits}",
        hint=f"run `git switch {name}` first, or {ways}",
    )


def _move(repository: Repository, move: RestoredCommits, on_failure: ExitStack) -> None:
    was, branch = repository.resolve("HEAD"), repository.current_branch()
    command = ("switch", "--no-track", "-c", move.branch) if move.new_branch else FAST_FORWARD
    done = repository.attempt(*NO_HOOKS, *command, *GENTLY, move.head)
    if done.returncode:
        message = f"nothing was restored, because other changes are in the way ({complaint(done)})"
        raise Precondition(message, hint="`git stash --include-untracked` sets them aside")

    def git(*args: str) -> None:
        repository.git(*NO_HOOKS, *args)

    def move_back() -> None:
        empty_tree = repository.git("hash-object", "-t", "tree", "--stdin").decode().strip()
        git("read-tree", "-m", "-u", move.head, was or empty_tree)
        if not move.new_branch:
            git("update-ref", *(("HEAD", was) if was else ("-d", "HEAD")), move.head)
            return
        if branch:
            git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        else:
            git("update-ref", "--no-deref", "HEAD", was or "")
        git("update-ref", "-d", f"refs/heads/{move.branch}", move.head)

    on_failure.callback(move_back)


def _free_name(repository: Repository, name: str) -> str:
    ref, shown = f"refs/heads/{name}", printable(unicode(name))
    if (
        name.startswith("-")
        or name == "HEAD"
        or repository.attempt("check-ref-format", ref).returncode
    ):
        raise Usage(f"git doesn't allow a branch to be named '{shown}'")
    if repository.resolve(ref):
        raise Precondition(f"the branch {shown} exists", hint="give --new-branch another name")
    return name


def _has(repository: Repository, commit: str) -> bool:
    return repository.offline().resolve(f"{commit}^{{commit}}") is not None
