"""Load the built-in, personal and repository rules, and decide which are in force."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.places import Worktree
from jouet.base.settings import RULES_DISABLED
from jouet.base.text import printable, shorten, some
from jouet.rules import examples
from jouet.rules.cache import Cache, repository_folder, user_folder
from jouet.rules.judge import chosen_mode
from jouet.rules.last_good import RepositoryCopies, UserCopy
from jouet.rules.reading import Problem, Reading, read_folder, rule_files
from jouet.rules.rule import TRUST, Notice, Rule
from jouet.rules.trust_store import Agreements

if TYPE_CHECKING:
    from jouet.rules.reading import Problem

BUILT_IN = Path(__file__).with_name("builtin")
CHANGED = "its file or script has changed since you trusted it"
REMOVED = "it has been removed or renamed since you trusted it"
REVERTED = "its file has gone back to an earlier version since you trusted it"


class Library(NamedTuple):
    rules: tuple[Rule, ...]
    """Those in force: the built-in ones, then the user's, then the repository's."""
    disabled: tuple[Rule, ...]
    untrusted: tuple[Rule, ...]
    problems: tuple[Problem, ...]
    stand_ins: tuple[StandIn, ...]
    """Those of `rules` and `disabled` that are the last good version, and not what a file says."""
    notices: tuple[Notice, ...]


@cache
def built_in() -> Reading:
    return read_folder(BUILT_IN, "built-in")


def load(caller: Caller, *, write_cache: bool = True, forget: Collection[str] = ()) -> Library:
    """Read the rule files afresh. Without `write_cache`, nothing at all is written.

    `forget` names the repository's rules whose removal the user has accepted.
    """
    return _load(caller, write_cache, forget, never_trusted_too=True)


def for_a_hook(caller: Caller, *, write_cache: bool) -> Library:
    """A repository that was never trusted is not read, so it can't even slow a hook down."""
    return _load(caller, write_cache, (), never_trusted_too=False)


def in_force(caller: Caller, *, write_cache: bool) -> tuple[Rule, ...]:
    return for_a_hook(caller, write_cache=write_cache).rules


def _load(
    caller: Caller, write: bool, forget: Collection[str], *, never_trusted_too: bool
) -> Library:
    agreements = Agreements(caller, write=write)
    stored, found = Cache(caller), _Found(caller)
    found.add(built_in())
    copy = UserCopy(caller)
    yours = found.add(read_folder(user_folder(caller), "user"), copy.read())
    if write:
        copy.write(yours)

    worktree = agreements.worktree
    if worktree and agreements.exist():
        _add_repository(found, agreements, worktree, forget)
        for_hooks = found.notices()
    else:
        if write and worktree and agreements.folder:
            RepositoryCopies(caller, worktree, agreements.folder).write([])
        unread = rule_files(repository_folder(worktree)) if worktree else []
        for_hooks = found.notices() + [of_unread_file(path) for path in unread]
        if worktree and never_trusted_too:
            found.add(read_folder(repository_folder(worktree), "repository"), (), lambda _: False)
    if write:
        # Disabled rules are stored too, as the environment can switch them on for a single call.
        stored.store(found.usable, for_hooks)
    modes = {rule.name: chosen_mode(rule, caller.settings) for rule in found.usable}
    off = {*caller.settings[RULES_DISABLED], *(name for name in modes if not modes[name])}
    said = found.notices() if never_trusted_too else for_hooks
    return Library(
        tuple(rule._replace(enforced=mode) for rule in found.usable if (mode := modes[rule.name])),
        tuple(rule for rule in found.usable if rule.name in off),
        tuple(found.untrusted),
        tuple(found.problems),
        tuple(found.stand_ins),
        tuple(notice for notice in said if notice.rule not in off),
    )


def _add_repository(
    found: _Found, agreements: Agreements, worktree: Worktree, forget: Collection[str]
) -> None:
    reading = read_folder(repository_folder(worktree), "repository")
    rules, problems = reading
    since = {digest: agreements.since(digest) for digest in {rule.digest for rule in rules}}
    if agreements.folder is None:
        found.add(reading, (), lambda rule: since[rule.digest] is not None)
        return
    copies = RepositoryCopies(found.caller, worktree, agreements.folder)
    # A revert must not switch a guard off, so on one branch trust only moves forwards.
    replaced = [old for old in copies.on_this_branch() if old.digest not in since]
    reverted = {
        rule.digest
        for old in replaced
        for rule in rules
        if (old.path == rule.path or old.name == rule.name)
        and 0 < (since[rule.digest] or 0) < (agreements.since(old.digest) or 0)
    }
    trusted = {digest for digest, when in since.items() if when is not None} - reverted

    before = copies.read()
    unusable = {rule.path for rule in rules if rule.digest not in trusted}
    unusable |= {problem.path for problem in problems}
    unusable -= {rule.path for rule in (*before, *(r for r in rules if r.digest in trusted))}
    before = [old for old in before + copies.elsewhere(unusable) if old.name not in forget]
    before = [old for old in before if agreements.since(old.digest) is not None]
    theirs = found.add(reading, before, lambda rule: rule.digest in trusted, reverted)
    if agreements.write:
        copies.write(theirs)


class _Found:
    """The rules of the sources that have been added so far."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.owners: dict[str, Rule] = {}
        self.usable: list[Rule] = []
        self.untrusted: list[Rule] = []
        self.problems: list[Problem] = []
        self.stand_ins: list[StandIn] = []

    def notices(self) -> list[Notice]:
        return of_rules(self.problems, self.stand_ins, self.untrusted)

    def add(
        self,
        reading: Reading,
        before: Sequence[Rule] = (),
        trusts: Callable[[Rule], bool] = lambda _: True,
        reverted: Collection[str] = (),
    ) -> list[Rule]:
        """Add one source, given its rules that were last in force. Returns those that are now."""
        rules, unreadable = reading
        first, broken = len(self.usable), list(unreadable)
        self.problems += unreadable
        denied = {old.name for old in before if old.enforced != "warn"}
        for rule in rules:
            owner = self.owners.get(rule.name)
            if not trusts(rule) and (owner is None or owner.source == rule.source):
                self.untrusted.append(rule)
            elif owner:
                self._complain(rule, f"is ignored: {_describe(owner)} has that name")
            else:
                vetted, complaint = _vet(rule, self.caller, has_denied=rule.name in denied)
                if vetted:
                    self._use(vetted)
                if complaint:
                    mistake = self._complain(rule, complaint)
                    broken += [] if vetted else [mistake]
        for old in before:
            if old.name in self.owners:
                continue
            if problem := next((each for each in broken if _hides(each, old)), None):
                self.stand_ins.append(StandIn(old, problem.message, problem))
            elif old.source == "repository" and (why := _change(old, rules, trusts, reverted)):
                self.stand_ins.append(StandIn(old, why))
            else:
                continue
            self._use(old)
        return self.usable[first:]

    def _use(self, rule: Rule) -> None:
        self.owners[rule.name] = rule
        self.usable.append(rule)

    def _complain(self, rule: Rule, complaint: str) -> Problem:
        self.problems.append(Problem(rule.path, rule.line, complaint, rule.name))
        return self.problems[-1]


def _hides(problem: Problem, old: Rule) -> bool:
    """Whether this problem, and not a deletion, may be why the rule is missing."""
    if problem.name == old.name or problem.path == os.path.dirname(old.path):
        return True
    if problem.path != old.path:
        return False
    if problem.name is None:
        return True
    # A mistake in a rule's header is blamed on the rule above it.
    with suppress(OSError, Precondition):
        text = files.read_text(Path(old.path))
        return f'"{old.name}"' in text or f"'{old.name}'" in text
    return True


def _change(
    old: Rule, rules: Sequence[Rule], trusts: Callable[[Rule], bool], reverted: Collection[str]
) -> str | None:
    """What a repository did to a trusted rule. None if the user trusts its file without it."""
    in_its_file = [rule for rule in rules if rule.path == old.path]
    if any(map(trusts, in_its_file)):
        return None
    if any(rule.digest in reverted for rule in in_its_file):
        return REVERTED
    return CHANGED if any(rule.name == old.name for rule in in_its_file) else REMOVED


def _vet(rule: Rule, caller: Caller, *, has_denied: bool) -> tuple[Rule | None, str | None]:
    """The rule as it will be enforced, if at all, and what is wrong with it, if anything."""
    if rule.source == "built-in":
        return rule, None  # The test suite vets these, so that no hook has to.
    if rule.script is not None:
        from jouet.rules import script

        if error := script.check(rule.script, rule.script_file or rule.name):
            return None, f"its script doesn't load: {error}"
    if rule.mode != "warn" and (reason := examples.shortfall(examples.check(rule, caller))):
        if has_denied:
            return None, f"would only warn, because {reason}"
        return rule, f"{DEMOTED}, because {reason}"
    return rule._replace(enforced=rule.mode), None


def _describe(rule: Rule) -> str:
    return "a built-in rule" if rule.source == "built-in" else f"{rule.path}:{rule.line}"


DEMOTED = "only warns"
MAX_MESSAGE = 1000


class StandIn(NamedTuple):
    """A rule that is in force as it last was, because its file no longer gives it."""

    rule: Rule
    why: str
    problem: Problem | None = None
    """The mistake to mend. Without one, a repository's change is waiting for trust."""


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
