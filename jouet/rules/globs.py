"""Compare a rule's globs with words, and with the files that words name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice

from jouet.base.caller import Caller
from jouet.shell import paths
from jouet.shell.model import Command

MAX_SPELLINGS = 1000
MOST_MATCHES = 200


def glob_matches(pattern: str, word: str) -> bool:
    # Compiling a pattern costs more than the rest of a verdict, and most have only stars.
    if "?" in pattern or "[" in pattern:
        return fnmatchcase(word, pattern)
    if "*" not in pattern:
        return word == pattern
    first, *middle, last = pattern.split("*")
    at, end = len(first), len(word) - len(last)
    if at > end or not (word.startswith(first) and word.endswith(last)):
        return False
    for part in middle:
        if (at := word.find(part, at, end)) < 0:
            return False
        at += len(part)
    return True


def spelled(globs: Sequence[str], caller: Caller) -> list[str]:
    """Return the plain globs that these stand for, with the user's folders filled in."""
    places = caller.places
    folders = {
        **dict.fromkeys(("~", "$HOME", "${HOME}"), str(places.home)),
        "$XDG_CONFIG_HOME": os.path.dirname(places.config),
        "$XDG_DATA_HOME": os.path.dirname(places.data),
        "$XDG_STATE_HOME": os.path.dirname(places.state),
    }
    found = []
    for glob in globs:
        first, slash, rest = glob.partition("/")
        is_folder = first in folders and (slash or first != "~")
        found += _spellings(f"{folders[first]}{slash}{rest}" if is_folder else glob)
    return found


def names_of(word: str, command: Command | None, caller: Caller) -> Iterator[tuple[str, ...]]:
    """Yield, for each file that `word` may be, its absolute path, its short path and its name."""
    root = f"{caller.worktree.root if caller.worktree else caller.cwd}/"
    if "\0" in word:
        return
    for path in paths.resolve(word, command, caller):
        if path is None:
            yield word, os.path.basename(word)
            continue
        found = {os.path.normpath(path), os.path.realpath(path)}
        if "*" in path or "?" in path:
            from glob import iglob

            found |= {os.path.normpath(path.rstrip("*")), *islice(iglob(path), MOST_MATCHES)}
        yield from ((one, one.removeprefix(root), os.path.basename(one)) for one in found)


def _spellings(glob: str) -> list[str]:
    """The plain globs that one with `{a,b}`, `**/` or a folder's final `/` stands for."""
    glob = glob.removeprefix("./")
    globs = [f"{glob}*" if glob.endswith("/") and glob != "/" else glob]
    for each in globs:
        if "{" in each and (found := re.search(paths.BRACES, each)):
            if len(globs) > MAX_SPELLINGS:
                raise ValueError(f"the braces in `paths` make more than {MAX_SPELLINGS} globs")
            globs += (each[: found.start()] + c + each[found.end() :] for c in found[1].split(","))
    return globs + [each.replace("**/", "") for each in globs if "**/" in each]
