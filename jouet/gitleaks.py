"""The rules of a gitleaks config. RE2 reads Go's syntax, and its time is linear in the text."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from jouet.caller import Caller
from jouet.errors import Precondition
from jouet.files import read_toml
from jouet.redact import REDACTED, redact
from jouet.settings import WIND_GITLEAKS

HIDDEN = "\0"

Regex = Any
Table = dict[str, Any]


MAX_EXTENDS = 2
"""gitleaks follows a chain of configs no further."""


def _key(field: str) -> str:
    return field.replace("_", "")


class _Allowlist(msgspec.Struct, rename=_key):
    regexes: list[str] = []
    regex_target: str = "secret"
    stopwords: list[str] = []
    paths: list[str] = []
    commits: list[str] = []
    condition: str = "OR"
    target_rules: list[str] = []

    def allows(self, secret: str, match: str, line: str) -> bool:
        """A transcript's text has no path and no commit, so a test of either is never met."""
        target = {"match": match, "line": line}.get(self.regex_target, secret)
        met = [False] if self.paths or self.commits else []
        if self.regexes:
            met.append(any(r.search(target) for r in map(_compiled, self.regexes) if r))
        if self.stopwords:
            met.append(any(word.lower() in secret.lower() for word in self.stopwords))
        return any(met) and (all(met) or self.condition.upper() not in ("AND", "&&"))


class _Allowing(msgspec.Struct, rename=_key):
    allowlist: _Allowlist = msgspec.field(default_factory=_Allowlist)
    allowlists: list[_Allowlist] = []


class _Rule(_Allowing):
    id: str = ""
    regex: str = ""
    keywords: list[str] = []
    secret_group: int = 0
    entropy: float = 0

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        for match in _compiled(self.regex).finditer(text):
            filled = (number for number, group in enumerate(match.groups(), 1) if group)
            start, end = match.span(self.secret_group or next(filled, 0))
            secret = text[start:end]
            if not secret or (self.entropy and _entropy(secret) <= self.entropy):
                continue
            line = text[text.rfind("\n", 0, start) + 1 : text.find("\n", end) % (len(text) + 1)]
            if not any(one.allows(secret, match.group(), line) for one in self.allowlists):
                yield start, end


class _Extend(msgspec.Struct, rename=_key):
    path: str = ""
    url: str = ""
    use_default: bool = False
    disabled_rules: list[str] = []


class _Config(_Allowing):
    rules: list[Table] = []
    extend: _Extend = msgspec.field(default_factory=_Extend)


class Gitleaks(NamedTuple):
    path: Path
    rules: list[_Rule]
    skipped: int
    extends: bool
    """It names rules that can't be read, such as those built into gitleaks."""

    def spans(self, text: str) -> list[tuple[int, int]]:
        lowered = text.lower()
        return [
            span
            for rule in self.rules
            if not rule.keywords or any(map(lowered.__contains__, rule.keywords))
            for span in rule.spans(text)
        ]


def configured(caller: Caller) -> Gitleaks | None:
    """A config that can't be read is an error, since going on would show what it should hide."""
    places, named = caller.places, caller.settings[WIND_GITLEAKS]
    if not named:
        usual = places.config / "gitleaks.toml"
        return load(usual) if usual.exists() else None
    path = places.home / named[2:] if named.startswith("~/") else places.config / named
    if not path.exists():
        raise Precondition(f"wind.gitleaks names {path}, which doesn't exist")
    return load(path)


def load(path: Path) -> Gitleaks:
    config = _extended(path, MAX_EXTENDS)
    rules = list(filter(None, map(_usable, config.rules)))
    for rule in rules:
        rule.keywords = [keyword.lower() for keyword in rule.keywords]
        rule.allowlists += [rule.allowlist, config.allowlist]
        rule.allowlists += [
            one for one in config.allowlists if not one.target_rules or rule.id in one.target_rules
        ]
    # A rule without a regex is about file names, or amends a rule of another config.
    written = sum("regex" in table for table in config.rules)
    left = config.extend
    return Gitleaks(
        path, rules, written - len(rules), bool(left.use_default or left.path or left.url)
    )


def _extended(path: Path, depth: int) -> _Config:
    """The config on top of those that it extends. Its `extend` is the one that was not followed."""
    try:
        config = msgspec.convert(_lowered(read_toml(path)), _Config)
    except msgspec.ValidationError as error:
        raise Precondition(f"{path} is not a gitleaks config: {error}") from error
    if not (depth and (other := path.parent / config.extend.path).is_file()):
        return config
    base = _extended(other, depth - 1)
    for inherited in base.rules:
        if (id := inherited.get("id")) in config.extend.disabled_rules:
            continue
        if own := next((rule for rule in config.rules if id and rule.get("id") == id), None):
            _inherit(own, inherited)
        else:
            config.rules.append(inherited)
    config.allowlists += [base.allowlist, *base.allowlists]
    config.extend = base.extend
    return config


def _inherit(rule: Table, base: Table) -> None:
    """A rule adds to the lists of the one with its id, and replaces its other fields."""
    for key, value in base.items():
        if isinstance(value, list) and isinstance(rule.get(key), list):
            rule[key] += value
        else:
            rule.setdefault(key, value)


def _lowered(value: Any) -> Any:
    """gitleaks reads a key in any case."""
    if isinstance(value, dict):
        return {key.lower(): _lowered(each) for key, each in value.items()}
    return list(map(_lowered, value)) if isinstance(value, list) else value


def redact_with(text: str, spans: list[tuple[int, int]]) -> str:
    """`redact`, and hide the spans too. Both read the original, so neither spoils the other."""
    if not spans:
        return redact(text)
    masked = list(text)
    for start, end in spans:
        masked[start:end] = HIDDEN * len(masked[start:end])
    kept, done = [], 0
    for piece in redact(text).split(REDACTED):
        done = text.find(piece, done) + len(piece)
        kept.append("".join(masked[done - len(piece) : done]))
    return re.sub(f"{HIDDEN}+", REDACTED, HIDDEN.join(kept))


def _usable(table: Table) -> _Rule | None:
    try:
        rule = msgspec.convert(table, _Rule)
    except msgspec.ValidationError:
        return None
    regex = rule.regex and _compiled(rule.regex)
    return rule if regex and 0 <= rule.secret_group <= regex.groups else None


@cache
def _compiled(pattern: str) -> Regex:
    import re2  # type: ignore[import-untyped, unused-ignore]

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error:
        return None


def _entropy(text: str) -> float:
    shares = (count / len(text) for count in Counter(text).values())
    return -sum(share * math.log2(share) for share in shares)
