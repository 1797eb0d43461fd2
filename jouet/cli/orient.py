from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jouet.cli import here
from jouet.cli.output import show
from jouet.files import read_text
from jouet.notes import block, serving


def orient(
    request: Annotated[list[str], Argument(help="What you are about to do. - is stdin.")],
    budget: Annotated[
        int | None, Option(min=1, metavar="TOKENS", help="Instead of notes.budget_tokens.")
    ] = None,
) -> None:
    """Print the few fresh code notes that help with a request, or nothing."""
    caller = here.caller()
    piped = request == ["-"]
    text = read_text(Path("/dev/stdin"), errors="replace") if piped else " ".join(request)
    answer = serving.orient(caller, text, budget=budget, session=caller.session, via="command")
    show(answer, block.render(answer), keep="notes")
