"""Implement `jouet skill`."""

from importlib.resources import files
from typing import Annotated

from typer import Option

from jouet.cli.output import show
from jouet.setup.skill import NAME, text


def skill(
    contribute: Annotated[
        bool, Option("--contribute", help="Print the optional skill for `jouet share` instead.")
    ] = False,
) -> None:
    """Print the skill that teaches an agent to hand off and pick up. Setup installs it."""
    if contribute:
        name, content = (
            "jouet-contribute",
            (files("jouet.wind.share") / "skill.md").read_text("utf-8"),
        )
    else:
        name, content = NAME, text()
    show({"name": name, "text": content}, content.strip())
