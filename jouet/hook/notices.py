"""Tell the person, once a session, that a guard is off or that something needs them.

A session's start says what holds then, and the end of a turn what has arisen since. What the user
switched off on purpose is not mentioned. To add a notice, add a row to `CHECKS` in
`setup/problems.py`, which `doctor` shows too, or to a table here if only a hook can know it.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from zlib import crc32

from jouet import agents
from jouet.agents.events import Reply
from jouet.base import files, hook_log
from jouet.base.caller import Caller
from jouet.base.text import code, count, printable, shorten
from jouet.hook.invocation import Invocation
from jouet.hook.spending import proxy_news
from jouet.rules.in_force import notices_for
from jouet.rules.rule import Notice
from jouet.setup import launcher, refresh
from jouet.setup.problems import CHECKS, Check, Problem, of_rule
from jouet.store import private_store

MOST_SHOWN = 5
MAX_MESSAGE = 400
SESSION_SECONDS = 7 * 86400  # A session that is resumed after longer is told again.


def rules_not_as_written(caller: Caller) -> Iterator[Problem]:
    return (of_rule(notice) for notice in notices_for(caller) if not _is_unread(notice))


def rules_never_trusted(caller: Caller) -> Iterator[Problem]:
    return (of_rule(notice) for notice in notices_for(caller) if _is_unread(notice))


def skipped_rules(caller: Caller) -> Iterator[Problem]:
    for fault in reversed(hook_log.recent_faults(caller)):
        if fault.skipped_rule:
            message = f"a call in the last day was not checked by every rule ({fault.message})"
            yield Problem("faults", message, "jouet doctor")


def unwritable_state(caller: Caller) -> Iterator[Problem]:
    state = caller.places.state
    folder = next(filter(os.path.exists, (state, *state.parents)))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        message = f"{folder} can't be written, so a rule that fails to run goes unreported"
        yield Problem("unwritable_state", message, "export XDG_STATE_HOME=FOLDER")


EACH_TIME: tuple[Check, ...] = (private_store.news,)
"""Things that have happened, which their source gives out only once."""
EACH_SESSION: tuple[Check, ...] = (
    *CHECKS,
    rules_not_as_written,
    private_store.last_findings,
    skipped_rules,
    unwritable_state,
)
ONLY_ONCE: tuple[Check, ...] = (refresh.news, rules_never_trusted, proxy_news)
"""Things that the user may well leave as they are."""


def tell(invocation: Invocation) -> Reply | None:
    caller, event = invocation.caller, invocation.event
    if event.kind not in agents.get(invocation.agent).format.notice_kinds:
        return None
    # Where what was told can't be remembered, only the start of a session says it.
    starts = event.kind == "session-start" and event.source != "compact"
    session = event.session and f"{invocation.agent} {event.session}"
    # What is said only once comes first, since `doctor` may not repeat what is left out.
    new = _found(invocation, EACH_TIME)
    new += [one for one in _found(invocation, ONLY_ONCE) if _is_new(caller, one, "", starts)]
    new += [
        one for one in _found(invocation, EACH_SESSION) if _is_new(caller, one, session, starts)
    ]
    return Reply(notice=_lines(new))


def of_refresh(caller: Caller) -> str:
    """For a terminal, after which no session repeats it."""
    lines = _lines([one for one in refresh.news(caller) if _is_new(caller, one, "", True)])
    return f"{lines}\n" if lines else ""


def drop_old(caller: Caller) -> None:
    files.remove_older(launcher.told_folder(caller.places), caller.clock() - SESSION_SECONDS)


def _found(invocation: Invocation, rows: Iterable[Check]) -> list[Problem]:
    found: list[Problem] = []
    for row in rows:
        try:
            found += row(invocation.caller)
        except Exception as error:  # The other rows don't depend on it.
            invocation.fault(error)
    return list(dict.fromkeys(found))


def _is_new(caller: Caller, problem: Problem, session: str | None, otherwise: bool) -> bool:
    """True for just one of the hooks that ask. The session "" stands for all of them."""
    if session is None:
        return otherwise
    folder = launcher.told_folder(caller.places)
    folder = folder if session else folder.with_name("told-once")
    name = "".join(f"{crc32(ascii(part).encode()):08x}" for part in (session, tuple(problem)))
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            (folder / name).touch(exist_ok=False)
            return True
        return False
    return otherwise


def _lines(problems: list[Problem]) -> str | None:
    if not problems:
        return None
    from jouet.base.redact import redact

    lines = [
        f"jouet: {shorten(printable(redact(one.message)), MAX_MESSAGE)}: {code(one.fix)}"
        for one in problems[:MOST_SHOWN]
    ]
    if more := len(problems[MOST_SHOWN:]):
        lines.append(f"jouet: {count(more, 'more problem')}: `jouet doctor`")
    return "\n".join(lines)


def _is_unread(notice: Notice) -> bool:
    return notice.state == "untrusted" and notice.rule is None
