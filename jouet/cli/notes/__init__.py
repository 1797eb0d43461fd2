"""`jouet notes`. Only the module of the subcommand that is chosen is loaded."""

from jouet.cli import output

app = output.group()


@app.callback()
def notes() -> None:
    """Keep notes about the code that know when they are stale."""
