"""Draft the exact text to post, and post an approved draft once."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import unified_diff
from math import ceil

from jouet import __version__
from jouet.base.caller import Caller
from jouet.base.errors import Precondition, Usage
from jouet.base.locks import locked
from jouet.base.records import Record
from jouet.base.redact import holds_secret, require_rules
from jouet.base.settings import SHARE_REPLY_FOOTER, SHARE_REPO
from jouet.base.text import count, printable, shorten
from jouet.github import hosts
from jouet.github.client import Client
from jouet.github.posting import Board
from jouet.github.remotes import OWNER_AND_NAME, Project
from jouet.wind.redacted_quotes import visible
from jouet.wind.share import anonymity, posted_ideas, suggestion
from jouet.wind.share.posted_ideas import Idea, Place, Post

# The exact title and text that would be posted. Making them sends nothing.

MAX_TITLE = 200
MAX_TEXT = 60_000  # GitHub takes 65,536 characters.
DISCLOSURE = "_Drafted by jouet from the work of an AI agent, and posted with its user's approval._"


class Draft(Record, frozen=True):
    key: str
    goes_to: Place
    title: str
    text: str
    diff: str = ""
    """What making it anonymous changed. This is never posted."""


def draft(caller: Caller, idea: Idea, words: Sequence[str] = ()) -> Draft:
    if not all(word.strip() for word in words):
        raise Usage("--redact needs a word")
    if len(idea.text) > MAX_TEXT:
        raise Precondition(f"{idea.key} is longer than the {MAX_TEXT} characters of a post")
    # Whoever approves the text must be able to see all of it.
    lines = [idea.title, *idea.text.expandtabs(4).splitlines()]
    before = "\n".join(printable(visible(line)) for line in lines)
    # A secret is looked for first, since one that had lost a part might no longer look like one.
    _refuse_secret(anonymity.without_words(before, words))
    after = anonymity.anonymous(before, anonymity.known(caller, idea), words)
    title, _, text = after.partition("\n")
    footer = caller.settings[SHARE_REPLY_FOOTER].strip() or DISCLOSURE
    text = f"{text}\n\njouet {__version__}\n\n{footer}"
    _refuse_secret(f"{title}\n{text}")
    diff = unified_diff(before.split("\n"), after.split("\n"), "yours", "posted", n=0, lineterm="")
    return Draft(idea.key, idea.goes_to, shorten(title, MAX_TITLE), text, "\n".join(diff))


def _refuse_secret(text: str) -> None:
    found = holds_secret(text)
    require_rules()
    if found:
        raise Precondition(
            "the text holds what looks like a secret",
            hint="remove it at its source, or name it with --redact",
        )


CATEGORY = "Rules & ideas"
POSTS_A_WEEK = 3
DAY = 86400
WEEK = 7 * DAY
PATIENCE_SECONDS = 30


def post(caller: Caller, draft: Draft) -> Post:
    project = _destination(caller)
    with locked(posted_ideas.path(caller).with_suffix(".flock"), PATIENCE_SECONDS):
        posted_ideas.refuse_shared(caller, draft.key)
        _refuse_too_many(caller, draft.key)
        done = posted_ideas.keep(caller, draft.key, _send(caller, project, draft))
    suggestion.withdraw(caller, draft.key)
    return done


def _send(caller: Caller, project: Project, draft: Draft) -> Post:
    board = Board(Client(caller), project, draft.title)
    if board.namesake:
        # It may be our own, from an attempt whose answer was lost.
        return Post(board.namesake, posted_ideas.read(caller).get(draft.key, Post()).sent_at)
    category = board.category(CATEGORY) if draft.goes_to == "Discussion" else None
    # An attempt counts toward the week's posts, since one that seems to fail may have been made.
    attempt = posted_ideas.keep(caller, draft.key, Post(sent_at=caller.clock()))
    url = board.discuss(category, draft.text) if category else board.report(draft.text)
    return Post(url, attempt.sent_at)


def _destination(caller: Caller) -> Project:
    named = caller.settings[SHARE_REPO].strip()
    if not (match := re.fullmatch(OWNER_AND_NAME, named, re.ASCII)):
        problem = f"is {named!r}, not OWNER/NAME" if named else "is not set"
        hint = f'set `repo = "OWNER/NAME"` under [share], or {SHARE_REPO.variable}'
        raise Precondition(f"nothing was posted: share.repo {problem}", hint=hint)
    host = next(host for host in hosts.known(caller).values() if host.configured)
    return Project(host, match["owner"], match["name"])


def _refuse_too_many(caller: Caller, key: str) -> None:
    times = (post.sent_at for other, post in posted_ideas.read(caller).items() if other != key)
    start = caller.clock() - WEEK
    recent = sorted(at for at in times if at is not None and at > start)
    if len(recent) >= POSTS_A_WEEK:
        wait = count(ceil((recent[-POSTS_A_WEEK] - start) / DAY), "day")
        raise Precondition(
            f"nothing was posted: the limit is {POSTS_A_WEEK} a week", hint=f"try again in {wait}"
        )
