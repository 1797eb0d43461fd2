"""Find where the trust in a repository is stored, even after the repository has moved.

The folder has a random name, and an empty file of that name in the git dir points to it. The file
moves with the repository and no clone has it. An archive can bring such a file, but can't guess a
name that leads anywhere. The folder lists the paths at which the git dir has been.
"""

from __future__ import annotations

import json
import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from jouet.base import files, locks
from jouet.base.caller import Caller
from jouet.base.places import Worktree

POINTERS = "jouet/trust"  # In the common git dir. Each user or container has a pointer of its own.
PATHS = "paths.json"
PATIENCE_SECONDS = 2


def trust_folder(caller: Caller) -> Path:
    return caller.places.state / "trust"


def locked(caller: Caller) -> AbstractContextManager[None]:
    return locks.locked(caller.places.state / "trust.flock", PATIENCE_SECONDS)


def worktree_of(caller: Caller) -> Worktree | None:
    """Find the caller's worktree, even a linked one whose main worktree has moved away."""
    if caller.worktree:
        return caller.worktree
    for root in (caller.cwd, *caller.cwd.parents):
        if os.path.isfile(f"{root}/.git"):
            with suppress(OSError):
                pointer = os.fsdecode((root / ".git").read_bytes().rstrip(b"\r\n"))
                git_dir = Path(os.path.normpath(root / pointer.removeprefix("gitdir: ")))
                if git_dir.parent.name == "worktrees":
                    return Worktree(root, git_dir, git_dir.parent.parent)
    return None


def find(caller: Caller, worktree: Worktree) -> Path | None:
    common_dir = real(worktree.common_dir)
    if caller.worktree:
        return _pointed_to(caller, common_dir)
    for record in trust_folder(caller).glob(f"*/{PATHS}"):
        folder = record.parent
        if common_dir in _paths(folder) and not os.path.exists(_pointer(common_dir, folder)):
            return folder
    return None


def is_settled(folder: Path, common_dir: Path) -> bool:
    return _paths(folder)[-1:] == [real(common_dir)]


def settle(caller: Caller, common_dir: Path) -> Path:
    """Make the repository's folder, or note that the repository has moved. Hold the lock for this.

    A copy of a repository gets a copy of the folder, so that each can go its own way.
    """
    here = real(common_dir)
    folder = _pointed_to(caller, here)
    paths = _paths(folder) if folder else []
    if folder is None or any(_is_another_copy(path, here, folder) for path in paths[-1:]):
        folder, paths = _create(caller, here, folder), []
    if paths[-1:] != [here]:
        paths = [*(path for path in paths if path != here), here]
        files.replace(folder / PATHS, json.dumps(paths).encode())
    return folder


def real(path: Path) -> str:
    return os.path.realpath(path)


def _create(caller: Caller, common_dir: str, original: Path | None) -> Path:
    folder = trust_folder(caller) / os.urandom(16).hex()
    files.replace(_pointer(common_dir, folder), b"")
    if original is None:
        folder.mkdir(mode=0o700, parents=True)
        return folder
    import shutil

    draft = folder.with_suffix(".new")
    shutil.copytree(original, draft, ignore=shutil.ignore_patterns(PATHS))
    draft.rename(folder)
    _pointer(common_dir, original).unlink()
    return folder


def _pointed_to(caller: Caller, common_dir: str) -> Path | None:
    try:
        names = sorted(os.listdir(f"{common_dir}/{POINTERS}"))
    except OSError:
        return None
    return next(filter(os.path.isdir, (trust_folder(caller) / name for name in names)), None)


def _is_another_copy(there: str, here: str, folder: Path) -> bool:
    return os.path.exists(_pointer(there, folder)) and not os.path.samefile(there, here)


def _pointer(common_dir: str, folder: Path) -> Path:
    return Path(common_dir, POINTERS, folder.name)


def _paths(folder: Path) -> list[str]:
    try:
        return [path for path in json.loads((folder / PATHS).read_bytes()) if type(path) is str]
    except (OSError, ValueError, TypeError):
        return []
