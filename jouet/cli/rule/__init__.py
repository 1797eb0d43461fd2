"""Implement `jouet rule`. Each subcommand imports the feature that it needs when it runs."""

from jouet.cli import output
from jouet.cli.rule import inspecting, writing

app = output.group()
app.info.help = "List, write, test and trust rules."
app.command("list")(inspecting.list_)
app.command("show")(inspecting.show_)
app.command("new")(writing.new)
app.command("test")(inspecting.test)
app.command("promote")(writing.promote)
app.command("disable")(writing.disable)
app.command("enable")(writing.enable)
app.command("mode")(writing.mode)
app.command("allow")(writing.allow)
app.command("rm")(writing.remove)
app.command("log")(inspecting.log)
app.command("gap")(writing.gap)
app.command("trust")(writing.trust)
app.command("untrust")(writing.untrust)
