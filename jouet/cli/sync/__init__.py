"""`jouet sync`."""

from jouet.cli import output
from jouet.cli.sync import enabling, moving, resolve

app = output.group()
app.callback(invoke_without_command=True)(moving.sync)
app.command("init")(moving.init)
app.command("status")(moving.status)
app.command("enable")(enabling.enable)
app.command("disable")(enabling.disable)
app.command("resolve")(resolve.resolve)
