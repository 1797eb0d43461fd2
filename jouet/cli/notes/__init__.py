"""List the subcommands of `jouet notes`.

Only the module of the subcommand that is chosen is loaded.
"""

SUMMARY = "Keep notes about the code that know when they are stale."
# Each subcommand has its function or Typer app in this package, and its line of help.
SUBCOMMANDS = {
    "add": ("writing.add", "Store notes from a JSON file."),
    "import": ("importing.import_notes", "Make notes from the documents that name code."),
    "list": ("reading.list_notes", "List the notes, with their status here."),
    "show": ("reading.show_note", "Show a note, what it rests on and its history."),
    "edit": ("writing.edit", "Change a note."),
    "rm": ("writing.rm", "Remove notes."),
    "archive": ("writing.archive_notes", "Stop serving notes, and keep them."),
    "restore": ("writing.restore", "Bring back archived, retired or removed notes."),
    "export": ("reading.export", "Print the notes in the form that `add` takes."),
    "check": ("reading.check", "Show which notes are stale in this worktree."),
    "confirm": ("writing.confirm", "Accept the code that a note rests on as it is now."),
    "find": ("reading.find", "Show a definition, its callers and callees, and its notes."),
    "drilldown": ("reading.drilldown_note", "Show a note with the code that it rests on."),
    "distill": ("learning.distill", "Turn one session into notes."),
    "mine": ("learning.mine", "Turn merged pull requests and commits into notes."),
    "verify": ("learning.verify", "Have a model check stale notes against the code."),
    "maintain": (
        "learning.maintain",
        "Verify stale notes, and tidy up the others.",
    ),
    "behavior": ("behavior.app", "Write down what the code must do."),
    "touched": ("behavior.touched", "List the behaviors and rules that a change touches."),
    "skills": ("skills.app", "Keep a card for each skill, and check it against the code."),
    "usage": ("usage.usage", "Show how often notes were served, and why not."),
    "model": ("model.app", "Download the model that ranks by meaning."),
}
