"""Define the options by which commands choose past sessions."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

SessionName = Annotated[
    str | None,
    typer.Argument(metavar="[SESSION]", help="An id, the start of one, or a transcript's path."),
]
Last = Annotated[
    bool, typer.Option("--last", help="The latest session. Inside a session, that session.")
]
Since = Annotated[
    str | None,
    typer.Option(
        metavar="TIME",
        help="Sessions written since then: 12h, 7d, 2w, yesterday, a date or RFC 3339.",
    ),
]
Project = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Sessions in this folder or below it, in any worktree."),
]
Harness = Annotated[
    str | None,
    typer.Option(
        "--harness", "--agent", metavar="AGENT", help="An agent's name, recorded, or all."
    ),
]
Everywhere = Annotated[
    bool, typer.Option("--all", help="The sessions of every repository, even one that is gone.")
]


def scope(project: Path | None) -> str:
    """Say that a command covers the whole machine, unless `--project` has narrowed it."""
    return (
        "" if project else "This covers every project on this machine; `--project .` only this one."
    )
