"""Define every setting, and the order of the files and variables that may set it.

See `docs/reference/settings.md`.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from jouet.base import user_wrappers
from jouet.base.errors import Precondition
from jouet.base.files import read_toml

Tables = dict[str, dict[str, float]]
T = TypeVar("T", bool, int, str, list[str], Tables)

# Who may set a key. Each level admits the ones before it. A key that runs a command or spends
# tokens is MACHINE, and one that could weaken a rule or lose data is never REPOSITORY.
MACHINE, PERSON, REPOSITORY = range(3)

MAX_NUMBER = 100_000_000
SWITCH = {"1": True, "true": True, "yes": True, "on": True}
SWITCH |= {"0": False, "false": False, "no": False, "off": False}
EXPECTED = {
    bool: "true or false",
    int: f"a whole number from 1 to {MAX_NUMBER}",
    str: "text",
    list: "a list of names",
    dict: "tables of numbers, one for each name",
}

ALL: dict[str, Setting[Any]] = {}


class Setting(Generic[T]):
    expected = ""

    def __init__(self, key: str, default: T, *, open_to: int = PERSON) -> None:
        self.key = key
        self.default: T = default
        self.open_to = open_to
        self.variable = "JOUET_" + key.removesuffix(".enabled").replace(".", "_").upper()
        ALL[key] = self

    def accepts(self, value: object) -> bool:
        if type(value) is not type(self.default):
            return False
        if isinstance(value, list):
            return all(isinstance(item, str) for item in value)
        if isinstance(value, dict):
            return all(map(_holds_numbers, value.values()))
        return type(value) is not int or 1 <= value <= MAX_NUMBER

    def parse(self, text: str) -> object:
        """What a variable's text stands for. Text that stands for nothing comes back as it is."""
        if isinstance(self.default, bool):
            return SWITCH.get(text.strip().lower(), text)
        if isinstance(self.default, int):
            with suppress(ValueError):
                return int(text)
        if not isinstance(self.default, list):
            return text
        # A list may be typed as `jouet settings` shows it, too.
        return [word.strip("\"'") for word in text.strip("[] ").replace(",", " ").split()]


class Wrappers(Setting[list[str]]):
    """An entry holds spaces, so only commas part the entries of the variable."""

    expected = 'a list of wrappers such as "corp exec", "with-env *" or "vpn --profile"'

    def accepts(self, value: object) -> bool:
        return super().accepts(value) and all(map(user_wrappers.parse, cast(list[str], value)))

    def parse(self, text: str) -> object:
        return [entry.strip() for entry in text.split(",") if entry.strip()]


class Choice(Setting[str]):
    """One of a few words, the first of which is the default."""

    def __init__(self, key: str, *words: str) -> None:
        super().__init__(key, words[0])
        self.words = words
        self.expected = f"one of {', '.join(words)}"

    def accepts(self, value: object) -> bool:
        return value in self.words


class Address(Setting[str]):
    """It says where credentials go, so only this machine may set it."""

    expected = "an address that starts with https:// or http://"

    def __init__(self, key: str, default: str) -> None:
        super().__init__(key, default, open_to=MACHINE)

    def accepts(self, value: object) -> bool:
        return isinstance(value, str) and value.startswith(("https://", "http://"))


CALIBRATION = {
    "Anthropic": Setting("calibration.anthropic_percent", 144),
    "OpenAI": Setting("calibration.openai_percent", 100),
    "Google": Setting("calibration.google_percent", 100),
}
# By kind of output, as `jouet context` names it. Reads and edits are missing: they must be exact.
CHECKS_OUTPUT = "build_test_lint"
COMPRESS = {
    CHECKS_OUTPUT: Choice(f"compress.{CHECKS_OUTPUT}", "off", "light", "medium", "strong"),
    **{
        kind: Choice(f"compress.{kind}", "off", "light")
        for kind in ("ci_polling", "git", "other", "process_polling")
    },
}
CONTEXT_DAYS = Setting("context.days", 30)
CONTEXT_SUGGEST = Setting("context.suggest", True)
ENTIRE = Setting("entire.enabled", True)
ENTIRE_TIMEOUT_MS = Setting("entire.timeout_ms", 5000)
# It says where the token goes.
GITHUB_API_URL = Setting("github.api_url", "", open_to=MACHINE)
GITHUB_TIMEOUT_MS = Setting("github.timeout_ms", 10_000)
HANDOFF_AUTO = Setting("handoff.auto", True)
HANDOFF_CONTEXT_TOKENS = Setting("handoff.context_tokens", 150_000)
HANDOFF_KEEP_DAYS = Setting("handoff.keep_days", 30)
HANDOFF_OVERLAP = Setting("handoff.overlap", True)
HOOKS = Setting("hooks.enabled", True)
HOOKS_BUDGET_MS = Setting("hooks.budget_ms", 500)
HOOKS_LEDGER = Setting("hooks.ledger", True)
HOOKS_WORKER = Setting("hooks.worker", True)
LEARN = Setting("learn.enabled", True)
LEARN_ARCHIVE_DAYS = Setting("learn.archive_days", 30)
LEARN_QUIET_CALLS = Setting("learn.quiet_calls", 8)
LEARN_SESSIONS = Setting("learn.sessions", True)
LEARN_UNASKED = Setting("learn.unasked", list[str](), open_to=MACHINE)
LEARN_VERIFY_PER_RUN = Setting("learn.verify_per_run", 10)
NOTES = Setting("notes.enabled", True)
NOTES_BUDGET_TOKENS = Setting("notes.budget_tokens", 600)
NOTES_DENSE_FALLBACK = Setting("notes.dense_fallback", False)
NOTES_HOLDOUT = Setting("notes.holdout", False)
NOTES_MODEL_FOLDER = Setting("notes.model_folder", "", open_to=MACHINE)
NOTES_ON_EDIT = Setting("notes.on_edit", True)
NOTES_RERANK = Setting("notes.rerank", False)
NOTES_RERANK_RESCUE = Setting("notes.rerank_rescue", False)
NOTES_SEMANTIC = Setting("notes.semantic", True)
NOTES_SERVE_STALE = Setting("notes.serve_stale", False)
NOTES_SUGGEST_SKILLS = Setting("notes.suggest_skills", False)
PITCHFORK_TIMEOUT_MS = Setting("pitchfork.timeout_ms", 2000)
PRICES = Setting("prices", Tables())
PROXY_ANTHROPIC_URL = Address("proxy.anthropic_url", "https://api.anthropic.com")
PROXY_CHATGPT_URL = Address("proxy.chatgpt_url", "https://chatgpt.com/backend-api/codex")
PROXY_OPENAI_URL = Address("proxy.openai_url", "https://api.openai.com/v1")
RECALL = Setting("recall.enabled", True)
RECALL_BACKGROUND = Setting("recall.background", True)
RECALL_EXCLUDE = Setting("recall.exclude", list[str]())
RULES_ALLOWED = Setting("rules.allowed", list[str]())
RULES_ASK = Setting("rules.ask", list[str]())
RULES_DENY = Setting("rules.deny", list[str]())
RULES_WARN = Setting("rules.warn", list[str]())
RULES_DISABLED = Setting("rules.disabled", list[str]())
SHARE_CONTRIBUTE = Setting("share.contribute", False)
SHARE_REPLY_FOOTER = Setting("share.reply_footer", "")
SHARE_REPO = Setting("share.repo", "")
SHELL_WRAPPERS = Wrappers("shell.wrappers", [])
SNAPSHOT_MAX_MB = Setting("snapshots.max_mb", 25)
SNAPSHOT_TIMEOUT_MS = Setting("snapshots.timeout_ms", 12_000)
SYNC_BACKGROUND = Setting("sync.background", False, open_to=MACHINE)
SYNC_EVERY_MINUTES = Setting("sync.every_minutes", 5)
SYNC_TIMEOUT_MS = Setting("sync.timeout_ms", 30_000)
THRESHOLDS = Setting("thresholds", Tables())
UNDO = Setting("undo.enabled", True)
UNDO_MAX_MB = Setting("undo.max_mb", 500)
UNDO_TIMEOUT_MS = Setting("undo.timeout_ms", 5000)
WIND = Setting("wind.enabled", True)
WIND_AUTO_PROMOTE = Setting("wind.auto_promote", False)
WIND_PROMOTE_AFTER = Setting("wind.promote_after", 20)
WIND_GITLEAKS = Setting("wind.gitleaks", "")
WIND_INSTRUCTIONS = Setting("wind.instructions", True)
WIND_MEMORIES = Setting("wind.memories", True)
WIND_REVIEW = Setting("wind.review", False)
WIND_REVIEW_CORRECTIONS = Setting("wind.review_corrections", 2)
WIND_REVIEW_EVERY = Setting("wind.review_every", 5)
WORK_AGENT = Setting("work.agent", "", open_to=MACHINE)
WORK_BACKGROUND = Setting("work.background", True, open_to=MACHINE)
WORK_COMMAND = Setting("work.command", "", open_to=MACHINE)
WORK_DAILY_TOKENS = Setting("work.daily_tokens", 200_000, open_to=MACHINE)
WORK_MODEL = Setting("work.model", "", open_to=MACHINE)
WORK_RUNNER = Setting("work.runner", False, open_to=MACHINE)
WORK_TIMEOUT_MS = Setting("work.timeout_ms", 300_000, open_to=MACHINE)


class Settings:
    """The values in force. A source that is wrong is passed over, and named in `errors`."""

    def __init__(self, config: Path, worktree: Path | None, env: Mapping[str, str]) -> None:
        self.chosen: dict[str, tuple[object, str]] = {}
        """The value of each key that something sets, and what sets it."""
        self.errors: list[str] = []
        self.ignored: list[str] = []
        """Keys that this version doesn't know, or that their file may not set."""
        self.files: list[Path] = []
        """Those that were looked for."""
        self._read(config / "config.toml", PERSON)
        self._read(config / "config.local.toml", MACHINE)
        if worktree:
            self._read(worktree / ".jouet/config.toml", REPOSITORY)
        for setting in ALL.values():
            if text := env.get(setting.variable):
                self._set(setting, setting.parse(text), setting.variable)

    def __getitem__(self, setting: Setting[T]) -> T:
        chosen = self.chosen.get(setting.key)
        return cast(T, chosen[0]) if chosen else setting.default

    def all_on(self, *switches: Setting[bool]) -> bool:
        """Say no while a file is broken, since it may be the one that turns a switch off."""
        return not self.errors and all(self[switch] for switch in switches)

    def _read(self, path: Path, level: int) -> None:
        self.files.append(path)
        try:
            document = read_toml(path) if os.path.lexists(path) else {}
        except (Precondition, OSError) as error:
            self.errors.append(str(error))
            return
        for key, value in _flatten(document):
            if key not in ALL:
                self.ignored.append(f"{path}: there is no setting {key}")
            elif ALL[key].open_to < level:
                self.ignored.append(f"{path}: {key} can't be set here; use config.local.toml")
            else:
                self._set(ALL[key], value, str(path))

    def _set(self, setting: Setting[Any], value: object, source: str) -> None:
        if setting.accepts(value):
            if isinstance(value, dict):
                value = self[setting] | value
            self.chosen[setting.key] = (value, source)
        else:
            expected = setting.expected or EXPECTED[type(setting.default)]
            self.errors.append(f"{source}: {setting.key} must be {expected}, not {value!r}")


def _holds_numbers(table: object) -> bool:
    return isinstance(table, dict) and all(type(value) in (int, float) for value in table.values())


def _flatten(document: dict[str, Any]) -> Iterator[tuple[str, object]]:
    for section, table in document.items():
        if isinstance(table, dict) and section not in ALL:
            yield from ((f"{section}.{name}", value) for name, value in table.items())
        else:
            yield section, table
