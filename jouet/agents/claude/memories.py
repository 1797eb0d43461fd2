"""Claude Code keeps a folder of notes for each project, and one file for all of them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from jouet.agents.wiring import wiring
from jouet.base.errors import Precondition

INDEX = "MEMORY.md"
TRANSCRIPTS_TRIED = 5


def files(env: Mapping[str, str]) -> Iterator[tuple[Path, Path | None]]:
    home = wiring("claude", env).folder
    yield home / "CLAUDE.md", None
    for folder in home.glob("projects/*/memory"):
        yield from ((note, folder.parent) for note in folder.glob("*.md") if note.name != INDEX)


def project(folder: Path) -> Path | None:
    """The directory that `folder` is named after. The name alone can't tell `a/b` from `a-b`."""
    visited = list(_session_directories(folder))
    around = (path for cwd in visited for path in (cwd, *cwd.parents))
    named = next((path for path in around if _flat(str(path)) == folder.name), None)
    # A very long name is cut and given a hash, so only a transcript can place it.
    return named or next(_spelled(Path("/"), folder.name), None) or next(iter(visited), None)


def _flat(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", name)


def _session_directories(folder: Path) -> Iterator[Path]:
    from jouet.agents.claude.transcript import header
    from jouet.agents.json_lines import Lines

    for transcript in islice(folder.glob("*.jsonl"), TRANSCRIPTS_TRIED):
        with suppress(Precondition):
            if (found := header(Lines(transcript))) and found.cwd:
                yield Path(found.cwd)


def _spelled(parent: Path, rest: str) -> Iterator[Path]:
    """The directories below `parent` whose path from there flattens to `rest`."""
    if not rest:
        yield parent
        return
    with suppress(OSError):
        for child in sorted(parent.iterdir()):
            step = _flat(f"/{child.name}")
            if f"{rest}-".startswith(f"{step}-") and child.is_dir():
                yield from _spelled(child, rest.removeprefix(step))
