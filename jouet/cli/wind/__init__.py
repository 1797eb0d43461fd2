"""Implement `jouet wind`. Each subcommand imports the feature that it needs when it runs."""

from jouet.cli import output
from jouet.cli.wind import memories, notes, reviews

app = output.group()
app.callback(invoke_without_command=True)(notes.wind)
app.command("show")(notes.show_note)
app.command("adopt")(notes.adopt)
app.command("dismiss")(notes.dismiss)
app.command("effect")(notes.effect)
app.command("digest")(reviews.digest)
app.command("import")(notes.import_sessions)
app.command("memories")(memories.memories)
app.command("review")(reviews.review)
app.command("propose")(reviews.propose)
app.command("plan")(reviews.plan)
app.command("claim")(reviews.claim)
app.command("release")(reviews.release)
