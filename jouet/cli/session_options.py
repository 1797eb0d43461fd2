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
    typer.Option(metavar="TIME", help="Sessions written since then: 12h, 7d, a date or RFC 3339."),
]
Project = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Sessions in this folder or below it, in any worktree."),
]
Harness = Annotated[
    str | None, typer.Option(metavar="AGENT", help="An agent's name, recorded, or all.")
]
Everywhere = Annotated[
    bool, typer.Option("--all", help="The sessions of every repository, even one that is gone.")
]
