"""`jouet rule`. Each subcommand imports the feature that it needs when it runs."""

from jouet.cli import output
from jouet.cli.rule import reading, testing, trusting, writing

app = output.group()
app.info.help = "List, write, test and trust rules."
app.command("list")(reading.list_)
app.command("show")(reading.show_)
app.command("new")(writing.new)
app.command("test")(testing.test)
app.command("promote")(writing.promote)
app.command("log")(reading.log)
app.command("gap")(writing.gap)
app.command("trust")(trusting.trust)
app.command("untrust")(trusting.untrust)
