from pathlib import Path
from typing import Annotated

from typer import Argument

from jouet.cli import here
from jouet.cli.output import Table, show
from jouet.notes import adding, batch
from jouet.text import some


def add(
    file: Annotated[
        Path, Argument(help="One JSON note, one on each line, or an array. - is stdin.")
    ],
) -> None:
    """Store notes: all of them, or none if one is refused.

    A kind is map, howto, rule or behavior. A note rests on the code named in its body or deps.

    \b
    {"kind": "rule", "title": "Totals are rounded once",
     "body": "shop/cart.py:Cart.total rounds the sum. Never round a line.",
     "answers": ["Why is the total a cent off?"]}
    """
    checkout = here.checkout()
    results = adding.add(checkout, batch.read(batch.text_of(file)))
    notes = [
        {"id": n.id, "kind": n.kind, "title": n.title, "deps": n.deps, "outcome": outcome}
        for n, outcome in results
    ]
    rows = [
        (note.id, outcome, note.title, some([dep.pointer for dep in note.deps]))
        for note, outcome in results
    ]
    table = Table(("id", "outcome", "title", "rests on"), rows, "The input holds no note.")
    show({"notes": notes}, table, keep="notes")
