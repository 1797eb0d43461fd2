"""Tell which repository a session is filed under, and which sessions a query here may see.

A session whose folder is in no repository, or is gone, is filed under an id made of that folder.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.places import Worktree
from jouet.recall.record import key_of
from jouet.recall.seen import Mark

if TYPE_CHECKING:
    from collections.abc import Iterable

IDS = "jouet/recall-ids"  # In the common git dir. One id a line, and the present one last.
OF_A_FOLDER = "folder-"
ID = re.compile(r"[a-z0-9]+(?:[.-][a-z0-9]+)*")


def of_folder(folder: str) -> str:
    return OF_A_FOLDER + key_of(folder)


def ids(caller: Caller, common_dir: Path) -> list[str]:
    """Return every id that this clone has had, the present one last.

    An id changes with the remote, and is remembered until git's config does, since asking costs
    several processes.
    """
    path, known = common_dir / IDS, []
    with suppress(OSError):
        known = list(filter(ID.fullmatch, path.read_text("ascii", "replace").split()))
        if known and path.stat().st_mtime_ns > (common_dir / "config").stat().st_mtime_ns:
            return known
    if present := _ask_git(caller, common_dir):
        known = [*(id for id in known if id != present), present]
        with suppress(OSError):  # A sandbox may forbid it.
            files.replace(path, "".join(f"{id}\n" for id in known).encode())
    return known


def _ask_git(caller: Caller, common_dir: Path) -> str | None:
    import gitstate
    from jouet.store import repository_id
    from jouet.store.checkout import Checkout

    with suppress(gitstate.GitStateError, Precondition):  # It has no remote and no commit yet.
        repository = gitstate.Repository.find(common_dir, caller.env, git_dir=common_dir)
        return repository_id.of(Checkout(caller, repository))
    return None


def common_dir_of(caller: Caller, cwd: str, mark: Mark | None) -> Path | None:
    """Find the repository that a session ran in, even if its worktree has been removed."""
    exists = os.path.isdir(cwd)
    if not exists and mark and mark.common_dir and Path(cwd).is_relative_to(mark.folder):
        return Path(mark.common_dir)
    if not os.path.isabs(cwd) or "\0" in cwd:
        return None
    worktree = Worktree.around(Path(os.path.realpath(cwd)))
    # A repository of dotfiles must not inherit the sessions of every project that was deleted.
    if worktree is None or (not exists and _holds_home(caller, worktree.root)):
        return None
    return worktree.common_dir


def _holds_home(caller: Caller, folder: Path | str) -> bool:
    return caller.places.home.resolve().is_relative_to(folder)


def seen_from(caller: Caller, unfiled: Iterable[tuple[str, str, str]]) -> list[str]:
    """Return the ids whose sessions belong here.

    `unfiled` has the id, the folder and a starting commit of each folder that has its own id.
    """
    if caller.worktree is None:
        return [of_folder(str(caller.cwd))]
    found = ids(caller, caller.worktree.common_dir)
    if unfiled := list(unfiled):
        from jouet.agents.transcript import Header
        from jouet.sessions.project_folders import ProjectFolders

        root = caller.worktree.root
        project = ProjectFolders(caller, root)
        for id, folder, commit in unfiled:
            if _holds_home(caller, root):
                found += [id] if folder in project.folders else []
            elif project.hold(Header("", "", folder, commit=commit or None)):
                found.append(id)
    return found
