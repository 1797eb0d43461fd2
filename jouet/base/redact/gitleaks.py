"""Run the rules of a gitleaks config. RE2 reads Go's syntax, and a search takes linear time."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec

from jouet.base import files

Regex = Any

MAX_PROGRAM = 20_000
"""The size of a compiled regex, by which a search's time is multiplied at worst."""
# The processor time that a repository's rules may take, far more than real ones need.
FIRST_SECONDS = 1.0
SECONDS_PER_TEXT = 3e-4
SECONDS_PER_CHARACTER = 5e-6
LONGEST_LINE = 4096


def spelled(field: str) -> str:
    """gitleaks reads a key in any case, so keys are compared in lower case."""
    return field.replace("_", "")


class Allowlist(msgspec.Struct, rename=spelled, omit_defaults=True):
    regexes: list[str] = []
    regex_target: str = "secret"
    stopwords: list[str] = []
    paths: list[str] = []
    commits: list[str] = []
    condition: str = "OR"
    target_rules: list[str] = []

    def allows(self, secret: str, match: str, line: str, path: str | None) -> bool:
        """No text here has a commit, and only a file's has a path."""
        target = {"match": match, "line": line}.get(self.regex_target, secret)
        met = [False] if self.commits else []
        if self.paths:
            met.append(path is not None and _any_finds(self.paths, path))
        if self.regexes:
            met.append(_any_finds(self.regexes, target))
        if self.stopwords:
            met.append(any(map(secret.lower().__contains__, map(str.lower, self.stopwords))))
        return any(met) and (all(met) or self.condition.upper() not in ("AND", "&&"))


class Allowing(msgspec.Struct, rename=spelled, omit_defaults=True):
    allowlist: Allowlist = msgspec.field(default_factory=Allowlist)
    allowlists: list[Allowlist] = []


class Rule(Allowing):
    id: str = ""
    regex: str = ""
    path: str = ""
    keywords: list[str] = []
    secret_group: int = 0
    entropy: float = 0


class TooSlow(Exception):
    """A config has used up its time."""


class Config(msgspec.Struct, dict=True):
    """The rules of one config with those that it extends, as they are kept between runs."""

    path: str
    kept_at: str
    stamps: dict[str, str]
    """What each file looked like when it was read."""
    rules: list[Rule] = []
    allowlists: list[Allowlist] = []
    skipped: list[str] = []
    """Why each rule that can't be used is left out."""
    unread: str = ""
    """The config that it extends, if that is nowhere to be read."""
    uses_default: bool = False
    broken: str = ""
    """Why the file can't be used. The rules are then those of its last good version."""
    of_repository: bool = False
    """Then anyone may have written it, so its time is limited."""

    def problems(self) -> list[str]:
        lines = [f"{self.path}: {why}, so it redacts nothing" for why in self.skipped]
        if self.unread:
            lines.append(f"{self.path}: it extends {self.unread}, which can't be read")
        if self.broken:
            left = "its last good version redacts" if self.rules else "its rules redact nothing"
            meanwhile = f"until it is mended, {left}, and no record or prompt is sent"
            lines.append(f"{self.broken}; {meanwhile}")
        return lines

    def spans(self, text: str, path: str | None = None) -> list[tuple[int, int]]:
        if not self.rules:
            return []
        found: list[tuple[int, int]] = []
        credit = getattr(self, "_credit", FIRST_SECONDS)
        credit += SECONDS_PER_TEXT + SECONDS_PER_CHARACTER * len(text)
        deadline = time.thread_time() + credit
        if not text.isascii():
            text = text.encode(errors="replace").decode()  # RE2 refuses half a surrogate pair.
        try:
            for rule in self._cued_by(text.lower()):
                self._check(deadline)
                if not (rule.path and path) or _any_finds([rule.path], path):
                    found += self._spans_of(rule, text, path, deadline)
            self._check(deadline)
        except TooSlow:
            self.rules, self.broken = [], too_slow(self.path)
            self.keep()  # Or each hook would spend the time again.
        self._credit = min(deadline - time.thread_time(), FIRST_SECONDS)
        return found

    def keep(self) -> None:
        with suppress(OSError):  # A sandbox reads the config afresh each time.
            files.replace(Path(self.kept_at), msgspec.json.encode(self))

    @cached_property
    def _by_keyword(self) -> dict[str, list[int]]:
        """Every text holds the empty keyword, which stands for having none."""
        numbers: dict[str, list[int]] = {}
        for number, rule in enumerate(self.rules):
            for keyword in rule.keywords or [""]:
                numbers.setdefault(keyword.lower(), []).append(number)
        return numbers

    def _cued_by(self, lower: str) -> list[Rule]:
        cues = filter(lower.__contains__, self._by_keyword)
        return [self.rules[n] for n in {n for cue in cues for n in self._by_keyword[cue]}]

    def _spans_of(
        self, rule: Rule, text: str, path: str | None, deadline: float
    ) -> Iterator[tuple[int, int]]:
        shared = (a for a in self.allowlists if not a.target_rules or rule.id in a.target_rules)
        allowlists = [rule.allowlist, *rule.allowlists, *shared]
        for match in compiled(rule.regex).finditer(text):
            self._check(deadline)
            filled = (number for number, group in enumerate(match.groups(), 1) if group)
            start, end = match.span(rule.secret_group or next(filled, 0))
            secret = text[start:end]
            if not secret or (rule.entropy and _entropy(secret) <= rule.entropy):
                continue
            before = text[max(0, start - LONGEST_LINE) : start].rpartition("\n")[2]
            line = before + secret + text[end : end + LONGEST_LINE].partition("\n")[0]
            if not any(one.allows(secret, match.group(), line, path) for one in allowlists):
                yield start, end

    def _check(self, deadline: float) -> None:
        if self.of_repository and time.thread_time() > deadline:
            raise TooSlow


def too_slow(path: object) -> str:
    return f"{path} has rules that take too long to run"


@cache
def compiled(pattern: str) -> Regex:
    """Return None if RE2 can't read the pattern, or if it is too large."""
    import re2  # type: ignore[import-untyped, unused-ignore]

    options = re2.Options()
    options.log_errors = False
    try:
        regex = re2.compile(pattern, options)
    except (re2.error, UnicodeError):
        return None
    return regex if regex.programsize <= MAX_PROGRAM else None


def _any_finds(patterns: list[str], text: str) -> bool:
    return any(regex.search(text) for regex in map(compiled, patterns) if regex)


def _entropy(text: str) -> float:
    shares = (count / len(text) for count in Counter(text).values())
    return -sum(share * math.log2(share) for share in shares)
