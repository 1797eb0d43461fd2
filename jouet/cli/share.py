"""Implement `jouet share`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Argument, Option

from jouet.base.caller import Caller
from jouet.base.errors import Usage
from jouet.base.settings import SHARE_REPO
from jouet.base.text import printable
from jouet.cli import here
from jouet.cli.output import Table, show

if TYPE_CHECKING:
    from jouet.wind.share.posting import Draft


def share(
    name: Annotated[
        str | None,
        Argument(metavar="[RULE | KEY]", help="A rule of yours, or with --idea, an idea's key."),
    ] = None,
    idea: Annotated[bool, Option("--idea", help="The idea KEY, or the most pressing.")] = False,
    listing: Annotated[bool, Option("--list", help="List the ideas that are ready.")] = False,
    redact: Annotated[
        list[str] | None, Option(metavar="WORD", help="Replace this too. Repeatable.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Post it, with your GitHub login.")] = False,
) -> None:
    """Offer a proven rule, or an idea, to others. Without --yes, nothing is sent."""
    from jouet.wind.share import posted_ideas, posting, ready
    from jouet.wind.share import ready as proven

    if listing and (name or idea or redact or yes):
        raise Usage("--list takes nothing else")
    if not (name or idea or listing):
        raise Usage("give a RULE, --idea [KEY] or --list")
    caller = here.caller()
    if listing:
        _list(caller)
    if name and not idea:
        chosen = proven.idea(caller, name)
        posted_ideas.refuse_shared(caller, chosen.key)
    else:
        chosen = ready.choose(caller, name, to_post=yes)
    draft = posting.draft(caller, chosen, redact or ())
    _post(caller, draft) if yes else _preview(caller, draft)


def _list(caller: Caller) -> NoReturn:
    from jouet.wind.share import ready

    columns = ("key", "goes_to", "count", "title")
    rows = [(idea.key, idea.goes_to, idea.count, idea.title) for idea in ready.ideas(caller)]
    listed = [dict(zip(columns, row, strict=True)) for row in rows]
    show({"ideas": listed}, Table(("key", "goes to", "seen", "title"), rows, "No idea is ready."))


def _preview(caller: Caller, draft: Draft) -> NoReturn:
    repo = caller.settings[SHARE_REPO]
    where = printable(repo) or "share.repo, which is not set"
    show(
        {"draft": draft, "repo": repo},
        f"Title: {draft.title}\n\n{draft.text}\n",
        f"Anonymizing changed:\n{draft.diff}\n" if draft.diff else "Anonymizing changed nothing.\n",
        f"Nothing was sent. --yes posts {draft.key} among the {draft.goes_to}s of {where}.",
    )


def _post(caller: Caller, draft: Draft) -> NoReturn:
    from jouet.wind.share import posting

    post = posting.post(caller, draft)
    posted = post.sent_at is not None
    said = "Posted" if posted else "Nothing was posted, as one with this title is there"
    show({"draft": draft, "url": post.url, "posted": posted}, f"{said}: {post.url}")
