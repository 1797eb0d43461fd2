"""List every rule that jouet can see, and say whether it is in force."""

from __future__ import annotations

from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Literal, NamedTuple

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.rules import library
from jouet.rules.cache import user_folder
from jouet.rules.judge import MODE_SETTINGS, names_of
from jouet.rules.reading import Problem
from jouet.rules.rule import Rule, Source
from jouet.rules.schema import definition as definition
from jouet.rules.verdict import Mode

Status = Literal["active", "disabled", "untrusted", "broken"]


@dataclass(frozen=True, slots=True)
class Summary:
    name: str | None
    source: Source
    status: Status
    mode: Mode | None
    """The mode in force, for an active rule."""
    note: str
    """Why it doesn't do what its file says."""
    why: str
    path: str
    line: int
    last_good: bool = False
    """It is the last good, trusted version, and not what its file now says."""


class Listed(NamedTuple):
    summary: Summary
    rule: Rule | None
    """None if it doesn't load."""


def everything(caller: Caller) -> list[Listed]:
    return of_library(caller, library.load(caller))


def of_library(caller: Caller, found: library.Library) -> list[Listed]:
    demoted = {p.name: p for p in found.problems if p.message.startswith(library.DEMOTED)}
    notes = {name: problem.message for name, problem in demoted.items()}
    for rule, why, problem in found.stand_ins:
        mending = f"{problem.path}:{problem.line}: {why}" if problem else why
        accepting = "" if problem else "; `jouet rule trust` accepts that"
        notes[rule.name] = f"its last good version is in force: {mending}{accepting}"
    listed = [_loaded(rule, "active", notes.get(rule.name, "")) for rule in found.rules]
    listed += (_loaded(r, "disabled", "rules.disabled names it") for r in found.disabled)
    standing_in = {each.rule.name for each in found.stand_ins}
    listed = [Listed(replace(s, last_good=s.name in standing_in), rule) for s, rule in listed]
    listed += (_loaded(r, "untrusted", "`jouet rule trust` lets it run") for r in found.untrusted)
    return listed + [_broken(caller, p) for p in found.problems if demoted.get(p.name) is not p]


def named(caller: Caller, name: str) -> list[Listed]:
    """The rule that owns the name comes first, and then any that lost it."""
    listed = everything(caller)
    if matches := [each for each in listed if each.summary.name == name]:
        return matches
    # A file may be too broken to tell its rule's name, and is then known by its own.
    if matches := [e for e in listed if not e.rule and e.summary.path.endswith(f"/{name}.toml")]:
        return matches
    close = get_close_matches(name, [each.rule.name for each in listed if each.rule], n=1)
    hint = f"did you mean {close[0]}?" if close else "`jouet rule list` shows them"
    raise NotFound(f"there is no rule named {name}", hint=hint)


def find(caller: Caller, name: str) -> tuple[Summary, Rule]:
    summary, rule = named(caller, name)[0]
    if rule is None:
        raise Precondition(f"{summary.path}:{summary.line}: {summary.note}")
    return summary, rule


class Override(NamedTuple):
    """A setting that decides a rule's mode, whatever its file says."""

    mode: Mode | None
    """None if it switches the rule off."""
    key: str
    name: str
    """The rule's or its pack's, as the setting has it."""

    def __str__(self) -> str:
        state = f"in {self.mode} mode" if self.mode else "off"
        undoing = f"`jouet rule enable {self.name}` undoes that"
        return f"{state}, because the setting {self.key} names {self.name}; {undoing}"


def override(caller: Caller, rule_name: str) -> Override | None:
    for name in names_of(rule_name):
        for mode, setting in MODE_SETTINGS.items():
            if name in caller.settings[setting]:
                return Override(mode, setting.key, name)
    return None


def _loaded(rule: Rule, status: Status, note: str) -> Listed:
    mode = rule.enforced if status == "active" else None
    summary = Summary(rule.name, rule.source, status, mode, note, rule.why, rule.path, rule.line)
    return Listed(summary, rule)


def _broken(caller: Caller, problem: Problem) -> Listed:
    path, line, message, name = problem
    folders: dict[str, Source] = {
        str(library.BUILT_IN): "built-in",
        str(user_folder(caller)): "user",
    }
    source = folders.get(path) or folders.get(path.rpartition("/")[0], "repository")
    return Listed(Summary(name, source, "broken", None, message, "", path, line), None)
