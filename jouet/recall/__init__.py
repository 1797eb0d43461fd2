"""This package remembers what was said and done in past sessions, and searches it when asked.

Each session is condensed into one redacted record, in a git repository under the user's data
folder. Queries read an index in the cache, and so load no git library. Hooks import only this
module and `seen`.

    To remember a session   seen, catch_up, condense, written_lines, checkpoints
    To keep it              record, store, repositories
    To find a turn          index, asking, ranking, hits, showing, render
    To quote a session      last_words
    To erase one            forgetting
"""

from __future__ import annotations

import os
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.base.places import Worktree
from jouet.base.settings import RECALL, RECALL_BACKGROUND, RECALL_EXCLUDE
from jouet.base.text import checksum

NAMESPACE = "refs/jouet/recall"
STORE = "store.git"
QUOTED_INSTRUCTIONS = "instructions"  # Wind's cache of what users said, which forgetting erases.
CATCH_UP_SECONDS = 300
CATCH_UP_STAMP = "recall.turn"  # In the state folder.


def data_folder(caller: Caller) -> Path:
    return caller.places.data / "recall"


def cache_folder(caller: Caller) -> Path:
    return caller.places.cache / "recall"


def is_on(caller: Caller) -> bool:
    return caller.settings.all_on(RECALL) and not is_excluded(caller, str(caller.cwd))


def may_quote(caller: Caller, session_id: str, folder: str | None) -> bool:
    """Tell other features whether they may keep the words of a session that ran in `folder`."""
    return not (is_excluded(caller, folder) or is_forgotten(caller, session_id))


def is_forgotten(caller: Caller, session_id: str) -> bool:
    return forgotten_mark(caller, session_id).exists()


def refuse_forgotten(caller: Caller, session_id: str) -> None:
    """Call this before a session's words go to a model. A queued item about it is then dropped."""
    if is_forgotten(caller, session_id):
        raise NotFound(f"session {session_id} was erased with `jouet recall --forget`")


def forgotten_mark(caller: Caller, session_id: str) -> Path:
    return data_folder(caller) / "forgotten" / checksum(session_id)


def undone_mark(caller: Caller, checkpoint_id: str) -> Path:
    """Undo writes `wholly` or `partly` there, so that no query has to open a repository."""
    return data_folder(caller) / "undone" / checksum(checkpoint_id)


def may_be_due(caller: Caller) -> bool:
    """Tell whether to try starting a catch-up, which spares most queries the table of tasks."""
    try:
        age = caller.clock() - (caller.places.state / CATCH_UP_STAMP).stat().st_mtime
    except OSError:
        age = CATCH_UP_SECONDS
    return caller.settings[RECALL_BACKGROUND] and not 0 <= age < CATCH_UP_SECONDS


def require_on(caller: Caller) -> None:
    if not caller.settings[RECALL]:
        raise Precondition(f"recall is off, by the setting {RECALL.key}")
    if is_excluded(caller, str(caller.cwd)):
        raise Precondition(f"recall is off in this folder, by the setting {RECALL_EXCLUDE.key}")


def is_excluded(caller: Caller, folder: str | None) -> bool:
    """Tell whether the folder, or the repository that it is a worktree of, has recall off."""
    listed = caller.settings[RECALL_EXCLUDE]
    if not (listed and folder):
        return False
    places = [Path(folder), Path(os.path.realpath(folder))]
    if worktree := Worktree.around(places[1]):
        places.append(worktree.common_dir)
    named = (caller.places.home / ("" if to == "~" else to.removeprefix("~/")) for to in listed)
    excluded = [spelling for path in named for spelling in (path, os.path.realpath(path))]
    return any(place.is_relative_to(top) for place in places for top in excluded)
