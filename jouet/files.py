"""Reading files that people edit, and replacing files so that no reader sees half of one."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from jouet.errors import Precondition

MAX_TYPED_BYTES = 1 << 20


def read_text(path: Path, limit: int = MAX_TYPED_BYTES, errors: str = "strict") -> str:
    """UTF-8 with or without a BOM, and any line ends. `limit` is in characters."""
    try:
        with path.open(encoding="utf-8-sig", errors=errors) as file:
            text = file.read(limit + 1)
    except UnicodeDecodeError as error:
        raise Precondition(f"{path} is not UTF-8 text; save it as UTF-8") from error
    if len(text) > limit:
        raise Precondition(f"{path} is larger than {limit >> 10} KiB")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise Precondition(f"{path} is not valid TOML: {error}") from error


def replace(path: Path, data: bytes) -> None:
    """Write, fsync, rename. A symlink is written through, and a file keeps its permissions."""
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # A pipe or a device, which a rename would destroy.
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".jouet-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                os.fchmod(file.fileno(), path.stat().st_mode & 0o7777)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if draft.exists():
            draft.unlink()
