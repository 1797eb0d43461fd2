"""Draft a rule, and check it against its own examples."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cached_property

from jouet import shell
from jouet.agents.events import Call
from jouet.base.caller import Caller
from jouet.rules import examples, library, schema
from jouet.rules.judge import judge
from jouet.rules.rule import Rule
from jouet.rules.verdict import Case
from jouet.wind.note import RuleDraft

MAX_EXAMPLES = 4
MAX_SLUG = 48


class Drafter:
    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.now = datetime.fromtimestamp(caller.clock(), UTC)

    @cached_property
    def _in_force(self) -> list[Rule]:
        # A draft applies everywhere, so one repository's rule doesn't stand in for it.
        rules = library.in_force(self.caller, write_cache=False)
        return [rule for rule in rules if rule.source != "repository"]

    def covered(self, command: str) -> bool:
        """Whether a rule in force already speaks up about this command."""
        return fire_on(command, self._in_force, self.caller)

    def draft(
        self,
        subject: str,
        fields: Mapping[str, object],
        *,
        fires: Iterable[str],
        quiet: Iterable[str],
        lua: str | None = None,
    ) -> RuleDraft | None:
        """A rule in warn mode, or None if it fails its examples."""
        import tomlkit

        name = "wind-" + re.sub(r"[^a-z0-9]+", "-", subject.lower())[-MAX_SLUG:].strip("-")
        table = {"name": name, "mode": "warn", **fields}
        if lua:
            table["script"] = f"{name}.lua"
        table["examples"] = {"fires": _few(fires), "quiet": _few(quiet)}
        toml = tomlkit.dumps({"rule": [table]})
        try:
            rule = schema.rule(tomllib.loads(toml)["rule"][0])
        except (schema.Invalid, tomllib.TOMLDecodeError):
            return None
        results = examples.check(rule._replace(script=lua or rule.script), self.caller)
        return None if examples.shortfall(results) else RuleDraft(name, toml, lua)


def fire_on(command: str, rules: list[Rule], caller: Caller) -> bool:
    nowhere = caller.at(examples.NOWHERE)
    case = Case(nowhere, Call("shell", command=command), shell.parse(command))
    return bool(judge(case, rules, given={}).firings)


def _few(commands: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(commands))[:MAX_EXAMPLES]
