import json

import msgspec

from jouet.cli import here
from jouet.cli.output import show, warn
from jouet.notes import index


def export() -> None:
    """Print every note, archived ones too, as a line that `jouet notes add` takes back."""
    notes, damaged = index.using(here.caller(), lambda mirror: (mirror.notes(), mirror.damaged()))
    warn(*damaged)
    lines = "\n".join(json.dumps(msgspec.to_builtins(note)) for note in notes)
    show({"notes": notes}, lines, exit_code=int(bool(damaged)))
