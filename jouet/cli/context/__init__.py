"""Implement `jouet context`. Each subcommand imports the feature that it needs when it runs."""

from jouet.cli import output
from jouet.cli.context import applying, probe, showing

app = output.group()
app.callback(invoke_without_command=True)(showing.context)
app.command()(applying.apply)
app.command()(applying.revert)
app.command()(applying.dismiss)
app.command()(probe.probe)
