"""Give a folder that is not in git a git dir elsewhere, so that its files can be saved."""

from __future__ import annotations

import subprocess
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.locks import locked

PATIENCE_SECONDS = 5


def opened(caller: Caller) -> Caller | None:
    """Return the caller as git should see it, if files of its folder or one above were saved."""
    for folder in () if caller.worktree else (caller.cwd, *caller.cwd.parents):
        if (_git_dir(caller, folder) / "info/exclude").exists():
            return _in_git(caller, folder)
    return None


def created(caller: Caller, ignored: Iterable[str]) -> Caller:
    git_dir = _git_dir(caller, caller.cwd)
    git_dir.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(git_dir.with_suffix(".lock"), PATIENCE_SECONDS):
        if not (git_dir / "info/exclude").exists():
            init = ["git", "init", "--quiet", "--template="]
            env = _in_git(caller, caller.cwd).env
            subprocess.run(init, cwd=caller.cwd, env=env, check=True, capture_output=True)
            (git_dir / "info").mkdir(exist_ok=True)
            (git_dir / "info/exclude").write_text("".join(f"{name}\n" for name in sorted(ignored)))
    return _in_git(caller, caller.cwd)


def is_ours(git_dir: Path, caller: Caller) -> bool:
    return git_dir.resolve().parent == (caller.places.state / "folders").resolve()


def _in_git(caller: Caller, folder: Path) -> Caller:
    places = {"GIT_DIR": str(_git_dir(caller, folder)), "GIT_WORK_TREE": str(folder)}
    return Caller(caller.cwd, {**caller.env, **places}, caller.pid, caller.clock)


def _git_dir(caller: Caller, folder: Path) -> Path:
    return caller.places.state / "folders" / f"{sha256(bytes(folder)).hexdigest()[:16]}.git"
