"""Promoting the user's rules that warn often and are never overridden."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import takewhile

from jouet import files
from jouet.caller import Caller
from jouet.errors import Failed
from jouet.rules.cache import user_folder
from jouet.rules.reading import read_folder
from jouet.settings import RULES_DISABLED, WIND, WIND_AUTO_PROMOTE, WIND_PROMOTE_AFTER
from jouet.wind import track_record

MIN_SESSIONS = 2
AUTHOR = "jouet wind"


def promote_clean_rules(caller: Caller) -> list[str]:
    """The names of those promoted. Records are read only once a rule that could be has fired."""
    if not (caller.settings[WIND] and caller.settings[WIND_AUTO_PROMOTE]):
        return []
    names = [
        rule.name
        for rule in read_folder(user_folder(caller), "user")[0]
        if rule.mode == "warn"
        and {example.fires for example in rule.examples} == {True, False}
        and rule.name not in caller.settings[RULES_DISABLED]
    ]
    if not names:
        return []
    stamp, now, looked = caller.places.state / "promotion-looked", caller.clock(), 0.0
    with suppress(FileNotFoundError, ValueError):
        looked = float(stamp.read_bytes())
    fired = _fired_since(caller, looked) if 0 < looked <= now else set(names)
    fired.intersection_update(names)
    promoted = list(_promote(caller, fired)) if fired else []
    files.replace(stamp, str(now).encode())
    return promoted


def _fired_since(caller: Caller, moment: float) -> set[str]:
    calls = takewhile(lambda call: call.at >= moment, track_record.window(caller))
    return {fired.name for call in calls for fired in call.rules}


def _promote(caller: Caller, names: Collection[str]) -> Iterator[str]:
    from jouet.locks import Busy
    from jouet.rules import authoring, history

    try:
        lives = history.lives(caller, patience=0)
    except Busy:
        return  # A hook doesn't wait, and the rule's next firing brings another look.
    since = {n: lives[n].changed for n in sorted(names) if n in lives and not lives[n].demoted}
    for name, record in track_record.tally(track_record.window(caller), since).items():
        proven = record.firings >= caller.settings[WIND_PROMOTE_AFTER]
        if proven and record.sessions >= MIN_SESSIONS and not record.overrides:
            # A rule whose examples fail is refused, and goes on warning.
            with suppress(Failed):
                if authoring.promote(caller, name, author=AUTHOR, why=f"It {record}.").commit:
                    yield name
