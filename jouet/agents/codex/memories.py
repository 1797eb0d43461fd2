"""Codex's memories hold for every project. Its database has only what it has yet to distil."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from jouet.agents.wiring import wiring

FILES = ("AGENTS.md", "memories/MEMORY.md", "memories/memory_summary.md")


def files(env: Mapping[str, str]) -> Iterator[tuple[Path, Path | None]]:
    home = wiring("codex", env).folder
    return ((home / name, None) for name in FILES)


def project(folder: Path) -> Path | None:
    return None
