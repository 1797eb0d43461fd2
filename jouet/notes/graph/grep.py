"""Picking the source files that are worth parsing for a name."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from jouet.checkout import Checkout
from jouet.errors import Failed
from jouet.symbols import language_of

GREP = ("grep", "-lIFz", "--no-color", "--untracked", "--no-recurse-submodules")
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
    patterns = (arg for text in texts for arg in ("-e", text))
    done = checkout.repository.attempt(*GREP, *options, *patterns)
    if done.returncode > 1:
        raise Failed(f"git grep failed: {os.fsdecode(done.stderr).strip()}")
    return sorted(filter(language_of, os.fsdecode(done.stdout).split("\0")))
