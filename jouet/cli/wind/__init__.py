"""`jouet wind`. Each subcommand imports the feature that it needs when it runs."""

from jouet.cli import output
from jouet.cli.wind import digest, effect, importing, memories, notes, reviews

app = output.group()
app.callback(invoke_without_command=True)(notes.wind)
app.command("show")(notes.show)
app.command("adopt")(notes.adopt)
app.command("dismiss")(notes.dismiss)
app.command("effect")(effect.effect)
app.command("digest")(digest.digest)
app.command("import")(importing.import_sessions)
app.command("memories")(memories.memories)
app.command("review")(reviews.review)
app.command("propose")(reviews.propose)
app.command("plan")(reviews.plan)
app.command("claim")(reviews.claim)
app.command("release")(reviews.release)
