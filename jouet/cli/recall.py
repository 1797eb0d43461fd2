"""Implement `jouet recall`."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated, NoReturn

from typer import Argument, Option

from jouet.base.caller import Caller
from jouet.base.errors import Precondition, Usage
from jouet.base.text import printable
from jouet.cli import here, output
from jouet.cli.output import progress, show
from jouet.cli.session_options import Everywhere, Harness
from jouet.notes import semantic
from jouet.recall import hits, may_be_due, render, showing

Words = Annotated[list[str] | None, Argument(metavar="[QUERY]...", help="Words, or a question.")]
Since = Annotated[
    str | None, Option(metavar="TIME", help="Turns since then: 12h, 7d, a date or RFC 3339.")
]
File = Annotated[str | None, Option(metavar="PATH", help="Turns that read or changed it.")]
Limit = Annotated[int, Option("--limit", "-n", min=1, max=1000, help="How many turns at most.")]
Show = Annotated[
    str | None, Option("--show", metavar="ID", help="Give this turn and its neighbours.")
]
Budget = Annotated[
    int, Option(min=showing.LEAST_TOKENS, metavar="TOKENS", help="The most that --show gives.")
]
Forget = Annotated[str | None, Option(metavar="SESSION", help="Erase a session for good.")]


def recall(
    query: Words = None,
    everywhere: Everywhere = False,
    since: Since = None,
    file: File = None,
    harness: Harness = None,
    limit: Limit = hits.LIMIT,
    turn: Show = None,
    budget: Budget = showing.BUDGET_TOKENS,
    forget: Forget = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Forget without asking.")] = False,
) -> None:
    """Search what was asked, said and done in this repository's past sessions."""
    is_search = bool(query or since or file or harness)
    if is_search + (turn is not None) + (forget is not None) > 1:
        raise Usage("give only one of a search, --show and --forget")
    caller = here.caller()
    if forget is not None:
        _forget(caller, forget, everywhere=everywhere, yes=yes)
    if turn is not None:
        shown = showing.show(caller, turn, everywhere=everywhere, budget=budget, progress=progress)
        show(shown, render.shown(shown))
    asked = hits.Query(" ".join(query or ()), everywhere, since, file, harness, limit)
    found = hits.search(caller, asked, semantic.for_recall(caller), progress)
    catch_up_later(caller)
    show(found, render.found(found, everywhere=everywhere), keep="hits")


def catch_up_later(caller: Caller) -> None:
    """Sessions that ran without hooks are read only in the background."""
    if may_be_due(caller):
        from jouet.background import runner

        with suppress(OSError):
            runner.start_if_due(caller, "recall")


def _forget(caller: Caller, id: str, *, everywhere: bool, yes: bool) -> NoReturn:
    from jouet.llm.queue import Queue
    from jouet.recall import forgetting
    from jouet.wind.notebook import Notebook

    session = forgetting.choose(caller, id, everywhere=everywhere, progress=progress)
    named = printable(f'session {session.id}, "{session.title}"')
    if not output.confirm(f"Erase {named}, here and wherever recall syncs?", yes=yes):
        raise Precondition(f"nothing was erased of {named}", hint="`--yes` goes ahead")
    was_sent = forgetting.forget(caller, session.id, session.cwd)
    Queue(caller).forget_session(session.id)
    Notebook(caller).forget_session(session.id)
    show(
        {"forgotten": session.id, "left_on_remote": was_sent},
        f"Forgot session {printable(session.id)}. The agent's own transcript is untouched.",
        "The personal repository keeps its copy until `jouet sync` runs in the session's"
        " repository with recall enabled. That erases it by a forced push." * was_sent,
    )
