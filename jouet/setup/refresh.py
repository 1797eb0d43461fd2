"""Notice an upgrade, and bring what setup wrote for the user up to date.

Session starts and commands ask whether that is due, which costs a few `stat` calls. `upgrade` has
the changes themselves, and is loaded only then.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from jouet import __version__, agents
from jouet.agents.description import data_file, described
from jouet.base import files, locks
from jouet.base.caller import Caller
from jouet.base.errors import Precondition, Problem
from jouet.setup import launcher

# The files from which setup makes its entries. A development install changes with no new version.
SOURCES = ("setup/launcher.py", "setup/launcher.sh", "setup/skill.md")


def if_due(caller: Caller, agent: str | None = None) -> bool:
    """Refresh, and say whether it did. `agent` is the one whose hook is asking, if any."""
    if not (_was_set_up(caller, agent) and _is_due(caller)):
        return False
    lock = _record_path(caller).with_suffix(".lock")
    if os.path.exists(caller.places.state) and not os.access(caller.places.state, os.W_OK):
        return False  # A sandbox, which keeps the agents' files from us too.
    with suppress(locks.Busy), locks.locked(lock, 0):
        if _is_due(caller):
            _refresh(caller)
            return True
    return False


def news(caller: Caller) -> Iterator[Problem]:
    """What the last refresh did, and what it could not do."""
    return (Problem(*row) for row in _record(caller).get("news", ()))


def _refresh(caller: Caller) -> None:
    from jouet.setup import upgrade

    done = upgrade.apply(caller)
    record = {
        "install": _install(),
        "waiting_for": {path: _state_of(path) for path in done.waiting_for},
        # A second try must not push out news that no session has shown yet.
        "news": done.news or [one for one in news(caller) if one.code == "refreshed"],
    }
    files.replace(_record_path(caller), json.dumps(record).encode())


def _was_set_up(caller: Caller, agent: str | None) -> bool:
    if os.path.exists(caller.places.state / "setup.json") or launcher.VARIABLE in caller.env:
        return True
    if agent is None:
        return False
    with suppress(OSError, Precondition):
        settings = files.read_bytes(agents.get(agent).settings(caller.env).file()) or b""
        return b"jouet/hook/client.py" in settings
    return False


def _is_due(caller: Caller) -> bool:
    path = launcher.path(caller)
    named = launcher.install_in(path)
    # Only the launcher's own install refreshes, so that two never undo each other's work. A
    # launcher that names none was emptied on purpose.
    if named.is_another_one() if named else os.path.exists(path):
        return False
    record = _record(caller)
    waiting = record.get("waiting_for", {})
    return record.get("install") != _install() or any(_state_of(p) != waiting[p] for p in waiting)


def _install() -> list[object]:
    package = launcher.THIS_INSTALL.package
    sources = [*(f"{package}/{name}" for name in SOURCES), *map(data_file, described())]
    return [__version__, package, *(os.stat(path).st_mtime_ns for path in sources)]


def _state_of(path: str) -> list[int] | None:
    """It changes when a file is edited or removed, or becomes writable."""
    try:
        folder = os.path.dirname(os.path.realpath(path))
        return [os.stat(path).st_ctime_ns, os.stat(folder).st_mode, os.access(folder, os.W_OK)]
    except OSError:
        return None


def _record(caller: Caller) -> dict[str, Any]:
    try:
        return dict(json.loads(_record_path(caller).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}  # Refreshing again does no harm.


def _record_path(caller: Caller) -> Path:
    return caller.places.state / "refreshed.json"
