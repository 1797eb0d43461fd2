"""`jouet notes`. Only the module of the subcommand that is chosen is loaded."""

SUMMARY = "Keep notes about the code that know when they are stale."
COMMANDS = {
    "add": "Store notes from a JSON file.",
    "list": "List the notes, with their status here.",
    "show": "Show a note, what it rests on and its history.",
    "edit": "Change a note.",
    "rm": "Remove notes.",
    "archive": "Stop serving notes, and keep them.",
    "restore": "Bring back archived, retired or removed notes.",
    "export": "Print the notes in the form that `add` takes.",
    "check": "Show which notes are stale in this worktree.",
    "confirm": "Accept the code that a note rests on as it is now.",
    "find": "Show a definition, its callers and callees, and its notes.",
    "drilldown": "Show a note with the code that it rests on.",
    "distill": "Turn one session into notes.",
    "mine": "Turn merged pull requests and commits into notes.",
    "verify": "Have a model check stale notes against the code.",
    "maintain": "Verify, phrase, merge and archive notes.",
    "behavior": "Write down what the code must do.",
    "touched": "List the behaviors and rules that a change touches.",
    "skills": "Keep a card for each skill, and check it against the code.",
    "usage": "Show how often notes were served, and why not.",
    "model": "Download the model that ranks by meaning.",
}
