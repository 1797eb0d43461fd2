"""The fields that the tabs on costs have in common."""

from __future__ import annotations

import re

from jouet.context.actions import Preview
from jouet.errors import Precondition, Usage
from jouet.text import some, unicode
from jouet.ui.visit import Visit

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
