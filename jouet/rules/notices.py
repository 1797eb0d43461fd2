"""Tell the person about each rule that doesn't do what its file says."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from jouet.base.caller import Caller
from jouet.base.settings import RULES_DISABLED
from jouet.base.text import printable, shorten, some
from jouet.rules.cache import Cache
from jouet.rules.rule import Notice, Rule

if TYPE_CHECKING:
    from jouet.rules.reading import Problem

DEMOTED = "only warns"
TRUST = "jouet rule trust"
MAX_MESSAGE = 1000


class StandIn(NamedTuple):
    """A rule that is in force as it last was, because its file no longer gives it."""

    rule: Rule
    why: str
    problem: Problem | None = None
    """The mistake to mend. Without one, a repository's change is waiting for trust."""


def current(caller: Caller) -> list[Notice]:
    """List the notices for this caller. While no rule file changes, this reads only the cache."""
    cached = Cache(caller).notices()
    if cached is None:
        from jouet.rules import library

        return list(library.for_a_hook(caller, write_cache=True).notices)
    return [notice for notice in cached if notice.rule not in caller.settings[RULES_DISABLED]]


def of_rules(
    problems: Sequence[Problem], stand_ins: Sequence[StandIn], untrusted: Sequence[Rule]
) -> list[Notice]:
    found = [_of_problem(problem, stand_ins) for problem in problems]
    for rule, why, problem in stand_ins:
        if problem is None:
            message = f"{rule.path}: rule {rule.name}: {why}; the trusted version stays in force"
            found.append(Notice("last_good", rule.name, _line(message), TRUST))
    covered = {each.rule.name for each in stand_ins if each.problem is None}
    for rule in untrusted:
        if rule.name not in covered:
            message = f"{rule.path}:{rule.line}: rule {rule.name} doesn't run until you trust it"
            found.append(Notice("untrusted", rule.name, _line(message), TRUST))
    return found


def of_unread_file(path: Path) -> Notice:
    message = f"the rules in {path} don't run until you trust them"
    return Notice("untrusted", None, _line(message), TRUST)


def _of_problem(problem: Problem, stand_ins: Sequence[StandIn]) -> Notice:
    fix, message = f"$EDITOR {shlex.quote(problem.path)}", _line(str(problem))
    if names := [each.rule.name for each in stand_ins if each.problem == problem]:
        kept = f"the last good version of {some(names)} stays in force"
        return Notice("last_good", problem.name, f"{message} ({kept})", fix)
    is_demoted = problem.message.startswith(DEMOTED)
    return Notice("demoted" if is_demoted else "broken", problem.name, message, fix)


def _line(message: str) -> str:
    """A repository wrote parts of it, so it holds nothing that a terminal would act on."""
    return shorten(printable(message), MAX_MESSAGE)
