"""Hold what the tabs on costs share: their form fields, and refreshing in the background."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from datetime import datetime
from typing import Protocol, TypeVar

from jouet.base.errors import Precondition, Usage
from jouet.base.text import some, unicode
from jouet.context.actions import Preview
from jouet.ui.request import Visit

VIA = "page"


def scope(visit: Visit, *, widest: bool = False) -> str:
    """`here` for this repository, or `all`, which is the only choice outside one."""
    choices = ("all", "here") if widest or visit.everywhere else ("here", "all")
    chosen = visit.choice("scope", choices)
    return chosen if visit.caller.worktree else "all"


def number(visit: Visit, name: str, default: int = 1) -> int:
    text = visit.text(name) or str(default)
    if not re.fullmatch(r"[1-9][0-9]{0,17}", text):
        raise Usage(f"`{name}` takes a whole number from 1, not {text}")
    return int(text)


def as_shown(visit: Visit, preview: Preview) -> Preview:
    """`preview`, if it is still the one that the form names."""
    if visit.text("preview") != preview.id:
        files = some([f"`{unicode(edit.path)}`" for edit in preview.edits]) or "a file"
        problem = f"{files} has changed since the preview, so nothing was done"
        raise Precondition(problem, hint="preview it again")
    return preview


# Reading transcripts takes every core, and a second reader would repeat the first one's work.
READING = threading.Lock()


class Dated(Protocol):
    @property
    def made_at(self) -> datetime: ...


Result = TypeVar("Result", bound=Dated)


def is_refresh(visit: Visit) -> bool:
    """Whether this is the request behind a page, which may take its time."""
    return bool(visit.text("fresh"))


def latest(
    visit: Visit, kept: Callable[[], Result | None], current: Callable[[], Result]
) -> Result | None:
    """None on a first visit. A refresh that had to wait takes what was made meanwhile."""
    if not is_refresh(visit):
        return kept()
    asked = visit.caller.clock()
    with READING:
        found = kept()
        meanwhile = found and asked < found.made_at.timestamp() <= visit.caller.clock()
        return found if meanwhile else current()
