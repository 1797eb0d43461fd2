"""Describe what keeps a guard from working, with the command that mends it.

`doctor` lists the rows of `CHECKS`, and the hooks tell the person of them once a session. They run
as every session starts and every turn ends, so a row must be cheap while it has nothing to say.
"""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

from jouet.base import redact
from jouet.base.caller import Caller
from jouet.base.errors import Problem as Problem
from jouet.base.text import some
from jouet.rules.rule import TRUST, Notice

# What judging a command and saving work import.
GUARDS_NEED = ("tree_sitter", "tree_sitter_bash", "bashlex", "lupa", "dulwich", "msgspec")


Check = Callable[[Caller], Iterable[Problem]]


def editing(path: str | Path) -> str:
    return f"$EDITOR {shlex.quote(str(path))}"


def changing(source: str) -> str:
    """The command that changes a setting, where `source` is its file or variable."""
    return f"unset {source}" if source.startswith("JOUET_") else editing(source)


def missing_libraries(caller: Caller) -> Iterator[Problem]:
    if missing := [name for name in GUARDS_NEED if not find_spec(name)]:
        message = f"this install lacks {some(missing)}, so some rules can't run; install it again"
        yield Problem("broken_install", message, "pipx reinstall jouet")


def wrong_settings(caller: Caller) -> Iterator[Problem]:
    settings = caller.settings
    for message in (*settings.errors, *settings.ignored):
        source = next((str(path) for path in settings.files if str(path) in message), None)
        yield Problem("settings", message, changing(source or message.partition(":")[0]))


def wrong_gitleaks_rules(caller: Caller) -> Iterator[Problem]:
    for config in redact.configs():
        yield from (Problem("gitleaks", line, editing(config.path)) for line in config.problems())


CHECKS: tuple[Check, ...] = (missing_libraries, wrong_settings, wrong_gitleaks_rules)


def of_rule(notice: Notice) -> Problem:
    code = "untrusted_rules" if notice.fix == TRUST else "broken_rule"
    return Problem(code, notice.message, notice.fix)
