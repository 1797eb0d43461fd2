"""Put a stopped call to the person, and remember what they have allowed.

A model can grant itself nothing. The person answers with `jouet rule allow`, with a line in their
next message, or in advance with the setting `rules.allowed`.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.settings import RULES_ALLOWED
from jouet.rules.judge import names_of
from jouet.rules.verdict import Case, Firing, Verdict

OPEN_SECONDS = 86_400
ONCE_SECONDS = 3600
SESSION_SECONDS = 30 * 86_400
CODE_LETTERS = "ACDEFGHJKLMNPQRTUVWXY34679"
CODE_LENGTH = 4
MOST_SHOWN = 300
# Agents and hooks put what they add to a message, such as a task's output, between tags.
ADDED_TEXT = r"(?s)<([a-zA-Z][\w-]*)(?:\s[^<>]*)?>(?:.*</\1>|.*)"
FOR_THE_SESSION = ("session", "for session", "for the session", "for this session")


class Question(NamedTuple):
    code: str
    session: str | None
    rules: list[str]
    digest: str
    """It names the call and its folder, so that a grant fits no other."""
    call: str
    """The call as the person is shown it, redacted."""
    at: float
    state: str = "new"
    """`new` until the session's next message, then `waiting`. Once granted, `once` or `session`."""


def as_the_person_chose(verdict: Verdict, caller: Caller) -> Verdict:
    """Apply the standing permissions. Without one, a model's `JOUET_ALLOW` is only a question."""

    def settled(firing: Firing) -> Firing:
        if firing.mode != "ask" and not firing.overridden:
            return firing
        if {*names_of(firing.name)} & {*caller.settings[RULES_ALLOWED]}:
            return firing._replace(overridden=True)
        return firing._replace(mode="ask", overridden=False)

    return verdict._replace(firings=tuple(map(settled, verdict.firings)))


def apply(verdict: Verdict, case: Case, session: str | None) -> Verdict:
    """Let through what the person has granted. A grant for one call is used up."""
    verdict = as_the_person_chose(verdict, case.caller)
    if verdict.decision != "ask":
        return verdict
    asking = {firing.name for firing in verdict.wanting("ask")}
    own = [question for question in questions(case.caller) if question.session == session]
    allowed = {name for question in own if question.state == "session" for name in question.rules}
    for question in own:
        fits = question.state == "once" and question.digest == _digest(case)
        if fits and (left := asking - allowed) and left <= {*question.rules}:
            with suppress(FileNotFoundError):  # Of two calls at once, only one removes it.
                _file(case.caller, question.code).unlink()
                allowed |= asking
    firings = (
        one._replace(overridden=True) if one.name in asking & allowed else one
        for one in verdict.firings
    )
    return verdict._replace(firings=tuple(firings))


def ask(verdict: Verdict, case: Case, session: str | None) -> Question:
    """Record the question. The same call asked about again keeps its code."""
    from jouet.base.redact import redact
    from jouet.base.text import shorten

    caller, digest, call = case.caller, _digest(case), case.call
    files.remove_older(_folder(caller), caller.clock() - SESSION_SECONDS)
    same = (q for q in waiting(caller) if (q.session, q.digest) == (session, digest))
    code = next((question.code for question in same), None) or _new_code(caller)
    shown = shorten(redact(call.command or " ".join((call.name, *call.paths))), MOST_SHOWN)
    rules = [firing.name for firing in verdict.wanting("ask")]
    return _write(caller, Question(code, session, rules, digest, shown, caller.clock()))


def grant(caller: Caller, code: str, *, for_session: bool) -> Question:
    for question in waiting(caller):
        if question.code == code.upper():
            state = "session" if for_session and question.session else "once"
            return _write(caller, question._replace(state=state, at=caller.clock()))
    raise NotFound(f"no question has the code {code}", hint="`jouet rule allow` lists those open")


def answer_in(message: str, caller: Caller, session: str | None) -> list[Question]:
    """Grant what a whole line of the person's message allows. A later message is too late."""
    granted = []
    new = [one for one in questions(caller) if one.state == "new" and one.session == session]
    if not new:
        return []
    rows = re.sub(ADDED_TEXT, "", message).lower().splitlines()
    lines = {" ".join(row.strip("`. \t").split()) for row in rows}
    for question in new:
        allow = f"allow {question.code.lower()}"
        for_session = any(f"{allow} {words}" in lines for words in FOR_THE_SESSION)
        if for_session or allow in lines:
            granted.append(grant(caller, question.code, for_session=for_session))
        else:
            _write(caller, question._replace(state="waiting"))
    return granted


def waiting(caller: Caller) -> list[Question]:
    found = (one for one in questions(caller) if one.state in ("new", "waiting"))
    return sorted(found, key=lambda question: question.at)


def questions(caller: Caller) -> Iterator[Question]:
    lasts = {"once": ONCE_SECONDS, "session": SESSION_SECONDS}
    with suppress(FileNotFoundError, NotADirectoryError):
        for name in os.listdir(_folder(caller)):
            with suppress(OSError, ValueError, TypeError):
                question = Question(**json.loads((_folder(caller) / name).read_bytes()))
                if abs(caller.clock() - question.at) < lasts.get(question.state, OPEN_SECONDS):
                    yield question


def _digest(case: Case) -> str:
    from hashlib import sha256

    call = case.call
    what = call.command.strip() if call.command is not None else (call.name, call.paths)
    return sha256(ascii((str(case.caller.cwd), what)).encode()).hexdigest()


def _new_code(caller: Caller) -> str:
    while True:
        code = "".join(CODE_LETTERS[byte % len(CODE_LETTERS)] for byte in os.urandom(CODE_LENGTH))
        if not _file(caller, code).exists():
            return code


def _write(caller: Caller, question: Question) -> Question:
    _folder(caller).mkdir(mode=0o700, parents=True, exist_ok=True)
    files.replace(_file(caller, question.code), json.dumps(question._asdict()).encode())
    return question


def _file(caller: Caller, code: str) -> Path:
    return _folder(caller) / f"{code}.json"


def _folder(caller: Caller) -> Path:
    return caller.places.state / "questions"
