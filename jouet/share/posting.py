"""Posting an approved draft: once, and seldom."""

from __future__ import annotations

import re
from math import ceil

from jouet.caller import Caller
from jouet.errors import Precondition
from jouet.github import hosts
from jouet.github.board import Board
from jouet.github.client import Client
from jouet.github.remotes import OWNER_AND_NAME, Project
from jouet.locks import locked
from jouet.settings import SHARE_REPO
from jouet.share import posts, suggestion
from jouet.share.drafts import Draft
from jouet.share.posts import Post
from jouet.text import count

CATEGORY = "Rules & ideas"
POSTS_A_WEEK = 3
DAY = 86400
WEEK = 7 * DAY
PATIENCE_SECONDS = 30


def post(caller: Caller, draft: Draft) -> Post:
    project = _destination(caller)
    with locked(posts.path(caller).with_suffix(".flock"), PATIENCE_SECONDS):
        posts.refuse_shared(caller, draft.key)
        _refuse_too_many(caller, draft.key)
        done = posts.keep(caller, draft.key, _send(caller, project, draft))
    suggestion.withdraw(caller, draft.key)
    return done


def _send(caller: Caller, project: Project, draft: Draft) -> Post:
    board = Board(Client(caller), project, draft.title)
    if board.namesake:
        # It may be our own, from an attempt whose answer was lost.
        return Post(board.namesake, posts.read(caller).get(draft.key, Post()).sent_at)
    category = board.category(CATEGORY) if draft.goes_to == "Discussion" else None
    # An attempt counts toward the week's posts, since one that seems to fail may have been made.
    attempt = posts.keep(caller, draft.key, Post(sent_at=caller.clock()))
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
    times = (post.sent_at for other, post in posts.read(caller).items() if other != key)
    start = caller.clock() - WEEK
    recent = sorted(at for at in times if at is not None and at > start)
    if len(recent) >= POSTS_A_WEEK:
        wait = count(ceil((recent[-POSTS_A_WEEK] - start) / DAY), "day")
        raise Precondition(
            f"nothing was posted: the limit is {POSTS_A_WEEK} a week", hint=f"try again in {wait}"
        )
