"""List the daemons that pitchfork runs for a worktree."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

from jouet.base import files
from jouet.base.documents import dig
from jouet.base.records import Record
from jouet.base.redact import redact
from jouet.base.settings import PITCHFORK_TIMEOUT_MS

if TYPE_CHECKING:
    from jouet.store.checkout import Checkout

LIST = ("pitchfork", "list", "--project", "--json")
CONFIGS = (
    "pitchfork.toml",
    "pitchfork.local.toml",
    ".config/pitchfork.toml",
    ".config/pitchfork.local.toml",
)
# The statuses in which a daemon has a process, or is about to.
UP = ("running", "waiting", "starting", "restarting")


class Daemon(Record, frozen=True):
    id: str
    status: str
    """pitchfork's own word, which a later version may add to."""
    pid: int | None = None
    error: str | None = None
    port: int | None = None


class Row(Record, frozen=True):
    id: str
    status: str
    namespace: str | None = None
    pid: int | None = None
    error: str | None = None
    active_port: int | None = None


def configured(checkout: Checkout) -> bool:
    return any((checkout.root / name).exists() for name in CONFIGS)


def retries(checkout: Checkout, daemon: Daemon) -> float:
    """How often pitchfork starts it again after an error. Its listing doesn't say."""
    name, times = daemon.id.rpartition("/")[2], 0.0
    last_wins = sorted(CONFIGS, key=lambda file: ("/" not in file, "local" in file))
    for path in filter(Path.exists, map(checkout.root.joinpath, last_wins)):
        match dig(files.read_toml(path), "daemons", name, "retry"):
            case True:
                times = math.inf
            case int(number):
                times = number
    return times


def of_worktree(checkout: Checkout) -> list[Daemon] | None:
    """None if pitchfork isn't installed. Raises `tools.NoAnswer` if it can't be asked."""
    from jouet.base import subprocesses

    caller = checkout.caller
    if not subprocesses.installed(LIST[0], caller.env):
        return None
    # Listing can start pitchfork's supervisor, which a project without pitchfork has no use for.
    if not configured(checkout):
        return []
    seconds = caller.settings[PITCHFORK_TIMEOUT_MS] / 1000
    rows = subprocesses.ask_json(
        LIST, list[Row], cwd=checkout.root, env=caller.env, seconds=seconds
    )
    return [
        Daemon(row.id, row.status, row.pid, row.error and redact(row.error), row.active_port)
        for row in rows
        if (row.namespace or row.id.partition("/")[0]) != "global"
    ]
