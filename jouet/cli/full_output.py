"""Implement `jouet full-output`."""

import sys
from typing import Annotated

from typer import Argument

from jouet.cli import here, output
from jouet.context.compression import outputs


def full_output(
    id: Annotated[str, Argument(metavar="ID", help="From the last line of a shortened output.")],
) -> None:
    """Print all of an output that was shortened, without its secrets."""
    text = outputs.whole(here.caller(needs_settings=False), id)
    if not output.as_json:
        sys.stdout.write(text)
    output.show({"output": text})
