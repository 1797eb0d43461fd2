"""`jouet wind digest`."""

from __future__ import annotations

from typing import Annotated

import typer

from jouet.cli import here, output
from jouet.cli.selectors import Harness, Last, Project, SessionName, Since
from jouet.errors import Failed

Budget = Annotated[
    int, typer.Option(metavar="N", min=1, help="Tokens for each digest. --json is never cut.")
]


def digest(
    session: SessionName = None,
    last: Last = False,
    since: Since = None,
    project: Project = None,
    harness: Harness = None,
    budget: Budget = 4000,
) -> None:
    """Reduce sessions to their corrections, failures, costs and repeats."""
    from jouet.sessions import catalog
    from jouet.wind import ideas
    from jouet.wind.digest import report, text

    caller = here.caller()
    chosen = catalog.choose(
        caller, session, last=last, since=since, project=project, harness=harness
    )
    found = report(caller, [each.path for each in chosen])
    try:
        ideas.count(caller, found.sessions)
    except (Failed, OSError) as error:
        output.warn(f"what these sessions show about jouet was not kept: {error}")
    output.show(found, "" if output.as_json else text.of(found, budget))
