"""Choose which files of the config folder belong in its history."""

from __future__ import annotations

import os
import stat
from pathlib import Path
from typing import NamedTuple

from jouet.base import files
from jouet.base.errors import Precondition

TRACKED = ("config.toml", "routines", "rules")
DROPPINGS = ("~", "#", ".swp", ".swo", ".bak", ".orig", ".rej", ".tmp")
MAX_FILE_BYTES = files.MAX_TYPED_BYTES
MAX_FILES = 5000
STAMP = "jouet-stamp"  # In the git dir: the fingerprint of the files as they were last recorded.
JOURNAL = "jouet-arrival"  # In the git dir, for as long as a sync has files left to write.
BRANCH = "refs/heads/main"

Listing = dict[str, os.stat_result | None]
"""Each tracked path, with None for one that is there but out of reach, such as a dead symlink."""


class Recorded(NamedTuple):
    commit: str | None = None
    left_out: tuple[str, ...] = ()
    """A line for each file that could not be committed. History keeps its last good version."""


class Unfit(Exception):
    """Why a file stays out of history."""


def read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Unfit(f"it can't be read ({error.strerror})") from error


def admit(path: str, content: bytes) -> None:
    from jouet.base.redact import for_folder, holds_secret

    if not path.isprintable():
        raise Unfit("its name is not printable text")
    if len(content) > MAX_FILE_BYTES:
        raise Unfit(f"it is larger than {MAX_FILE_BYTES >> 10} KiB")
    with for_folder("/"):  # No repository has a say in which of the user's files are kept.
        is_secret = holds_secret(content.decode(errors="replace"))
    if is_secret:
        raise Unfit("it holds a secret")


def scan(folder: Path) -> Listing:
    if folder.is_symlink() and not folder.exists():
        return dict.fromkeys(TRACKED)
    listing: Listing = {}
    waiting: list[tuple[str, tuple[tuple[int, int], ...]]] = [(name, ()) for name in TRACKED]
    while waiting:
        path, above = waiting.pop()
        try:
            found = os.stat(f"{folder}/{path}")
            if stat.S_ISREG(found.st_mode):
                listing[path] = found
            # A symlink may lead back to a folder that we are inside.
            elif stat.S_ISDIR(found.st_mode) and (key := (found.st_dev, found.st_ino)) not in above:
                names = filter(_is_tracked, os.listdir(f"{folder}/{path}"))
                waiting += ((f"{path}/{name}", (*above, key)) for name in names)
        except OSError:
            if os.path.lexists(f"{folder}/{path}"):
                listing[path] = None
        if len(listing) + len(waiting) > MAX_FILES:
            raise Precondition(f"{folder} holds more than {MAX_FILES} rule and routine files")
    return listing


def covers(path: str) -> bool:
    """Whether a path in a commit is one that `scan` could find."""
    top, *rest = path.split("/")
    return top in TRACKED and all(map(_is_tracked, rest))


def _is_tracked(name: str) -> bool:
    return not (name.startswith(".") or name.endswith(DROPPINGS) or name == "config.local.toml")


def fingerprint(listing: Listing) -> bytes:
    marks = (
        (path, found and (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))
        for path, found in listing.items()
    )
    return ascii(sorted(marks)).encode()
