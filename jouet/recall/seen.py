"""Note the sessions that a hook has seen, so that the next query reads them first.

A mark also holds what a transcript may lack, and what can't be learned once a worktree is gone.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from jouet.base.caller import Caller

ON_A_BRANCH = "ref: refs/heads/"


class Mark(NamedTuple):
    session: str
    folder: str
    """The top of the worktree, or else the folder that the hook ran in."""
    common_dir: str = ""
    branch: str = ""


def note(caller: Caller, session: str) -> None:
    mark = Mark(session, str(caller.cwd))
    if worktree := caller.worktree:
        head = (worktree.git_dir / "HEAD").read_text("utf-8", "replace").strip()
        # With reftable, the file names no real branch.
        is_named = head.startswith(ON_A_BRANCH) and not head.endswith("/.invalid")
        branch = head.removeprefix(ON_A_BRANCH) if is_named else ""
        mark = Mark(session, str(worktree.root), str(worktree.common_dir), branch)
    folder = _folder(caller)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / f"{crc32(ascii(session).encode()):08x}").write_text(json.dumps(mark))


def any_waiting(caller: Caller) -> bool:
    return any(_folder(caller).glob("*"))


class Waiting:
    """The marks as they are now."""

    def __init__(self, caller: Caller) -> None:
        self.marks: dict[str, Mark] = {}
        self._written: dict[Path, int] = {}
        for path in _folder(caller).glob("*"):
            with suppress(OSError, ValueError, TypeError):
                self._written[path] = path.stat().st_mtime_ns
                mark = Mark(*map(str, json.loads(path.read_bytes())))
                self.marks[mark.session] = mark

    def clear(self) -> None:
        """A mark that a hook has written again meanwhile stays."""
        for path, written in self._written.items():
            with suppress(FileNotFoundError):
                if os.stat(path).st_mtime_ns == written:
                    path.unlink()


def _folder(caller: Caller) -> Path:
    return caller.places.state / "recall-seen"
