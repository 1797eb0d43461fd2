"""The three sources of rules, and which of their rules are in force."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jouet.caller import Caller
from jouet.rules import examples, trust
from jouet.rules.cache import Cache, repository_folder, user_folder
from jouet.rules.reading import Reading, read_folder
from jouet.rules.rule import Problem, Rule
from jouet.settings import RULES_DISABLED

BUILT_IN = Path(__file__).with_name("builtin")


class Library(NamedTuple):
    rules: tuple[Rule, ...]
    """Those in force: the built-in ones, then the user's, then the repository's."""
    disabled: tuple[Rule, ...]
    untrusted: tuple[Rule, ...]
    problems: tuple[Problem, ...]


def load(caller: Caller, *, write_cache: bool = True) -> Library:
    """Read every source afresh."""
    return _load(caller, Cache(caller), repository_folder(caller), write_cache)


def in_force(caller: Caller, *, write_cache: bool) -> tuple[Rule, ...]:
    """For a hook, which a repository that was never trusted must not even be able to slow down."""
    cache = Cache(caller)
    folder = repository_folder(caller) if trust.agreements(caller) else None
    return _load(caller, cache, folder, write_cache).rules


def _load(caller: Caller, cache: Cache, repository: Path | None, write_cache: bool) -> Library:
    owners: dict[str, Rule] = {}
    usable, untrusted, problems = [], [], []
    for rules, unreadable in _sources(caller, repository):
        problems += unreadable
        for rule in rules:
            vetted, complaint = None, None
            if (owner := owners.setdefault(rule.name, rule)) is not rule:
                complaint = f"is ignored: {_describe(owner)} has that name"
            elif not trust.holds(caller, rule):
                untrusted.append(rule)
            else:
                vetted, complaint = _vet(rule, caller)
            if vetted:
                usable.append(vetted)
            if complaint:
                problems.append(Problem(rule.path, rule.line, complaint, rule.name))
    if write_cache:
        # Disabled rules are stored too, as the environment can switch them on for a single call.
        cache.store(usable)
    off = caller.settings[RULES_DISABLED]
    return Library(
        tuple(rule for rule in usable if rule.name not in off),
        tuple(rule for rule in usable if rule.name in off),
        tuple(untrusted),
        tuple(problems),
    )


def _sources(caller: Caller, repository: Path | None) -> Iterator[Reading]:
    yield read_folder(BUILT_IN, "built-in")
    yield read_folder(user_folder(caller), "user")
    if repository:
        yield read_folder(repository, "repository")


def _vet(rule: Rule, caller: Caller) -> tuple[Rule | None, str | None]:
    """The rule as it will be enforced, if at all, and what is wrong with it, if anything."""
    if rule.source == "built-in":
        return rule, None  # The test suite vets these, so that no hook has to.
    if rule.script is not None:
        from jouet.rules import script

        if error := script.check(rule.script, rule.script_file or rule.name):
            return None, f"its script doesn't load: {error}"
    if rule.mode == "deny" and (reason := examples.shortfall(examples.check(rule, caller))):
        return rule, f"only warns, because {reason}"
    return rule._replace(enforced=rule.mode), None


def _describe(rule: Rule) -> str:
    return "a built-in rule" if rule.source == "built-in" else f"{rule.path}:{rule.line}"
