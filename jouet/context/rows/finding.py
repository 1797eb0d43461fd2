"""The row that someone means."""

from __future__ import annotations

from pathlib import Path

from jouet import settings
from jouet.caller import Caller
from jouet.context.rows.row import KEY, Row
from jouet.context.rows.surveying import survey
from jouet.errors import NotFound, Usage
from jouet.text import some


def find(caller: Caller, wanted: str, *, everywhere: bool = False, days: int | None = None) -> Row:
    """By key, by name, or as `kind:name` or `file:name`. This repository's row comes first.

    A key may come from a survey of any scope, so it is looked for further afield than a name.
    """
    here = survey(caller, everywhere=everywhere, days=days).rows
    named = [row for row in here if row.key == wanted] or [
        row for row in here if wanted.casefold() in _names(row)
    ]
    if len(named) > 1:
        keys = [f"{row.key} ({row.path or f'{row.agent} {row.kind}'})" for row in named]
        raise Usage(f"`{wanted}` names {len(named)} rows: {some(keys)}", hint="give its key")
    if named:
        return named[0]
    if KEY.fullmatch(wanted):
        ever = settings.MAX_NUMBER
        for anywhere, length in ((True, days), (everywhere, ever), (True, ever)):
            for row in survey(caller, everywhere=anywhere, days=length).rows:
                if row.key == wanted:
                    return row
    raise NotFound(f"no row is called `{wanted}`", hint="`jouet context` lists them")


def _names(row: Row) -> set[str]:
    owners = [row.kind, Path(row.path).name if row.path else row.agent]
    return {name.casefold() for name in (row.name, *(f"{one}:{row.name}" for one in owners))}
