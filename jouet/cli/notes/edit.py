import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jouet.cli import here, output
from jouet.errors import Usage
from jouet.notes import batch, edit_page, editing, store
from jouet.text import printable


def edit(
    id: Annotated[str, Argument(help="A note's id, or the start of it.")],
    title: Annotated[str | None, Option(help="The new title.")] = None,
    body: Annotated[str | None, Option(help="The new body, true of the code as it is.")] = None,
    kind: Annotated[str | None, Option(help="map, howto, rule or behavior.")] = None,
    file: Annotated[Path | None, Option(help="JSON with the fields to change. - is stdin.")] = None,
) -> None:
    """Change a note. With no option, open it in $VISUAL or $EDITOR."""
    checkout = here.checkout()
    note = store.get(checkout, id)
    flags = {"title": title, "body": body, "kind": kind}
    given = {field: value for field, value in flags.items() if value is not None}
    if file or given:
        in_file = edit_page.fields(batch.text_of(file)) if file else {}
        edited = editing.edit(checkout, note, in_file | given)
    elif sys.stdin and sys.stdin.isatty():
        edited = edit_page.edit_by_hand(checkout, note)
    else:
        raise Usage("an editor needs a terminal", hint="pass --title, --body, --kind or --file")
    output.show(
        {"notes": [edited.note], "edited": edited.fields, "dropped": edited.dropped},
        f"Changed the {', '.join(edited.fields)} of {note.id}." if edited.fields else "No change.",
        *(f"It no longer rests on {printable(pointer)}." for pointer in edited.dropped),
    )
