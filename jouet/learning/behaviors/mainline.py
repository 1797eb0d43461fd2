"""Whether the code in a worktree has been merged into the default branch."""

from __future__ import annotations

from collections.abc import Collection

from jouet.checkout import Checkout
from jouet.notes import commits


def is_merged(checkout: Checkout, paths: Collection[str], since: str | None) -> bool:
    """Whether these files are as a commit on the default branch has them.

    Code that is no newer than the commit `since` is not a change that anyone merged: it is what
    an old checkout holds, or the default branch while it waits for a feature.
    """
    tip = commits.default_branch(checkout.repository)
    if not (tip and _reaches(checkout, tip)):
        return False
    if since and (known := commits.named(checkout.repository, since)) and _reaches(checkout, known):
        return False
    quietly = ("--no-optional-locks", "--literal-pathspecs")
    status = ("status", "--porcelain", "--untracked-files=all", "--ignored")
    return not checkout.repository.git(*quietly, *status, "--", *paths)


def _reaches(checkout: Checkout, commit: str) -> bool:
    done = checkout.repository.attempt("merge-base", "--is-ancestor", "HEAD", commit)
    return done.returncode == 0
