"""Keep each check run in a small file in the git dir, until it is stored in a ref.

A file's name follows from its run, so parallel hooks need no lock and writing one twice does no
harm. Names sort by age and say whose run it was, so a reader opens only the files that it wants.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

NEW, STORED = "jouet/checks/new", "jouet/checks/stored"
KEPT = 500  # In each of the two folders.


class Name(NamedTuple):
    run: str
    """The same for every report of one run, and in the order in which runs started."""
    final: str
    """`1` once the agent has given a status, which sorts after the `0` that it replaces."""
    kind: str
    worktree: str
    session: str

    def __str__(self) -> str:
        return ".".join(self)


def tag(text: object) -> str:
    """A short stand-in for any text, fit for a file's name."""
    return f"{crc32(ascii(str(text)).encode()):08x}"


def add(common_dir: Path, name: Name, fields: Mapping[str, object]) -> None:
    write(common_dir / NEW / str(name), {k: v for k, v in fields.items() if v is not None})
    _trim(common_dir / NEW)


def write(path: Path, value: object) -> None:
    """No reader sees half of it. There is no fsync, which a hook has no time for."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}")
    try:
        draft.write_text(json.dumps(value), "ascii")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def names(folder: Path) -> list[Name]:
    """Oldest first."""
    try:
        parts = (name.split(".") for name in sorted(os.listdir(folder)))
    except FileNotFoundError:
        return []
    return [Name(*fields) for fields in parts if len(fields) == len(Name._fields)]


def newest_first(common_dir: Path) -> list[Name]:
    return sorted(names(common_dir / NEW) + names(common_dir / STORED), reverse=True)


def read(common_dir: Path, name: Name) -> bytes:
    """Empty if it is gone. A flush moves files in the direction in which this looks."""
    for folder in (NEW, STORED):
        with suppress(FileNotFoundError):
            return (common_dir / folder / str(name)).read_bytes()
    return b""


def mark_stored(common_dir: Path, stored: list[Name]) -> None:
    (common_dir / STORED).mkdir(exist_ok=True)
    for name in stored:
        with suppress(FileNotFoundError):
            (common_dir / NEW / str(name)).replace(common_dir / STORED / str(name))
    _trim(common_dir / STORED)


def _trim(folder: Path) -> None:
    for name in names(folder)[:-KEPT]:
        (folder / str(name)).unlink(missing_ok=True)
