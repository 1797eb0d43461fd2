"""Ask the rules that are in force, from their cache where that is current."""

from __future__ import annotations

from jouet.base.caller import Caller
from jouet.base.settings import RULES_DISABLED
from jouet.rules.cache import Cache
from jouet.rules.judge import judge
from jouet.rules.rule import Notice
from jouet.rules.verdict import Case, Verdict


def through_aliases(case: Case) -> Case:
    if case.line and any(c.program == "git" and not c.subcommands for c in case.line.commands):
        from jouet.shell import git_aliases

        return case._replace(line=git_aliases.expanded(case.line, case.caller))
    return case


def judge_call(case: Case) -> Verdict:
    case = through_aliases(case)
    rules = Cache(case.caller).candidates(case.line)
    if rules is None:
        from jouet.rules import library

        return judge(case, library.in_force(case.caller, write_cache=case.live), as_configured=True)
    return judge(case, rules, as_configured=True)


def notices_for(caller: Caller) -> list[Notice]:
    """List the notices for this caller. While no rule file changes, this reads only the cache."""
    cached = Cache(caller).notices()
    if cached is None:
        from jouet.rules import library

        return list(library.for_a_hook(caller, write_cache=True).notices)
    return [notice for notice in cached if notice.rule not in caller.settings[RULES_DISABLED]]
