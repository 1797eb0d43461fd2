"""Run `jouet wind` once: read the ledger, add notes, and promote the rules that earned it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from shutil import which
from typing import NamedTuple
from zlib import crc32

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.settings import RULES_DISABLED, WIND, WIND_AUTO_PROMOTE, WIND_PROMOTE_AFTER
from jouet.rules.cache import user_folder
from jouet.rules.reading import read_folder
from jouet.wind import rule_statistics, scan_ledger
from jouet.wind.note import Note
from jouet.wind.notebook import Notebook

MIN_SESSIONS = 2
REDRAFT_SECONDS = 86_400
AUTHOR = "jouet wind"
GLANCE_CALLS = 1000
"""Past this many calls since the last look, any rule may have fired."""


def promote_clean_rules(caller: Caller) -> list[str]:
    """The names of those promoted. This may read all the calls that rules are judged on."""
    now = caller.clock()
    if not (names := due(caller)):
        return []
    promoted = list(_promote(caller, names))
    files.replace(_stamp(caller), str(now).encode())
    return promoted


def due(caller: Caller) -> set[str]:
    """The rules that could be promoted, and have fired since the last look. A hook may ask."""
    if not (caller.settings[WIND] and caller.settings[WIND_AUTO_PROMOTE]):
        return set()
    names = {
        rule.name
        for rule in read_folder(user_folder(caller), "user")[0]
        if rule.mode == "warn"
        and {example.fires for example in rule.examples} == {True, False}
        and rule.name not in caller.settings[RULES_DISABLED]
    }
    looked = 0.0
    with suppress(FileNotFoundError, ValueError):
        looked = float(_stamp(caller).read_bytes())
    if not (names and 0 < looked <= caller.clock()):
        return names
    since = takewhile(lambda call: call.at >= looked, rule_statistics.window(caller))
    calls = list(islice(since, GLANCE_CALLS))
    fired = {rule.name for call in calls for rule in call.rules}
    return names & fired if len(calls) < GLANCE_CALLS else names


def _stamp(caller: Caller) -> Path:
    return caller.places.state / "promotion-looked"


def _promote(caller: Caller, names: Collection[str]) -> Iterator[str]:
    from jouet.base.locks import Busy
    from jouet.rules import authoring, change_log

    try:
        lives = change_log.lives(caller, patience=0)
    except Busy:
        return  # The rule's next firing brings another look.
    since = {n: lives[n].changed for n in sorted(names) if n in lives and not lives[n].demoted}
    for name, record in rule_statistics.tally(rule_statistics.window(caller), since).items():
        proven = record.firings >= caller.settings[WIND_PROMOTE_AFTER]
        if proven and record.sessions >= MIN_SESSIONS and not record.overrides:
            # A rule whose examples fail is refused, and goes on warning.
            with suppress(Failed):
                if authoring.promote(caller, name, author=AUTHOR, why=f"It {record}.").commit:
                    yield name


class Wound(NamedTuple):
    added: list[Note]
    promoted: list[str]


def wind(caller: Caller) -> Wound:

    added = take_notes(caller)
    if has_tasks_to_draft(caller):
        from jouet.store.checkout import Checkout
        from jouet.wind.tasks import propose

        files.replace(_drafting_stamp(caller), b"")
        with suppress(Failed):  # `jouet task propose` says why.
            propose(Checkout.of(caller), only_noted=True)
    return Wound(added, promote_clean_rules(caller))


def has_tasks_to_draft(caller: Caller) -> bool:
    """The ledger has no arguments, so a task's command must be looked for in the transcripts."""
    if not (caller.worktree and which("mise", path=caller.env.get("PATH", ""))):
        return False
    stamp = _drafting_stamp(caller)
    tried = stamp.stat().st_mtime if stamp.exists() else 0
    return any(
        note.created.timestamp() > tried or caller.clock() > tried + REDRAFT_SECONDS
        for note in Notebook(caller, catches_up=False).all()
        if note.kind == "task" and note.state == "pending" and not note.task
    )


def _drafting_stamp(caller: Caller) -> Path:
    assert caller.worktree
    return caller.places.state / f"wind-drafted/{crc32(bytes(caller.worktree.common_dir)):08x}"


def take_notes(caller: Caller, budget_seconds: float | None = None) -> list[Note]:
    if not (tally := scan_ledger.read(caller, budget_seconds=budget_seconds)):
        return []
    notebook = Notebook(caller)
    notebook.withdraw(tally.failures.disproves)
    candidates = tally.notes(caller)
    return notebook.add(candidates) if candidates else []
