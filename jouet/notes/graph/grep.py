"""Picking the source files that are worth parsing for a name."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from jouet.checkout import Checkout
from jouet.errors import Failed
from jouet.symbols import language_of

GREP = ("grep", "-lIFz", "--no-color", "--no-recurse-submodules")
# What often comes before a name that is being defined. The last is a Go method's receiver.
DEFINERS = ("def", "class", "function", "func", "fn", "struct", "enum", "trait", "type", ")")


def holding(checkout: Checkout, words: Iterable[str]) -> list[str]:
    """The files that hold every one of these whole words."""
    return _files(checkout, words, "--word-regexp", "--all-match")


def definers_first(checkout: Checkout, paths: Sequence[str], name: str) -> list[str]:
    likely = set(_files(checkout, (f"{word} {name}" for word in DEFINERS), "--word-regexp"))
    return sorted(paths, key=lambda path: path not in likely)


def callers_first(checkout: Checkout, paths: Sequence[str], name: str) -> list[str]:
    likely = set(_files(checkout, [f"{name}("]))
    return sorted(paths, key=lambda path: path not in likely)


def _files(checkout: Checkout, texts: Iterable[str], *options: str) -> list[str]:
    patterns = [arg for text in texts for arg in ("-e", text)]
    paths: set[str] = set()
    # With `--untracked`, git passes over a tracked file that an ignore rule matches.
    for scope in ("--no-untracked", "--untracked"):
        done = checkout.repository.attempt(*GREP, scope, *options, *patterns)
        if done.returncode not in (0, 1):
            raise Failed(f"git grep failed: {os.fsdecode(done.stderr).strip()}")
        paths.update(os.fsdecode(done.stdout).split("\0"))
    return sorted(filter(language_of, paths))
