"""Show the config repository's commits rule by rule, for `jouet rule log`."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.store.config_repo import PATIENCE_SECONDS, ConfigRepo
from jouet.store.config_repo.writer import Revision

Action = Literal["created", "promoted", "edited", "removed", "retired"]

RETIRE = "Retire "  # Starts the subject of the commit that retires a rule, before its name.


@dataclass(frozen=True, slots=True)
class Change:
    rule: str
    action: Action
    at: datetime
    who: str
    why: str
    by_hand: bool
    commit: str
    machine: str = ""


@dataclass(frozen=True, slots=True)
class Log:
    changes: list[Change]
    """Newest first."""
    warnings: tuple[str, ...]


class Version(NamedTuple):
    table: dict[str, Any]
    script: bytes | None
    readable: bool

    @property
    def denies(self) -> bool:
        return self.table.get("mode") == "deny"

    @property
    def substance(self) -> tuple[object, ...]:
        """What decides where the rule fires and what happens then, without its wording."""
        return self.table.get("match"), self.table.get("script"), self.script, self.denies


Versions = dict[str, Version]


class Life(NamedTuple):
    adopted: float
    changed: float
    """When it last changed in substance."""
    demoted: bool
    """A rule of this name has been set back from deny to warn."""


def log(caller: Caller, name: str | None = None) -> Log:
    with ConfigRepo(caller).writing() as writer:
        revisions = list(writer.history())
    changes = [change for change in _changes(revisions) if name in (None, change.rule)]
    if name and not changes:
        hint = "; ".join(writer.recorded.left_out) or "only your own rules have a history"
        raise NotFound(f"no rule named {name} has a history", hint=hint)
    return Log(changes[::-1], writer.recorded.left_out)


def lives(caller: Caller, patience: float = PATIENCE_SECONDS) -> dict[str, Life]:
    """Of each rule that the user has had. A hand edit dates from when jouet first saw it."""
    with ConfigRepo(caller).writing(patience) as writer:
        revisions = list(writer.history())
    found: dict[str, Life] = {}
    for revision, before, after in _steps(revisions):
        for name, new in after.items():
            old, life = before.get(name), found.get(name)
            demoted = bool(life and life.demoted) or bool(old and old.denies and not new.denies)
            if old is None or life is None:
                found[name] = Life(revision.at, revision.at, demoted)
            elif old.substance != new.substance:
                found[name] = Life(life.adopted, revision.at, demoted)
    return found


def _steps(revisions: Iterable[Revision]) -> Iterator[tuple[Revision, Versions, Versions]]:
    """Each revision, with the rules that it touched as they were before and after."""
    folder = Folder()
    for revision in revisions:
        touched = folder.touched_by(revision)
        # Machines' commits interleave, so the last one read need not be this one's parent.
        folder.apply({path: old for path, (old, _) in revision.files.items()})
        before = folder.versions(touched)
        folder.apply({path: new for path, (_, new) in revision.files.items()})
        yield revision, before, folder.versions(touched)


def _changes(revisions: Iterable[Revision]) -> Iterator[Change]:
    for revision, before, after in _steps(revisions):
        at = datetime.fromtimestamp(revision.at, UTC)
        names = sorted(before.keys() | after.keys(), reverse=True)
        actions = {name: _action(before.get(name), after.get(name)) for name in names}
        if revision.what.startswith(RETIRE):
            # The subject names it, since the rule may be one that never could be read.
            actions = {revision.what.removeprefix(RETIRE): "retired"}
        for name, action in actions.items():
            if action:
                why = revision.why
                if action == "created" and not why:
                    why = str(after[name].table.get("why", ""))
                who, by_hand = revision.author, revision.by_hand
                yield Change(name, action, at, who, why, by_hand, revision.id, revision.machine)


def _action(before: Version | None, after: Version | None) -> Action | None:
    if before is None or after is None:
        return "removed" if before else "created"
    if after.denies and not before.denies:
        return "promoted"
    return "edited" if before != after else None


class Folder:
    """The rules folder as of one revision. Each step reads only the files that it changed."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes | None] = {}
        self.tables: dict[str, list[dict[str, Any]]] = {}
        self.unreadable: set[str] = set()
        self.script_users: dict[str, set[str]] = {}

    def touched_by(self, revision: Revision) -> set[str]:
        users = (self.script_users.get(path, ()) for path in revision.files)
        return set(filter(_is_rule_file, revision.files)).union(*users)

    def apply(self, contents: dict[str, bytes | None]) -> None:
        for path, content in contents.items():
            if _is_rule_file(path) and content != self.contents.get(path):
                self._read(path, content or b"")
            self.contents[path] = content

    def versions(self, paths: Iterable[str]) -> Versions:
        return {
            table["name"]: Version(
                table, self.contents.get(_script(table)), path not in self.unreadable
            )
            for path in sorted(paths)
            for table in self.tables.get(path, ())
        }

    def _read(self, path: str, content: bytes) -> None:
        try:
            tables = tomllib.loads(content.decode("utf-8-sig")).get("rule", [])
            self.tables[path] = [table for table in tables if isinstance(table.get("name"), str)]
        except (ValueError, TypeError, AttributeError, RecursionError):
            # A slip of the hand is an edit to the file's rules, and does not remove them.
            self.unreadable.add(path)
            return
        self.unreadable.discard(path)
        for table in self.tables[path]:
            self.script_users.setdefault(_script(table), set()).add(path)


def _is_rule_file(path: str) -> bool:
    return PurePosixPath(path).parent.as_posix() == "rules" and path.endswith(".toml")


def _script(table: dict[str, Any]) -> str:
    return f"rules/{table.get('script')}"
