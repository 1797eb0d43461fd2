"""The default branch, and whether the code in a worktree has been merged into it."""

from __future__ import annotations

import re
from collections.abc import Collection

from jouet.checkout import Checkout

USUAL_NAMES = ("main", "master")


def default_branch(checkout: Checkout) -> str | None:
    """The commit at its tip. A local branch counts only if there is no remote to push it to."""
    remotes = checkout.repository.git("remote").decode(errors="replace").split()
    if remotes:
        remote = remotes[0] if len(remotes) == 1 else "origin"
        refs = [f"refs/remotes/{remote}/{name}" for name in ("HEAD", *USUAL_NAMES)]
    else:
        refs = [f"refs/heads/{name}" for name in USUAL_NAMES]
    return next(filter(None, (commit_named(checkout, ref) for ref in refs)), None)


def commit_named(checkout: Checkout, name: str) -> str | None:
    """`name` may be anything at all."""
    if name.startswith("-") or "\0" in name:
        return None
    done = checkout.repository.attempt("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")
    commit = done.stdout.decode(errors="replace").strip()
    return commit if re.fullmatch("[0-9a-f]+", commit) else None


def is_merged(checkout: Checkout, paths: Collection[str], since: str | None) -> bool:
    """Whether these files are as a commit on the default branch has them.

    Code that is no newer than the commit `since` is not a change that anyone merged: it is what
    an old checkout holds, or the default branch while it waits for a feature.
    """
    tip = default_branch(checkout)
    if not (tip and _reaches(checkout, tip)):
        return False
    if since and (known := commit_named(checkout, since)) and _reaches(checkout, known):
        return False
    quietly = ("--no-optional-locks", "--literal-pathspecs")
    status = ("status", "--porcelain", "--untracked-files=all", "--ignored")
    return not checkout.repository.git(*quietly, *status, "--", *paths)


def _reaches(checkout: Checkout, commit: str) -> bool:
    done = checkout.repository.attempt("merge-base", "--is-ancestor", "HEAD", commit)
    return done.returncode == 0
