"""What the rules say about one call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from jouet.rules import matcher
from jouet.rules.cache import Cache
from jouet.rules.rule import Rule
from jouet.rules.verdict import Case, Firing, Verdict
from jouet.settings import RULES_DISABLED
from jouet.shell.model import Command

OVERRIDE = "JOUET_ALLOW"

Given = Mapping[str, Any] | None


class ScriptFault(Exception):
    pass


def judge(case: Case, rules: Iterable[Rule] | None = None, given: Given = None) -> Verdict:
    """Apply `rules`, or else those in force. With `given`, scripts see it and not the checkout."""
    firings, faults = [], []
    for rule in _candidates(case) if rules is None else rules:
        try:
            commands = matcher.choose(rule.match, case)
            if commands is None:
                continue
            # Settings are read this late because nearly every call matches no rule.
            if rules is None and rule.name in case.caller.settings[RULES_DISABLED]:
                continue
            if firing := _fire(rule, case, commands, given):
                firings.append(firing)
        except Exception as error:  # A rule that breaks must not silence the others.
            faults.append(f"{rule.path}:{rule.line}: rule {rule.name}: {error}")
    return Verdict(tuple(firings), tuple(faults))


def _candidates(case: Case) -> Sequence[Rule]:
    cached = Cache(case.caller).candidates(case.line)
    if cached is not None:
        return cached
    from jouet.rules import library

    return library.in_force(case.caller, write_cache=case.live)


def _fire(rule: Rule, case: Case, commands: list[Command], given: Given) -> Firing | None:
    bound: list[Command] = []
    excused: list[Command] = []
    for command in commands:
        (excused if _overrides(command, rule) else bound).append(command)
    # An override covers only its own command, so the others are asked about first.
    if (bound or not excused) and (message := _message(rule, case, bound, given)):
        return Firing(rule.name, rule.enforced, message)
    if excused and (message := _message(rule, case, excused, given)):
        return Firing(rule.name, rule.enforced, message, overridden=True)
    return None


def _overrides(command: Command, rule: Rule) -> bool:
    names = command.assignments.get(OVERRIDE, "").replace(",", " ").split()
    return rule.enforced == "deny" and rule.name in names


def _message(rule: Rule, case: Case, commands: list[Command], given: Given) -> str | None:
    """What the rule says of these commands, unless its script lets them pass."""
    message = rule.message or rule.why or f"The rule {rule.name} fired."
    if rule.script is not None:
        from jouet.rules import script

        trusted = rule.source == "built-in"
        answer = script.run(
            rule.script, name=rule.name, case=case, commands=commands, trusted=trusted, given=given
        )
        if answer.missing and case.live:
            from jouet.rules import gaps

            with suppress(OSError):
                gaps.record(case.caller, rule.name, answer.missing)
        if answer.fault:
            raise ScriptFault(answer.fault)
        if not answer.fired:
            return None
        message = " ".join((answer.message or message).split())
    return f"{message} Instead: {rule.suggest}" if rule.suggest else message
