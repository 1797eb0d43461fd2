"""`jouet context`. Each subcommand imports the feature that it needs when it runs."""

from jouet.cli import output
from jouet.cli.context import acting, probe, showing

app = output.group()
app.callback(invoke_without_command=True)(showing.context)
app.command()(acting.apply)
app.command()(acting.revert)
app.command()(acting.dismiss)
app.command()(probe.probe)
