"""`jouet wind`. Each subcommand imports the feature that it needs when it runs."""

from jouet.cli import output
from jouet.cli.wind import digest, importing

app = output.group()
app.info.help = "Digest past sessions, and learn from them."
app.command("digest")(digest.digest)
app.command("import")(importing.import_sessions)
