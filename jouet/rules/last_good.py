"""Keep a copy of each rule in force, to use when its file changes or breaks.

They are in the state folder. The user's rules have one copy. A repository's have one for each
branch, and one for each worktree, which serves a branch that has none yet.
"""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.places import Worktree
from jouet.rules import schema
from jouet.rules.cache import branch_of, repository_folder, user_folder
from jouet.rules.rule import Rule, Source

FOLDER = "last-good"
MAIN_WORKTREE = "worktree.json"
UNUSED_BRANCH_SECONDS = 90 * 86400
BESIDE_THE_TABLE = {"line": int, "enforced": str, "digest": str, "script_file": str | None}


class Copies:
    def __init__(self, caller: Caller, source: Source, folder: Path, own: Sequence[Path]) -> None:
        self.caller, self.source, self.folder, self.own = caller, source, folder, own

    def read(self) -> list[Rule]:
        return next((rules for rules in map(self._read, self.own) if rules is not None), [])

    def write(self, rules: Sequence[Rule]) -> None:
        """A disk that refuses this must not cost a call its verdict."""
        data = json.dumps([_entry(rule) for rule in rules], default=str).encode()
        for path in self.own:
            with suppress(OSError, Precondition):
                if files.read_bytes(path, files.MAX_STATE_BYTES) != data:
                    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    files.replace(path, data)

    def _read(self, path: Path) -> list[Rule] | None:
        """None if there is no such copy. A damaged one is as good as none, and is replaced."""
        try:
            return [self._rule(entry) for entry in json.loads(path.read_bytes())]
        except (OSError, ValueError, TypeError, KeyError, AttributeError, schema.Invalid):
            return None

    def _rule(self, entry: schema.Table) -> Rule:
        beside = {key: entry[key] for key in BESIDE_THE_TABLE}
        if not all(isinstance(beside[key], kind) for key, kind in BESIDE_THE_TABLE.items()):
            raise TypeError
        rule = schema.well_formed(entry["rule"])
        return rule._replace(source=self.source, path=str(self.folder / entry["file"]), **beside)


class UserCopy(Copies):
    def __init__(self, caller: Caller) -> None:
        own = [caller.places.state / FOLDER / "rules.json"]
        super().__init__(caller, "user", user_folder(caller), own)

    def write(self, rules: Sequence[Rule]) -> None:
        if rules or os.path.exists(self.own[0]):
            super().write(rules)


class RepositoryCopies(Copies):
    def __init__(self, caller: Caller, worktree: Worktree, trust_folder: Path) -> None:
        self.all = trust_folder / FOLDER
        linked = worktree.git_dir != worktree.common_dir and worktree.git_dir.name
        own = [self.all / (f"worktree-{_hashed(linked)}.json" if linked else MAIN_WORKTREE)]
        branch = branch_of(worktree)
        self.branch = self.all / "branches" / f"{_hashed(branch)}.json" if branch else None
        own = [self.branch, *own] if self.branch else own
        super().__init__(caller, "repository", repository_folder(worktree), own)

    def on_this_branch(self) -> list[Rule]:
        return (self.branch and self._read(self.branch)) or []

    def read(self) -> list[Rule]:
        """A new worktree starts from the main one's rules."""
        found = map(self._read, (*self.own, *self._worktrees()))
        return next((rules for rules in found if rules is not None), [])

    def elsewhere(self, paths: set[str]) -> list[Rule]:
        """The rules that these files give in the first other worktree that has any of them."""
        for copy in self._worktrees() if paths else ():
            if rules := [rule for rule in self._read(copy) or () if rule.path in paths]:
                return rules
        return []

    def write(self, rules: Sequence[Rule]) -> None:
        super().write(rules)
        if self.branch:
            with suppress(OSError):
                now = self.caller.clock()
                os.utime(self.branch, (now, now))
                files.remove_older(self.branch.parent, now - UNUSED_BRANCH_SECONDS)

    def _worktrees(self) -> list[Path]:
        return [self.all / MAIN_WORKTREE, *sorted(self.all.glob("worktree-*.json"))]


def _entry(rule: Rule) -> schema.Table:
    table = {"name": rule.name, "why": rule.why, "mode": rule.mode} | schema.definition(rule)
    beside = {key: getattr(rule, key) for key in BESIDE_THE_TABLE}
    written = {key: value for key, value in table.items() if value}
    return {"file": os.path.basename(rule.path), "rule": written, **beside}


def _hashed(name: str) -> str:
    return sha256(os.fsencode(name)).hexdigest()[:32]
