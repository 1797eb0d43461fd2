from jouet.cli.output import show
from jouet.setup.skill import NAME, text


def skill() -> None:
    """Print the skill that teaches an agent to hand off and pick up. Setup installs it."""
    show({"name": NAME, "text": text()}, text().strip())
