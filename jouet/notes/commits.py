"""What notes ask git about commits. A name may come from anyone's note, or be anything at all."""

from __future__ import annotations

import re

from gitstate import Repository
from jouet.notes.code import MAX_FILE_BYTES

USUAL_BRANCHES = ("main", "master")
LOCAL_BRANCHES = tuple(f"refs/heads/{name}" for name in USUAL_BRANCHES)


def named(repository: Repository, *names: str) -> str | None:
    """The commit that the first of `names` to name one does."""
    for name in names:
        if not name.startswith("-") and "\0" not in name:
            done = repository.attempt("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")
            if is_id(commit := done.stdout.decode(errors="replace").strip()):
                return commit
    return None


def is_id(text: str | None) -> bool:
    return bool(text and re.fullmatch("[0-9a-f]{7,64}", text))


def head(repository: Repository) -> str | None:
    """None before the first commit."""
    return named(repository, "HEAD")


def default_branch(repository: Repository) -> str | None:
    """The commit at its tip. A local branch counts only if there is no remote to push it to."""
    remotes = repository.git("remote").decode(errors="replace").split()
    if not remotes:
        return named(repository, *LOCAL_BRANCHES)
    remote = remotes[0] if len(remotes) == 1 else "origin"
    refs = (f"refs/remotes/{remote}/{name}" for name in ("HEAD", *USUAL_BRANCHES))
    return named(repository, *refs)


def file_at(repository: Repository, commit: str, path: str) -> bytes | None:
    """None if it is not there, or is over `MAX_FILE_BYTES`."""
    done = repository.attempt("cat-file", "blob", f"{commit}:{path}")
    return None if done.returncode or len(done.stdout) > MAX_FILE_BYTES else done.stdout
