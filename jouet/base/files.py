"""Read files that people edit, and replace a file so that no reader sees half of it."""

from __future__ import annotations

import codecs
import fcntl
import os
import re
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from stat import S_ISREG
from typing import Any, BinaryIO, TypeVar

from jouet.base.errors import Precondition
from jouet.base.places import Places

MAX_TYPED_BYTES = 1 << 20
MAX_KEY_PARTS = 100
KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
MAX_STATE_BYTES = 64 << 20
STDIN = Path("/dev/stdin")

T = TypeVar("T")


def given(name: str | Path) -> Path:
    """A file as a command line names it, where `-` is standard input."""
    return STDIN if str(name) == "-" else Path(name)


def read_start(path: Path, limit: int, errors: str = "replace") -> str:
    """UTF-8 with or without a BOM, and any line ends, up to one character more than `limit`."""
    # Node hands its children a socket for standard input, and a socket can't be opened by name.
    named = path != STDIN
    with open(path if named else 0, encoding="utf-8-sig", errors=errors, closefd=named) as file:
        try:
            return file.read(limit + 1)
        except UnicodeDecodeError as error:
            raise Precondition(f"{path} is not UTF-8 text; save it as UTF-8") from error


def read_text(path: Path, limit: int = MAX_TYPED_BYTES, errors: str = "strict") -> str:
    """The whole of a text, which is refused if it has more than `limit` characters."""
    text = read_start(path, limit, errors)
    if len(text) > limit:
        raise Precondition(f"{path} is larger than {limit >> 10} KiB")
    return text


def read_bytes(path: Path, limit: int = MAX_TYPED_BYTES) -> bytes | None:
    """A file just as it is, for a caller that will write it back. None if there is none."""
    with suppress(FileNotFoundError, NotADirectoryError):
        found = path.stat()
        if not S_ISREG(found.st_mode):
            raise Precondition(f"{path} is not a file")
        if found.st_size > limit:
            raise Precondition(f"{path} is larger than {limit >> 10} KiB")
        return path.read_bytes()
    return None


def read_state(path: Path, shape: type[T], hint: str = "correct or remove it") -> T | None:
    """JSON that jouet wrote, or None. Damage is an error, or the next write would lose the rest."""
    import msgspec

    if (data := read_bytes(path, MAX_STATE_BYTES)) is None:
        return None
    try:
        return msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=shape)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Precondition(f"{path} is damaged: {error}", hint=hint) from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return parse_toml(read_text(path))
    except (ValueError, RecursionError) as error:
        raise Precondition(f"{path} is not valid TOML: {error}") from error


def parse_toml(text: str) -> dict[str, Any]:
    """As `tomllib.loads`, in which a dotted key costs the square of its length."""
    import tomllib

    too_long = rf"(?m)(?:^|[\[{{,])(?:{KEY_PART}\.){{{MAX_KEY_PARTS}}}"
    if text.count(".") >= MAX_KEY_PARTS and re.search(too_long, text):
        raise ValueError(f"a key has more than {MAX_KEY_PARTS} parts")
    return tomllib.loads(text)


def replace(path: Path, data: bytes) -> None:
    """Write, sync, rename, sync. A symlink is written through, and a file keeps its permissions."""
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # A pipe or a device, which a rename would destroy.
        return
    path = path.resolve()
    new_folders = list(takewhile(lambda folder: not folder.exists(), path.parents))
    if new_folders:
        make_folder(path.parent)
    try:
        draft, file = _draft(path.parent)
        with file:
            try:
                if path.exists():
                    os.fchmod(file.fileno(), path.stat().st_mode & 0o7777)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
                draft.replace(path)
            except BaseException:
                if _holds(file.fileno(), draft):
                    draft.unlink()
                raise
        for named in (path, *new_folders):
            _sync_folder(named.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def make_folder(folder: Path) -> None:
    """Make a folder and its parents. If one of those is jouet's own, it is private at once."""
    folder.mkdir(parents=True, exist_ok=True)
    Places.of(os.environ).keep_private()


def _sync_folder(folder: Path) -> None:
    """gitstate does the same, but importing it would slow down every hook that writes a file."""
    with suppress(OSError):  # The file is in place, and some file systems don't sync folders.
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def changed_at(path: str) -> int:
    """Return a file's change time, or 0 for a folder or for nothing."""
    try:
        found = os.lstat(path)
    except (OSError, ValueError):
        return 0
    return 0 if found.st_mode & 0o170000 == 0o040000 else found.st_ctime_ns


def remove_older(folder: Path, than: float) -> None:
    """Remove the files that were last written before that time. Others may be doing the same."""
    for path in folder.glob("*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < than:
                path.unlink()


def _draft(folder: Path) -> tuple[Path, BinaryIO]:
    """A new file under the first free name, locked while it is open.

    A draft that nobody holds is a killed writer's, so each write clears up after the last.
    """
    number = 0
    while True:
        draft = folder / f".jouet-{number}.tmp"
        with suppress(OSError):
            left = os.open(draft, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                if _holds(left, draft):
                    draft.unlink()
            finally:
                os.close(left)
        with suppress(FileExistsError):
            file = draft.open("xb")
            if _holds(file.fileno(), draft):
                return draft, file
            file.close()
        number += 1


def _holds(file: int, name: Path) -> bool:
    """Lock `file`, and say whether it still has this name. Only its holder may change that."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(file), name.lstat())
    except (BlockingIOError, FileNotFoundError):
        return False
