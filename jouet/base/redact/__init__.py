"""Take secrets out of text, finding them by name, by shape and by gitleaks rules.

No function here takes the rules as an argument, so no store can leave them out. They are those of
this process's environment and folder, until an entry point calls `Caller.serve`. Work on
another project adds `for_folder`. This is the one piece of global state that features depend on.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zlib import crc32

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.redact import patterns, sources, values
from jouet.base.redact.values import REDACTED as REDACTED
from jouet.base.redact.values import compiled
from jouet.base.settings import WIND_GITLEAKS

if TYPE_CHECKING:
    from jouet.base.redact.gitleaks import Config

Span = tuple[int, int]

INVISIBLE = (
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))|[\u200b-\u200f\u2060\ufeff]"
)
"""Colours and characters of no width, which could split a secret or hide its start."""

# jouet fills these fields of a record itself, with ids, hashes, times and fixed words. A gitleaks
# rule that matched one, as a rule for hexadecimal keys would, could make the record unreadable.
_OWN_FIELD = (
    r"(?:\w+_)?(?:at|id|commit)|key|hashes|links|fingerprint|snapshot|series|staged|unstaged|head|code"
    r"|created|decided|expires|kind|type|state|status|result|tree|file|operation|session|review"
    r"|summary|mergeable"
)
_OWN_VALUE = r"[\w:.+ -]{0,80}"


class _Rules:
    """The gitleaks configs of one caller, which are read when a text first needs them."""

    def __init__(self, caller: Caller | None) -> None:
        self._given = caller

    @cached_property
    def caller(self) -> Caller:
        try:
            return self._given or Caller.this_process()
        except FileNotFoundError:  # The folder has been removed, and the user's rules still hold.
            return Caller(Path("/"), os.environ, os.getpid())

    @cached_property
    def configs(self) -> list[Config]:
        """Each applies by itself, so the allowlists of one never weaken another."""
        caller = self.caller
        found = sources.find(caller)
        # Settings that can't be read may be the ones that name the user's config.
        forgotten = caller.settings.errors and not caller.settings[WIND_GITLEAKS]
        if not (found or forgotten):
            return []
        from jouet.base.redact import loading

        root = caller.worktree.root if caller.worktree else None
        loaded = [loading.load(source, caller.places, root) for source in found]
        return loaded + loading.last_named(caller.places) if forgotten else loaded


_rules_of = lru_cache(maxsize=1)(_Rules)
_visited: ContextVar[_Rules | None] = ContextVar("visited", default=None)


@contextmanager
def for_folder(folder: str | None) -> Iterator[None]:
    """Meanwhile, add to the user's rules those of the repository at `folder`, if that exists."""
    caller = _rules().caller
    there = caller.at(Path(folder)) if folder and os.path.isdir(folder) else caller
    outer = _visited.set(_Rules(there))
    try:
        yield
    finally:
        _visited.reset(outer)


def redact(text: str) -> str:
    """Return the text without its secrets. Redacting twice changes nothing more."""
    if not text.isascii() or "\x1b" in text:
        visible = compiled(INVISIBLE).sub("", text)
        hidden = _hide(visible)
        return text if hidden == visible else hidden
    return _hide(text)


def redact_start(text: str, end: int) -> str:
    """Redact `text[:end]`. A gitleaks rule may need what follows, so it reads all of the text."""
    return _merge(text[:end], patterns.hide(text[:end]), _leaks(text))


def redact_shape(shape: str, placeholder: str) -> str:
    """Apply the gitleaks rules to a command's shape, which has no values for a pattern to find."""
    return _merge(shape, shape, _leaks(shape)).replace(REDACTED, placeholder)


def redact_argv(argv: Sequence[str]) -> list[str]:
    """Redact a process's arguments, where a value runs to the end of its word, spaces and all."""
    # A rule may know a secret by the word before it.
    leaks, start, words = _leaks(" ".join(argv)), 0, []
    for word, hidden in zip(argv, patterns.hide_in_argv(argv), strict=True):
        inside = [(begin - start, end - start) for begin, end in leaks]
        words.append(redact(_merge(word, hidden, inside)))
        start += len(word) + 1
    return words


def redact_json(value: Any) -> Any:
    """Copy one of jouet's records, as JSON builtins, with every string redacted."""
    return _redact_json(value, "", ours=True)


def redact_foreign_json(value: Any) -> Any:
    """Copy JSON that another program made, in which any field or its name may be a secret."""
    return _redact_json(value, "", ours=False)


def holds_token(text: str) -> bool:
    """Tell whether the text surely holds a secret: a token of a known shape, or a private key."""
    return patterns.holds_token(text)


def holds_secret(text: str, path: str | None = None) -> bool:
    """Tell whether anything would be taken out of the text, which may be that of a file."""
    visible = compiled(INVISIBLE).sub("", text)
    return _hide(visible, path) != visible


def configs() -> list[Config]:
    return _rules().configs


def problems() -> list[str]:
    """Return a line for each gitleaks config or rule that is not applied as it is written."""
    return [line for config in configs() for line in config.problems()]


def require_rules() -> None:
    """Call this before text leaves the machine: it may hold what a broken config was to catch."""
    for config in configs():
        if config.broken:
            raise Precondition(config.broken, hint="mend it, so that its rules redact what is sent")


def version() -> int:
    """Return a number that changes with the user's own rules, for a cache of redacted text."""
    return crc32(ascii([each.stamps for each in configs() if not each.of_repository]).encode())


def _rules() -> _Rules:
    return _visited.get() or _rules_of(Caller.served)


def _hide(text: str, path: str | None = None) -> str:
    return _merge(text, patterns.hide(text), _leaks(text, path))


def _leaks(text: str, path: str | None = None) -> list[Span]:
    return [span for config in configs() for span in config.spans(text, path)]


def _merge(text: str, hidden: str, leaks: list[Span]) -> str:
    """Hide the leaks too. They and `hidden` were found in the same text, so neither is spoilt."""
    if not leaks:
        return hidden
    covered = bytearray(len(text))
    for start, end in leaks:
        start = max(start, 0)
        covered[start : max(end, 0)] = b"\1" * (min(end, len(text)) - start)
    kept, done = [], 0
    for piece in hidden.split(REDACTED):
        start = text.find(piece, done)
        done = start + len(piece)
        runs = re.finditer(rb"(\x01+)|\x00+", covered[start:done])
        kept.append("".join(REDACTED if run[1] else piece[slice(*run.span())] for run in runs))
    return compiled(f"(?:{REDACTED})+").sub(REDACTED, REDACTED.join(kept))


def _redact_json(value: Any, field: str, *, ours: bool, secret: str = "") -> Any:
    """`secret` is the name of a field around the value that says it is one."""
    if isinstance(value, str):
        if ours and compiled(_OWN_FIELD).fullmatch(field) and compiled(_OWN_VALUE).fullmatch(value):
            return REDACTED if secret and values.is_literal(value) else patterns.hide(value)
        return REDACTED if values.is_secret_field(secret or field, value) else redact(value)
    if isinstance(value, dict):
        secret = secret or (field if values.holds_only_secrets(field) else "")
        hide_key = patterns.hide if ours else redact
        return {
            hide_key(key) if isinstance(key, str) else key: _redact_json(
                item, str(key), ours=ours, secret=secret
            )
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        items = [_redact_json(item, field, ours=ours, secret=secret) for item in value]
        return items if isinstance(value, list) else tuple(items)
    is_pin = type(value) is int and (secret or values.holds_only_secrets(field))
    return REDACTED if is_pin else value
