"""Apply the rules to one tool call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from jouet.base.settings import RULES_ASK, RULES_DENY, RULES_DISABLED, RULES_WARN, Setting, Settings
from jouet.rules import matcher
from jouet.rules.rule import Rule
from jouet.rules.verdict import Case, Firing, Mode, Verdict
from jouet.shell.model import Command

if TYPE_CHECKING:
    from jouet.rules.script import Allowance, Answer

OVERRIDE = "JOUET_ALLOW"

Given = Mapping[str, Any] | None
MODE_SETTINGS: dict[Mode | None, Setting[list[str]]] = {
    None: RULES_DISABLED,
    "deny": RULES_DENY,
    "ask": RULES_ASK,
    "warn": RULES_WARN,
}


def names_of(rule_name: str) -> tuple[str, str]:
    """Return the names by which a setting can mean a rule: its own, and its pack's."""
    return rule_name, rule_name.partition(".")[0]


def chosen_mode(rule: Rule, settings: Settings) -> Mode | None:
    """Return the mode that the user's settings give a rule, or None if they switch it off."""
    for name in names_of(rule.name):
        for mode, setting in MODE_SETTINGS.items():
            if name in settings[setting]:
                return mode
    return rule.enforced


class ScriptFault(Exception):
    pass


class Scripts:
    """The scripts of one call, which share one allowance of time. Lua loads for the first."""

    def __init__(self, case: Case, given: Given) -> None:
        self.case, self.given = case, given
        self.allowance: Allowance | None = None

    def run(self, rule: Rule, source: str, commands: list[Command]) -> Answer:
        from jouet.rules import script

        self.allowance = self.allowance or script.Allowance()
        answer = script.run(
            source,
            name=rule.name,
            case=self.case,
            commands=commands,
            trusted=rule.source == "built-in",
            given=self.given,
            allowance=self.allowance,
        )
        if answer.missing and self.case.live:
            from jouet.rules import missing_features

            missing_features.record(self.case.caller, rule.name, answer.missing)
        if answer.fault:
            raise ScriptFault(answer.fault)
        return answer


def judge(
    case: Case, rules: Iterable[Rule], given: Given = None, *, as_configured: bool = False
) -> Verdict:
    """Apply `rules` to a call. With `given`, scripts see those facts and not the checkout."""
    firings, faults = [], []
    scripts = Scripts(case, given)
    for rule in rules:
        try:
            commands = matcher.choose(rule.match, case)
            if commands is None:
                continue
            # Settings are read this late because nearly every call matches no rule.
            mode = chosen_mode(rule, case.caller.settings) if as_configured else rule.enforced
            if mode and (firing := _fire(rule._replace(enforced=mode), commands, scripts)):
                firings.append(firing)
        except Exception as error:  # A rule that breaks must not silence the others.
            faults.append(f"{rule.path}:{rule.line}: rule {rule.name}: {error}")
    return Verdict(tuple(firings), tuple(faults))


def _fire(rule: Rule, commands: list[Command], scripts: Scripts) -> Firing | None:
    bound: list[Command] = []
    excused: list[Command] = []
    for command in commands:
        (excused if _overrides(command, rule) else bound).append(command)
    # An override covers only its own command, so the others are asked about first.
    if (bound or not excused) and (firing := _firing(rule, bound, scripts)):
        return firing
    if excused and (firing := _firing(rule, excused, scripts)):
        return firing._replace(overridden=firing.mode != "warn")
    return None


def _overrides(command: Command, rule: Rule) -> bool:
    return rule.name in command.assignments.get(OVERRIDE, "").replace(",", " ").split()


def _firing(rule: Rule, commands: list[Command], scripts: Scripts) -> Firing | None:
    """What the rule says of these commands, unless its script lets them pass."""
    message, mode = rule.message or rule.why or f"The rule {rule.name} fired.", rule.enforced
    if rule.script is not None:
        answer = scripts.run(rule, rule.script, commands)
        if not answer.fired:
            return None
        message = " ".join((answer.message or message).split())
        mode = "deny" if answer.stops else mode
    message = f"{message} Instead: {rule.suggest}" if rule.suggest else message
    return Firing(rule.name, mode, message, False, rule.after_hidden_failure and mode == "warn")
